package classfile

import "github.com/troupe-vm/troupe/internal/mutf8"

func (c *checker) checkPool() {
	for _, pass := range []func(*checker, uint16){(*checker).checkEncoding, (*checker).checkLinks, (*checker).checkMeaning} {
		for i := 1; i < c.PoolSize(); i++ {
			pass(c, uint16(i))
		}
	}
}

func (c *checker) checkEncoding(i uint16) {
	switch tag := c.Tag(i); tag {
	case TagUtf8:
		if !mutf8.Valid(c.Utf8(i), c.Major < Java4) {
			c.fail("Illegal UTF8 string in constant pool")
		}
	case TagModule, TagPackage:
		c.rejectModule(c.reader.u2())
		c.fail("Unknown constant tag %d", tag)
	}
}

// checkLinks checks that the constants which i refers to are of the right kinds.
func (c *checker) checkLinks(i uint16) {
	link := func(to uint16, tag Tag) {
		if c.Tag(to) != tag {
			c.fail("Invalid constant pool index %d", to)
		}
	}
	switch c.Tag(i) {
	case TagClass, TagString, TagMethodType:
		link(c.first(i), TagUtf8)
	case TagFieldref, TagMethodref, TagInterfaceMethodref:
		link(c.first(i), TagClass)
		link(c.second(i), TagNameAndType)
	case TagNameAndType:
		link(c.first(i), TagUtf8)
		link(c.second(i), TagUtf8)
	case TagDynamic, TagInvokeDynamic:
		link(c.second(i), TagNameAndType)
		c.bootstrapsNeeded = max(c.bootstrapsNeeded, int(c.first(i))+1)
	case TagMethodHandle:
		c.checkHandleTarget(i)
	}
}

func (c *checker) checkHandleTarget(i uint16) {
	kind, ref := c.MethodHandle(i)
	want, noun := TagMethodref, "a method"
	switch kind {
	case RefGetField, RefGetStatic, RefPutField, RefPutStatic:
		want, noun = TagFieldref, "a field"
	case RefInvokeVirtual, RefNewInvokeSpecial:
	case RefInvokeStatic, RefInvokeSpecial:
		if c.Major >= Java8 && c.Tag(ref) == TagInterfaceMethodref {
			return
		}
	case RefInvokeInterface:
		want, noun = TagInterfaceMethodref, "an interface method"
	default:
		c.fail("Bad method handle kind at constant pool index %d", i)
	}
	if c.Tag(ref) != want {
		c.reject("Invalid constant pool index %d in class file %s (not %s)", ref, c.name, noun)
	}
}

// checkMeaning checks the names and descriptors that constant i leads to.
func (c *checker) checkMeaning(i uint16) {
	switch tag := c.Tag(i); tag {
	case TagClass:
		c.checkClassName(c.first(i))
	case TagMethodType:
		c.checkMethodDescriptor(0, c.first(i))
	case TagNameAndType:
		c.checkNameAndType(c.first(i), c.second(i))
	case TagFieldref, TagDynamic:
		if nt := c.second(i); isMethodDescriptor(c.Utf8(c.second(nt))) {
			c.illegalSignature("Field", c.first(nt), c.second(nt))
		}
	case TagMethodref, TagInterfaceMethodref, TagInvokeDynamic:
		nt := c.second(i)
		name, descriptor := c.NameAndType(nt)
		special := tag == TagMethodref && name != "" && name[0] == '<'
		if special && name != "<init>" {
			c.fail("Bad method name at constant pool index %d", c.first(nt))
		}
		if !isMethodDescriptor(descriptor) || special && descriptor[len(descriptor)-1] != 'V' {
			c.illegalSignature("Method", c.first(nt), c.second(nt))
		}
	case TagMethodHandle:
		kind, ref := c.MethodHandle(i)
		name := c.first(c.second(ref))
		switch constructor := c.Utf8(name) == "<init>"; {
		case kind == RefNewInvokeSpecial && !constructor:
			c.fail("Bad constructor name at constant pool index %d", name)
		case kind >= RefInvokeVirtual && kind != RefNewInvokeSpecial && constructor:
			c.fail("Bad method name at constant pool index %d", name)
		}
	}
}

func (c *checker) checkNameAndType(name, descriptor uint16) {
	for _, i := range [...]uint16{descriptor, name} {
		if c.Utf8(i) == "" {
			c.reject("Illegal zero length constant pool entry at %d in class %s", i, c.name)
		}
	}
	if isMethodDescriptor(c.Utf8(descriptor)) {
		c.checkMethodName(name)
		c.checkMethodDescriptor(name, descriptor)
	} else {
		c.checkFieldName(name)
		c.checkFieldDescriptor(name, descriptor)
	}
}

func isMethodDescriptor(s string) bool { return s != "" && s[0] == '(' }

// loadable reports whether ldc, or a bootstrap method, can take such a constant.
func (t Tag) loadable() bool {
	return t >= TagInteger && t <= TagString || t >= TagMethodHandle && t <= TagDynamic
}
