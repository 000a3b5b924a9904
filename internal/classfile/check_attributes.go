package classfile

// attributeSites is a set of the structures that have an attribute table.
type attributeSites uint8

const (
	inClass attributeSites = 1 << iota
	inField
	inMethod
	inCode
	inComponent

	inDeclaration = inClass | inField | inMethod
)

// phrase names a member in a message about its attributes.
func (s attributeSites) phrase() string {
	return map[attributeSites]string{inField: " for field", inMethod: " for method", inComponent: " for Record component"}[s]
}

// singular returns where an attribute must not be repeated.
func singular(attribute string) attributeSites {
	switch attribute {
	case "Signature", "RuntimeVisibleAnnotations", "RuntimeInvisibleAnnotations",
		"RuntimeVisibleTypeAnnotations", "RuntimeInvisibleTypeAnnotations":
		return inDeclaration | inComponent
	case "SourceFile", "SourceDebugExtension", "InnerClasses", "EnclosingMethod", "BootstrapMethods",
		"NestHost", "NestMembers", "Record", "PermittedSubclasses":
		return inClass
	case "Code", "Exceptions", "MethodParameters", "AnnotationDefault",
		"RuntimeVisibleParameterAnnotations", "RuntimeInvisibleParameterAnnotations":
		return inMethod
	case "StackMapTable":
		return inCode
	}
	return 0
}

// checkAttributes checks an attribute table. It calls check with the reader at
// the body of each attribute that is not common to several places; check either
// reads the whole body or returns false to have it skipped.
func (c *checker) checkAttributes(place attributeSites, check func(attribute string) bool) {
	seen := map[string]bool{}
	for range c.reader.count(6) {
		name := c.Utf8(c.constant(TagUtf8, "Attribute name has bad constant pool index %d"))
		length := int(c.reader.u4())
		end := c.reader.at + length
		if !c.defines(name) {
			c.reader.skip(length)
			continue
		}
		if seen[name] {
			c.fail("Multiple %s attributes%s", name, place.phrase())
		}
		if want, fixed := fixedLength(name, place); fixed && length != want {
			c.wrongLength(name, length)
		}
		switch {
		case name == "Signature" && place != inCode:
			c.constant(TagUtf8, "Invalid constant pool index %d in Signature attribute")
		case (name == "Synthetic" || name == "Deprecated") && place&inDeclaration != 0:
		case !check(name):
			c.reader.skip(length)
			if singular(name)&place == 0 {
				continue
			}
		}
		// Old compilers wrote InnerClasses with the wrong length.
		if name == "InnerClasses" && c.Major < Java5 && end <= len(c.data) {
			c.reader.at = end
		}
		if c.reader.at != end {
			c.wrongLength(name, length)
		}
		if singular(name)&place != 0 || name == "ConstantValue" {
			seen[name] = true
		}
	}
}

// fixedLength returns the only length that an attribute may have. It is checked first, since a shorter
// attribute would be blamed for the bytes after it.
func fixedLength(attribute string, place attributeSites) (length int, fixed bool) {
	switch attribute {
	case "Signature", "SourceFile", "NestHost":
		length = 2
	case "EnclosingMethod":
		length = 4
	}
	return length, length > 0 && singular(attribute)&place != 0
}

func (c *checker) wrongLength(attribute string, length int) {
	switch attribute {
	case "Code":
		c.fail("Code segment has wrong length")
	case "BootstrapMethods":
		c.fail("Bad length on BootstrapMethods")
	}
	c.fail("Wrong %s attribute length %d", attribute, length)
}

func (c *checker) checkClassAttributes() {
	bootstraps := -1
	var nestAttribute string
	noteNest := func(attribute string) {
		if nestAttribute != "" {
			c.fail("Conflicting %s and %s attributes", nestAttribute, attribute)
		}
		nestAttribute = attribute
	}
	c.checkAttributes(inClass, func(attribute string) bool {
		switch attribute {
		case "SourceFile":
			c.constant(TagUtf8, "Invalid SourceFile attribute at constant pool index %d")
		case "InnerClasses":
			c.checkInnerClasses()
		case "EnclosingMethod":
			c.constant(TagClass, "Invalid or out-of-bounds class index %d in EnclosingMethod attribute")
			c.optional(TagNameAndType, "Invalid or out-of-bounds method index %d in EnclosingMethod attribute")
		case "BootstrapMethods":
			bootstraps = c.checkBootstraps()
		case "NestHost":
			noteNest(attribute)
			c.constant(TagClass, "Nest-host class_info_index %d has bad constant type")
		case "NestMembers":
			noteNest(attribute)
			c.checkClassList("Nest member class_info_index %d has bad constant type")
		case "PermittedSubclasses":
			if c.flags&AccFinal != 0 {
				c.fail("PermittedSubclasses attribute in final class")
			}
			c.checkClassList("Permitted subclass class_info_index %d has bad constant type")
		case "Record":
			c.checkRecord()
		default:
			return false
		}
		return true
	})
	switch {
	case c.bootstrapsNeeded > 0 && bootstraps < 0:
		c.fail("Missing BootstrapMethods attribute")
	case c.bootstrapsNeeded > max(bootstraps, 0):
		c.fail("Short length on BootstrapMethods")
	}
}

func (c *checker) checkInnerClasses() {
	count := c.reader.count(8)
	seen := make(map[InnerClass]bool, count)
	for range count {
		entry := InnerClass{
			Inner: c.constant(TagClass, "inner_class_info_index %d has bad constant type"),
			Outer: c.optional(TagClass, "outer_class_info_index %d has bad constant type"),
			Name:  c.optional(TagUtf8, "inner_name_index %d has bad constant type"),
			Flags: c.checkClassFlags(c.reader.u2()),
		}
		switch {
		case entry.Outer != 0 && c.ClassName(entry.Outer)[0] == '[':
			c.fail("Outer class is an array class in InnerClasses attribute")
		case entry.Inner == entry.Outer:
			c.fail("Class is both outer and inner class")
		case seen[entry] && c.Major >= Java5:
			c.fail("Duplicate entry in InnerClasses attribute")
		}
		seen[entry] = true
	}
}

func (c *checker) checkBootstraps() (count int) {
	count = c.reader.count(4)
	for range count {
		c.constant(TagMethodHandle, "bootstrap_method_index %d has bad constant type")
		for range c.reader.count(2) {
			if i := c.reader.u2(); !c.Tag(i).loadable() {
				c.fail("argument_index %d has bad constant type", i)
			}
		}
	}
	return count
}

func (c *checker) checkRecord() {
	for range c.reader.count(6) {
		name := c.constant(TagUtf8, "Invalid constant pool index %d for name in Record attribute")
		c.checkFieldName(name)
		c.checkFieldDescriptor(name, c.constant(TagUtf8, "Invalid constant pool index %d for descriptor in Record attribute"))
		c.checkAttributes(inComponent, func(string) bool { return false })
	}
}
