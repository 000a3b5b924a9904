package verify

// Verification costs about the number of instructions plus, for each edge of the
// control-flow graph, the width of a frame. Real frames are narrow, but a file can
// be built with 65,535 locals, thousands of overlapping handlers, or types that
// take thousands of rounds to settle. Such a file fails with a VerifyError when it
// passes one of these limits.
const (
	// A class may take baseSteps plus stepsPerByte for each of its bytes, so the
	// time is at worst linear in its size. A step is a visit to one instruction,
	// frame slot, handler or byte of a name.
	baseSteps    = 1 << 26
	stepsPerByte = 256

	// maxSlots bounds what is stored for one method, in 8-byte words.
	maxSlots = 1 << 23

	// What the inliner's dearer operations count as.
	mapEntryWords   = 6
	stepsPerLookup  = 8
	stepsPerNewItem = 16 // a byte, block or table entry of the new code
)

// spend accounts for work that is about to be done.
func (m *method) spend(steps int) {
	if m.stepsLeft -= steps; m.stepsLeft < 0 {
		m.fail("Class is too complex: it takes more than %d steps", baseSteps+stepsPerByte*m.file.Size())
	}
}

// keep accounts for memory that is held until the method is finished.
func (m *method) keep(slots int) {
	m.spend(slots)
	if m.slotsLeft -= slots; m.slotsLeft < 0 {
		m.fail("Method is too complex: its frames take more than %d slots", maxSlots)
	}
}
