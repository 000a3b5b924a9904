package classfile

import (
	"strings"
	"unicode"

	"github.com/troupe-vm/troupe/internal/mutf8"
)

// MaxDimensions is the most dimensions that an array type can have.
const MaxDimensions = 255

// roles is a set of the uses to which a Utf8 constant can be put.
type roles uint8

const (
	asClassName roles = 1 << iota
	asFieldName
	asMethodName
	asFieldDescriptor
	asMethodDescriptor
)

// fits reports whether Utf8 constant i can play a role.
func (c *checker) fits(i uint16, role roles) bool {
	if c.passed[i]&role == 0 && c.legal(c.Utf8(i), role) {
		c.passed[i] |= role
	}
	return c.passed[i]&role != 0
}

func (c *checker) checkClassName(i uint16) {
	if !c.fits(i, asClassName) {
		c.fail(`Illegal class name "%s"`, c.Utf8(i))
	}
}

func (c *checker) checkFieldName(i uint16) {
	if !c.fits(i, asFieldName) {
		c.reject(`Illegal field name "%s" in class %s`, c.Utf8(i), c.name)
	}
}

func (c *checker) checkMethodName(i uint16) {
	if !c.fits(i, asMethodName) {
		c.reject(`Illegal method name "%s" in class %s`, c.Utf8(i), c.name)
	}
}

func (c *checker) checkFieldDescriptor(name, descriptor uint16) {
	if !c.fits(descriptor, asFieldDescriptor) {
		c.illegalSignature("Field", name, descriptor)
	}
}

func (c *checker) checkMethodDescriptor(name, descriptor uint16) {
	if !c.fits(descriptor, asMethodDescriptor) {
		c.illegalSignature("Method", name, descriptor)
	}
}

func (c *checker) illegalSignature(kind string, name, descriptor uint16) {
	c.reject(`%s "%s" in class %s has illegal signature "%s"`, kind, c.Utf8(name), c.name, c.Utf8(descriptor))
}

func (c *checker) legal(s string, role roles) bool {
	switch {
	case s == "":
		return false
	case role == asMethodDescriptor:
		return c.legalMethodDescriptor(s)
	case role == asFieldDescriptor, role == asClassName && s[0] == '[':
		rest, ok := c.cutType(s)
		return ok && rest == ""
	case role == asMethodName && s[0] == '<':
		return s == "<init>" || s == "<clinit>"
	case c.lenient && role != asClassName:
		return true
	case c.Major < Java5:
		return isIdentifier(s, role == asClassName)
	}
	return isUnqualified(s, role)
}

func (c *checker) legalMethodDescriptor(s string) bool {
	s, ok := strings.CutPrefix(s, "(")
	for ok && !strings.HasPrefix(s, ")") {
		s, ok = c.cutType(s)
	}
	return ok && (s == ")V" || c.legal(s[1:], asFieldDescriptor))
}

// cutType removes the field descriptor at the start of s, if there is one.
func (c *checker) cutType(s string) (rest string, ok bool) {
	element := strings.TrimLeft(s, "[")
	if len(s)-len(element) > MaxDimensions {
		c.fail("Array type descriptor has more than 255 dimensions")
	}
	if element == "" {
		return "", false
	}
	if element[0] != 'L' {
		return element[1:], strings.IndexByte("BCDFIJSZ", element[0]) >= 0
	}
	name, rest, ok := strings.Cut(element[1:], ";")
	if c.Major < Java5 {
		return rest, ok && name != "" && isIdentifier(name, true)
	}
	if ok && (name == "" || !isUnqualified(name, asClassName)) {
		c.fail("Class name is empty or contains illegal character in descriptor")
	}
	return rest, ok
}

// isUnqualified applies JVMS 4.2.2, to each part if s is a class name.
func isUnqualified(s string, role roles) bool {
	for i := range len(s) {
		switch s[i] {
		case '.', ';', '[':
			return false
		case '/':
			if role != asClassName || i == 0 || i == len(s)-1 || s[i+1] == '/' {
				return false
			}
		case '<', '>':
			if role == asMethodName {
				return false
			}
		}
	}
	return true
}

// isIdentifier applies the rule from before Java 5, when a name in a class file
// had to be a name in the language.
func isIdentifier(s string, qualified bool) bool {
	for i, r := range mutf8.ToGo(s) {
		switch {
		case r >= 'a' && r <= 'z', r == '/' && qualified:
		case unicode.In(r, unicode.L, unicode.Nl, unicode.Sc, unicode.Pc):
		case i > 0 && (unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Cf) || r == 0 || r >= 0x80 && r <= 0x9f):
		default:
			return false
		}
	}
	return !strings.Contains(s, "//") && !strings.HasSuffix(s, "/")
}
