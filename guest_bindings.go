//go:build linux && amd64

package troupe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

// This file finds the names in WithNative that are misspelt.

// checkBindings refuses a binding whose class is on the class path, and has no such native method.
// It reads class files and loads no class, so that a program's own agents and loaders come first.
func (g *guest) checkBindings(ctx context.Context) error {
	files := map[string]*classfile.File{}
	for _, b := range g.natives {
		file, known := files[b.class]
		if !known {
			var err error
			if file, err = g.readClassFile(ctx, b.class); err != nil {
				return err
			}
			files[b.class] = file
		}
		if file == nil {
			g.unchecked = append(g.unchecked, b.class+"."+b.method)
		} else if err := checkBinding(b, file); err != nil {
			return err
		}
	}
	return nil
}

// readClassFile returns nil if the class path has no valid file for a class.
func (g *guest) readClassFile(ctx context.Context, class string) (*classfile.File, error) {
	in, err := asObject(g.do(ctx, request{
		action: callStatic, class: "java.lang.ClassLoader", member: "getSystemResourceAsStream", args: []any{model.Slashed(class) + ".class"},
	}))
	if in == nil {
		return nil, err
	}
	defer in.Release()
	result, err := g.do(ctx, request{action: callMethod, target: in, member: "readAllBytes"})
	if err != nil {
		return nil, err
	}
	if _, err := g.do(ctx, request{action: callMethod, target: in, member: "close"}); err != nil {
		return nil, err
	}
	bytes, _ := result.([]byte)
	file, err := classfile.Parse(bytes, classfile.Options{Preview: g.Options.EnablePreview})
	if err != nil {
		return nil, nil // loading the class will say what is wrong with it
	}
	return file, nil
}

func checkBinding(b binding, file *classfile.File) error {
	var natives []string
	for _, m := range file.Methods {
		if m.Flags&classfile.AccNative == 0 {
			continue
		}
		name, descriptor := file.Utf8(m.Name), file.Utf8(m.Descriptor)
		if matchesName(b.method, name, descriptor) {
			return nil
		}
		natives = append(natives, boot.HostText(name+descriptor))
	}
	slices.Sort(natives)
	return fmt.Errorf("WithNative: %s has no native method %s; it has: [%s]", b.class, b.method, strings.Join(natives, ", "))
}

// explainUnbound adds to an UnsatisfiedLinkError the bindings that may have been meant for its method.
func (g *guest) explainUnbound(err error) error {
	thrown, ok := errors.AsType[*model.Throw](err)
	if !ok || thrown.Class != model.UnsatisfiedLinkError || len(g.unchecked) == 0 {
		return err
	}
	return thrown.Class.With("%s; WithNative has not bound it, and these bindings are of no class on the class path: %s",
		thrown.Message, mutf8.FromGo(strings.Join(g.unchecked, ", ")))
}
