package embed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

// This file reports misspelt names in troupe.WithNative.

// checkBindings refuses a binding whose class is on the class path, and has no such native method.
// It reads class files and loads no class, so that a program's own agents and loaders come first.
func (b *backend) checkBindings(ctx context.Context) error {
	files := map[string]*classfile.File{}
	for _, native := range b.natives {
		file, known := files[native.Class]
		if !known {
			var err error
			if file, err = b.readClassFile(ctx, native.Class); err != nil {
				return err
			}
			files[native.Class] = file
		}
		if file == nil {
			b.unchecked = append(b.unchecked, native.Class+"."+native.Method)
		} else if err := checkBinding(native, file); err != nil {
			return err
		}
	}
	return nil
}

// readClassFile returns nil if the class path has no valid file for a class.
func (b *backend) readClassFile(ctx context.Context, class string) (*classfile.File, error) {
	stream, err := b.Do(ctx, api.Request{
		Action: api.CallStatic, Class: "java.lang.ClassLoader", Member: "getSystemResourceAsStream", Args: []any{model.Slashed(class) + ".class"},
	})
	in, _ := b.public.Handle(stream)
	if in == nil {
		return nil, err
	}
	defer in.Release()
	result, err := b.Do(ctx, api.Request{Action: api.CallMethod, Target: in, Member: "readAllBytes"})
	if err != nil {
		return nil, err
	}
	if _, err := b.Do(ctx, api.Request{Action: api.CallMethod, Target: in, Member: "close"}); err != nil {
		return nil, err
	}
	bytes, _ := result.([]byte)
	file, err := classfile.Parse(bytes, classfile.Options{Preview: b.Options.EnablePreview})
	if err != nil {
		return nil, nil // loading the class will say what is wrong with it
	}
	return file, nil
}

func checkBinding(native api.Binding, file *classfile.File) error {
	var natives []string
	for _, m := range file.Methods {
		if m.Flags&classfile.AccNative == 0 {
			continue
		}
		name, descriptor := file.Utf8(m.Name), file.Utf8(m.Descriptor)
		if matchesName(native.Method, name, descriptor) {
			return nil
		}
		natives = append(natives, gohost.GoString(name+descriptor))
	}
	slices.Sort(natives)
	return fmt.Errorf("WithNative: %s has no native method %s; it has: [%s]", native.Class, native.Method, strings.Join(natives, ", "))
}

// explainUnbound adds to an UnsatisfiedLinkError the bindings that may have been meant for its method.
func (b *backend) explainUnbound(err error) error {
	thrown, ok := errors.AsType[*model.Throw](err)
	if !ok || thrown.Class != model.UnsatisfiedLinkError || len(b.unchecked) == 0 {
		return err
	}
	return thrown.Class.With("%s; WithNative has not bound it, and these bindings are of no class on the class path: %s",
		thrown.Message, mutf8.FromGo(strings.Join(b.unchecked, ", ")))
}
