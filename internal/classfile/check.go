package classfile

import "fmt"

const objectClass = "java/lang/Object"

// checker makes the format checks of JVMS 4.8. It reads the file front to back,
// so that of several faults it reports the one that HotSpot would. Where HotSpot
// is laxer or stricter than the specification, it follows HotSpot: that is what
// existing class files were tested against.
//
// A failed check panics with an *Error, which checkFormat returns.
type checker struct {
	*File
	reader reader
	name   string  // of the class, for messages
	passed []roles // by constant; many entries can share one long Utf8
	flags  uint16  // of the class

	lenient          bool
	bootstrapsNeeded int
}

// checkFormat checks a file whose pool is indexed and ends at r.
func checkFormat(f *File, r reader, o Options) (err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			err = failure
		default:
			panic(failure)
		}
	}()
	c := checker{File: f, reader: r, name: o.Name, lenient: o.Lenient, passed: make([]roles, len(f.pool))}
	c.checkPool()
	c.checkHierarchy()
	c.checkMembers("field", c.checkField)
	c.checkMembers("method", c.checkMethod)
	c.checkClassAttributes()
	if c.reader.truncated || c.reader.at != len(f.data) && !c.lenient {
		c.reject("Extra bytes at the end of class file %s", c.name)
	}
	return nil
}

// reject fails with a complete message. After the end of the data every read
// gives 0, so whatever check failed then, the real fault is the truncation.
func (c *checker) reject(format string, args ...any) {
	if c.reader.truncated {
		panic(errTruncated())
	}
	panic(formatError(format, args...))
}

// fail rejects the file with a message that ends by naming it.
func (c *checker) fail(format string, args ...any) {
	c.reject("%s in class file %s", fmt.Sprintf(format, args...), c.name)
}

// failInCode is fail for a fault that Error.InCode describes.
func (c *checker) failInCode(format string, args ...any) {
	if c.reader.truncated {
		panic(errTruncated())
	}
	panic(&Error{Class: ClassFormatError, Message: fmt.Sprintf(format, args...) + " in class file " + c.name, InCode: true})
}

// constant reads the index of a constant with the given tag. The message has a
// verb for the index.
func (c *checker) constant(tag Tag, message string) uint16 {
	i := c.reader.u2()
	if c.Tag(i) != tag {
		c.fail(message, i)
	}
	return i
}

// optional is like constant, but also accepts 0.
func (c *checker) optional(tag Tag, message string) uint16 {
	i := c.reader.u2()
	if i != 0 && c.Tag(i) != tag {
		c.fail(message, i)
	}
	return i
}

func (c *checker) checkHierarchy() {
	c.flags = c.checkClassFlags(c.reader.u2())
	name := c.ClassName(c.constant(TagClass, "Invalid this class index %d in constant pool"))
	if name[0] == '[' {
		c.fail("Bad class name")
	}
	c.name = name

	super := c.ClassName(c.optional(TagClass, "Invalid superclass index %d"))
	switch {
	case super == "" && name != objectClass:
		c.fail("Invalid superclass index 0")
	case super != "" && super[0] == '[':
		c.fail("Bad superclass name")
	case c.flags&AccInterface != 0 && super != objectClass:
		c.fail("Interfaces must have java.lang.Object as superclass")
	}

	seen := map[string]bool{}
	for range c.reader.count(2) {
		switch i := c.ClassName(c.constant(TagClass, "Interface name has bad constant pool index %d")); {
		case i[0] == '[':
			c.fail("Bad interface name")
		case seen[i] && !c.lenient:
			c.fail(`Duplicate interface name "%s"`, i)
		case name == objectClass:
			c.fail("java.lang.Object cannot implement an interface")
		default:
			seen[i] = true
		}
	}
}

func (c *checker) checkMembers(kind string, check func() (name, descriptor uint16)) {
	count := c.reader.count(8)
	seen := make(map[[2]string]bool, count)
	for range count {
		name, descriptor := check()
		key := [2]string{c.Utf8(name), c.Utf8(descriptor)}
		if seen[key] && !c.lenient {
			c.fail(`Duplicate %s name "%s" with signature "%s"`, kind, key[0], key[1])
		}
		seen[key] = true
	}
}

func (c *checker) checkField() (name, descriptor uint16) {
	flags := c.reader.u2() & fieldFlags
	if !c.legalFieldFlags(flags) && !c.lenient {
		c.reject("Illegal field modifiers in class %s: 0x%X", c.name, flags)
	}
	name = c.constant(TagUtf8, "Invalid constant pool index %d for field name")
	c.checkFieldName(name)
	descriptor = c.constant(TagUtf8, "Invalid constant pool index %d for field signature")
	c.checkFieldDescriptor(name, descriptor)
	c.checkAttributes(inField, func(attribute string) bool {
		if attribute != "ConstantValue" || flags&AccStatic == 0 {
			return false
		}
		c.checkConstantValue(c.Utf8(descriptor))
		return true
	})
	return name, descriptor
}

func (c *checker) checkConstantValue(descriptor string) {
	var want Tag
	switch descriptor {
	case "B", "C", "I", "S", "Z":
		want = TagInteger
	case "F":
		want = TagFloat
	case "J":
		want = TagLong
	case "D":
		want = TagDouble
	case "Ljava/lang/String;":
		want = TagString
	}
	switch i := c.reader.u2(); {
	case i == 0 || int(i) >= c.PoolSize():
		c.fail("Bad initial value index %d in ConstantValue attribute", i)
	case descriptor[0] == '[':
		c.fail("Unable to set initial value %d", i)
	case descriptor[0] == 'L' && (want == 0 || c.Tag(i) != want):
		c.fail("Bad string initial value")
	case c.Tag(i) != want:
		c.fail("Inconsistent constant value type")
	}
}

func (c *checker) checkMethod() (name, descriptor uint16) {
	flags := c.reader.u2() & methodFlags
	name = c.constant(TagUtf8, "Illegal constant pool index %d for method name")
	c.checkMethodName(name)
	descriptor = c.constant(TagUtf8, "Illegal constant pool index %d for method signature")
	flags = c.checkMethodFlags(flags, c.Utf8(name))
	arguments := c.checkSignature(name, descriptor, flags)

	needsCode, hasCode := flags&(AccNative|AccAbstract) == 0, false
	c.checkAttributes(inMethod, func(attribute string) bool {
		switch attribute {
		case "Code":
			if !needsCode {
				c.fail("Code attribute in native or abstract methods")
			}
			hasCode = true
			c.checkCode(arguments)
		case "Exceptions":
			c.checkClassList("Exception name has bad type at constant pool %d")
		case "MethodParameters":
			c.reader.skip(4 * int(c.reader.u1()))
		default:
			return false
		}
		return true
	})
	if needsCode && !hasCode {
		c.failInCode("Absent Code attribute in method that is not native or abstract")
	}
	return name, descriptor
}

// checkSignature returns how many local variables the method's arguments take.
func (c *checker) checkSignature(name, descriptor, flags uint16) int {
	const maxArguments = 255
	c.checkMethodDescriptor(name, descriptor)
	n, d := c.Utf8(name), c.Utf8(descriptor)
	if n[0] == '<' && d[len(d)-1] != 'V' || n == "<clinit>" && d != "()V" && c.Major >= Java7 {
		c.illegalSignature("Method", name, descriptor)
	}
	arguments := ParameterSlots(d)
	if flags&AccStatic == 0 {
		arguments++
	}
	if arguments > maxArguments {
		c.fail("Too many arguments in method signature")
	}
	return arguments
}

func (c *checker) checkClassList(message string) {
	for range c.reader.count(2) {
		c.constant(TagClass, message)
	}
}
