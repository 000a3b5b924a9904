package jvmti

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// idOf returns m's jmethodID, or 0 if there is no room for one.
func (a *Agents) idOf(m *model.Method) mem.Addr { return a.JNI.MethodID(m) }

func isSynthetic(file *classfile.File, m *classfile.Member) bool {
	return m.Flags&classfile.AccSynthetic != 0 || file.MemberAttribute(m, "Synthetic") != nil
}

func (c *call) getFieldName() status {
	f := c.field(2)
	c.putText(3, f.Name())
	c.putText(4, f.Descriptor())
	return c.putText(5, f.Class().File().MemberSignature(f.Member()))
}

func (c *call) getFieldDeclaringClass() status { return c.putObject(3, c.field(2).Class().Mirror()) }
func (c *call) getFieldModifiers() status      { return put(c, 3, int32(c.field(2).Flags)) }

func (c *call) isFieldSynthetic() status {
	f := c.field(2)
	return put(c, 3, isSynthetic(f.Class().File(), f.Member()))
}

func (c *call) getMethodName() status {
	m := c.method(1)
	c.putText(2, m.Name())
	c.putText(3, m.Descriptor())
	file, member := declarationOf(m)
	return c.putText(4, file.MemberSignature(member))
}

func (c *call) getMethodDeclaringClass() status { return c.putObject(2, c.method(1).Class().Mirror()) }
func (c *call) getMethodModifiers() status      { return put(c, 2, int32(c.method(1).Flags)) }
func (c *call) isMethodNative() status          { return put(c, 2, c.method(1).IsNative()) }
func (c *call) getArgumentsSize() status        { return put(c, 2, c.method(1).Signature().ArgSlots()) }

func (c *call) isMethodSynthetic() status { return put(c, 2, isSynthetic(declarationOf(c.method(1)))) }

func declarationOf(m *model.Method) (*classfile.File, *classfile.Member) {
	if body := m.Body.Load(); isStandIn(m) {
		return body.File(), body.Member()
	}
	return m.Class().File(), m.Member()
}

// code returns the Code attribute of the method in argument 1. An abstract method's is empty.
func (c *call) code() (*classfile.File, *classfile.Code) {
	file, member := declarationOf(c.method(1))
	code, _ := file.Code(member)
	return file, &code
}

func (c *call) getMaxLocals() status {
	_, code := c.code()
	return put(c, 2, int32(code.MaxLocals))
}

func (c *call) getMethodLocation() status {
	_, code := c.code()
	last := int64(len(code.Bytecode) - 1)
	put(c, 2, min(last, 0))
	return put(c, 3, last)
}

func (c *call) getBytecodes() status {
	_, code := c.code()
	return putList(c, 2, code.Bytecode)
}

func (c *call) getLineNumberTable() status {
	type entry struct {
		start int64
		line  int32
	}
	file, code := c.code()
	if code.Bytecode == nil {
		return absentInformation
	}
	var entries []entry
	for _, line := range file.Lines(code) {
		entries = append(entries, entry{int64(line.Start), int32(line.Number)})
	}
	if entries == nil {
		return absentInformation
	}
	return putList(c, 2, entries)
}

// namesVariables reports whether any method of the file has a LocalVariableTable. It looks at all, since a method that has no variables has no table either.
func namesVariables(file *classfile.File) bool {
	return slices.ContainsFunc(file.Methods, func(m classfile.Member) bool {
		code, found := file.Code(&m)
		return found && file.CodeAttribute(&code, "LocalVariableTable") != nil
	})
}

func (c *call) getLocalVariableTable() status {
	type entry struct {
		start                    int64
		length                   int32
		name, signature, generic mem.Addr
		slot                     int32
	}
	file, code := c.code()
	if !namesVariables(file) {
		return absentInformation
	}
	if code.Bytecode == nil {
		return putList[entry](c, 2, nil)
	}
	var entries []entry
	generics := file.LocalVariableTypes(code)
	for _, v := range file.LocalVariables(code) {
		e := entry{start: int64(v.Start), length: int32(v.Length), name: newText(v.Name), signature: newText(v.Descriptor), slot: int32(v.Slot)}
		if i := slices.IndexFunc(generics, func(g classfile.LocalVariable) bool { return g.Start == v.Start && g.Slot == v.Slot }); i >= 0 {
			e.generic = newText(generics[i].Descriptor)
		}
		entries = append(entries, e)
	}
	return putList(c, 2, entries)
}
