package classfile

// MaxCodeLength is the most bytes of bytecode that a method can have.
const MaxCodeLength = 0xffff

// variable identifies an entry of a LocalVariableTable or LocalVariableTypeTable.
type variable struct {
	start, length, name, slot uint16
}

// checkCode checks the structure of a Code attribute. The instructions themselves
// are the verifier's business.
func (c *checker) checkCode(arguments int) {
	c.reader.skip(2) // max_stack
	maxLocals, length := int(c.reader.u2()), int(c.reader.u4())
	if arguments > maxLocals {
		c.fail("Arguments can't fit into locals")
	}
	if length == 0 || length > MaxCodeLength {
		c.failInCode("Invalid method Code length %d", length)
	}
	c.reader.skip(length)
	c.checkHandlers(length)

	var variables, generics []variable
	c.checkAttributes(inCode, func(attribute string) bool {
		switch attribute {
		case "LineNumberTable":
			for range c.reader.count(4) {
				if int(c.reader.u2()) >= length {
					c.fail("Invalid pc in LineNumberTable")
				}
				c.reader.skip(2)
			}
		case "LocalVariableTable":
			variables = c.checkVariables(variables, attribute, length, maxLocals)
		case "LocalVariableTypeTable":
			generics = c.checkVariables(generics, attribute, length, maxLocals)
		default:
			return false
		}
		return true
	})
	if len(variables) > 0 && c.Major >= Java5 {
		c.matchVariables(variables, generics)
	}
}

func (c *checker) checkHandlers(codeLength int) {
	for range c.reader.count(8) {
		start, end, target := int(c.reader.u2()), int(c.reader.u2()), int(c.reader.u2())
		if start >= end || end > codeLength {
			c.failInCode("Illegal exception table range")
		}
		if target >= codeLength {
			c.failInCode("Illegal exception table handler")
		}
		if catch := c.reader.u2(); catch != 0 && c.Tag(catch) != TagClass {
			c.failInCode("Catch type in exception table has bad constant type")
		}
	}
}

// checkVariables checks one table and appends its entries to list.
func (c *checker) checkVariables(list []variable, table string, codeLength, maxLocals int) []variable {
	for range c.reader.count(10) {
		v := variable{start: c.reader.u2(), length: c.reader.u2(), name: c.reader.u2()}
		descriptor := c.reader.u2()
		v.slot = c.reader.u2()
		switch {
		case int(v.start) >= codeLength:
			c.fail("Invalid start_pc %d in %s", v.start, table)
		case int(v.start)+int(v.length) > codeLength:
			c.fail("Invalid length %d in %s", v.length, table)
		case c.Tag(v.name) != TagUtf8:
			c.fail("Name index %d in %s has bad constant type", v.name, table)
		case c.Tag(descriptor) != TagUtf8:
			c.fail("Signature index %d in %s has bad constant type", descriptor, table)
		}
		c.checkFieldName(v.name)
		last := int(v.slot)
		if table == "LocalVariableTable" {
			c.checkFieldDescriptor(v.name, descriptor)
			if d := c.Utf8(descriptor); d == "J" || d == "D" {
				last++
			}
		}
		if last >= maxLocals {
			c.fail("Invalid index %d in %s", v.slot, table)
		}
		list = append(list, v)
	}
	return list
}

// matchVariables checks that no variable is listed twice, and that each generic
// signature belongs to a variable.
func (c *checker) matchVariables(variables, generics []variable) {
	hasSignature := make(map[variable]bool, len(variables))
	for _, v := range variables {
		if _, listed := hasSignature[v]; listed {
			c.fail("Duplicated LocalVariableTable attribute entry for '%s'", c.Utf8(v.name))
		}
		hasSignature[v] = false
	}
	for _, v := range generics {
		switch has, listed := hasSignature[v]; {
		case !listed:
			c.reject("LVTT entry for '%s' in class file %s does not match any LVT entry", c.Utf8(v.name), c.name)
		case has:
			c.fail("Duplicated LocalVariableTypeTable attribute entry for '%s'", c.Utf8(v.name))
		}
		hasSignature[v] = true
	}
}
