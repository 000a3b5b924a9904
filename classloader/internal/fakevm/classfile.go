package fakevm

import (
	"cmp"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classtest"
)

var modifiers = map[string]uint16{
	"public": classfile.AccPublic, "protected": classfile.AccProtected, "private": classfile.AccPrivate,
	"static": classfile.AccStatic, "final": classfile.AccFinal, "abstract": classfile.AccAbstract,
	"native": classfile.AccNative, "synchronized": classfile.AccSynchronized, "volatile": classfile.AccVolatile,
	"enum": classfile.AccEnum, "class": classfile.AccSuper, "interface": classfile.AccInterface | classfile.AccAbstract,
}

// ClassFile builds a class from declarations such as these:
//
//	public class p/B extends p/A implements I J     the header; an interface also "implements"
//	static count I                                  a field
//	public abstract run ()V                         a method; one that needs code just returns
//	size ()I = iconst_1, ireturn                    a method with code for classtest.Class.Code
func ClassFile(header string, members ...string) []byte {
	flags, words := cutModifiers(header)
	c := classtest.New(words[0], classfile.Java9)
	c.Flags, words = flags, words[1:]
	if len(words) > 0 && words[0] == "extends" {
		c.Super, words = c.Class(words[1]), words[2:]
	}
	for i := 1; i < len(words); i++ {
		c.Interfaces = append(c.Interfaces, c.Class(words[i]))
	}
	for _, member := range members {
		const maxStack, maxLocals = 4, 4
		declaration, code, _ := strings.Cut(member, " = ")
		flags, words := cutModifiers(declaration)
		switch name, descriptor := words[0], words[1]; {
		case descriptor[0] != '(':
			c.AddField(flags, name, descriptor)
		case flags&(classfile.AccAbstract|classfile.AccNative) != 0:
			c.AddMethod(flags, name, descriptor)
		default:
			c.AddMethod(flags, name, descriptor, c.Code(maxStack, maxLocals, cmp.Or(code, "return")))
		}
	}
	return c.Bytes()
}

func cutModifiers(declaration string) (flags uint16, rest []string) {
	for rest = strings.Fields(declaration); modifiers[rest[0]] != 0; rest = rest[1:] {
		flags |= modifiers[rest[0]]
	}
	return flags, rest
}
