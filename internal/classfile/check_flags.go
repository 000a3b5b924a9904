package classfile

import "math/bits"

// The flags that have a meaning in each place. The others are ignored.
const (
	visibility      = AccPublic | AccPrivate | AccProtected
	classFlags      = AccPublic | AccFinal | AccSuper | AccInterface | AccAbstract | AccSynthetic | AccAnnotation | AccEnum
	innerClassFlags = classFlags | AccPrivate | AccProtected | AccStatic
	fieldFlags      = visibility | AccStatic | AccFinal | AccVolatile | AccTransient | AccSynthetic | AccEnum
	methodFlags     = visibility | AccStatic | AccFinal | AccSynchronized | AccBridge | AccVarargs |
		AccNative | AccAbstract | AccStrict | AccSynthetic
)

// normalizeFlags replaces the flags as written with the flags that take effect.
func (f *File) normalizeFlags() {
	f.Flags = f.effectiveClassFlags(f.Flags & classFlags)
	for i := range f.Fields {
		f.Fields[i].Flags &= fieldFlags
	}
	for i := range f.Methods {
		m := &f.Methods[i]
		m.Flags &= methodFlags
		if f.Utf8(m.Name) == "<clinit>" {
			m.Flags = AccStatic
		}
	}
}

// effectiveClassFlags allows for old compilers, which left interfaces concrete.
func (f *File) effectiveClassFlags(flags uint16) uint16 {
	if flags&AccInterface != 0 && f.Major < Java6 {
		return flags | AccAbstract
	}
	return flags
}

// since returns flags if the file's version is at least major, and otherwise none.
func (c *checker) since(major, flags uint16) uint16 {
	if c.Major >= major {
		return flags
	}
	return 0
}

func (c *checker) rejectModule(flags uint16) {
	if flags&c.since(Java9, AccModule) != 0 {
		panic(&Error{Class: NoClassDefFoundError, Message: c.name + " is not a class because access_flag ACC_MODULE is set"})
	}
}

// checkClassFlags checks the flags of the class or of an InnerClasses entry.
func (c *checker) checkClassFlags(flags uint16) uint16 {
	c.rejectModule(flags)
	flags = c.effectiveClassFlags(flags & innerClassFlags)
	var required, forbidden uint16
	if flags&AccInterface != 0 {
		required, forbidden = AccAbstract, c.since(Java5, AccSuper|AccEnum)
	} else {
		forbidden = c.since(Java5, AccAnnotation)
	}
	if flags&AccAbstract != 0 {
		forbidden |= AccFinal
	}
	if flags&(required|forbidden) != required && !c.lenient {
		c.reject("Illegal class modifiers in class %s: 0x%X", c.name, flags)
	}
	return flags
}

func atMostOne(flags uint16) bool { return bits.OnesCount16(flags) <= 1 }

func (c *checker) legalFieldFlags(flags uint16) bool {
	if c.flags&AccInterface != 0 {
		const required = AccPublic | AccStatic | AccFinal
		forbidden := AccPrivate | AccProtected | AccVolatile | AccTransient | c.since(Java5, AccEnum)
		return flags&(required|forbidden) == required
	}
	return atMostOne(flags&visibility) && atMostOne(flags&(AccFinal|AccVolatile))
}

// checkMethodFlags returns the flags that take effect.
func (c *checker) checkMethodFlags(flags uint16, name string) uint16 {
	switch {
	case name == "<clinit>":
		if flags&AccStatic == 0 && c.Major >= Java7 {
			c.fail("Method <clinit> is not static")
		}
		return AccStatic
	case !c.legalMethodFlags(flags, name == "<init>") && !c.lenient:
		c.reject("Method %s in class %s has illegal modifiers: 0x%X", name, c.name, flags)
	case name == "<init>" && c.flags&AccInterface != 0:
		c.fail("Interface cannot have a method named <init>")
	}
	return flags
}

func (c *checker) legalMethodFlags(flags uint16, constructor bool) bool {
	var forbidden uint16
	if flags&AccAbstract != 0 {
		forbidden = AccPrivate | AccStatic | AccFinal | AccNative | c.since(Java5, AccSynchronized)
		if c.Major < Java17 {
			forbidden |= c.since(Java5, AccStrict)
		}
	}
	switch isInterface := c.flags&AccInterface != 0; {
	case isInterface && c.Major < Java5:
		return flags&(AccPublic|AccAbstract|AccStatic|AccFinal|AccNative) == AccPublic|AccAbstract
	case isInterface && c.Major < Java8:
		return flags&(forbidden|visibility|AccAbstract) == AccPublic|AccAbstract
	case isInterface:
		forbidden |= AccProtected | AccFinal | AccSynchronized | AccNative
		if flags&visibility == 0 {
			return false
		}
	case constructor:
		forbidden |= AccStatic | AccFinal | AccSynchronized | AccNative | AccAbstract | c.since(Java5, AccBridge)
	}
	return flags&forbidden == 0 && atMostOne(flags&visibility)
}
