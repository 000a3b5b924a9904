package classgen

import (
	"encoding/binary"

	"github.com/troupe-vm/troupe/internal/bytecode"
)

// Nothing here writes a stack map, so a class that branches must have the version classfile.Java5.

// Skip adds a branch that passes over the code that body writes.
func (c *Code) Skip(branch bytecode.Op, body func()) {
	at := len(c.bytes)
	c.Op(branch, 0)
	body()
	binary.BigEndian.PutUint16(c.bytes[at+1:], uint16(len(c.bytes)-at))
}

// Repeat adds the code that body writes, and then a branch back to its start.
func (c *Code) Repeat(branch bytecode.Op, body func()) {
	start := len(c.bytes)
	body()
	c.Op(branch, uint16(start-len(c.bytes)))
}
