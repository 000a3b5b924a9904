package elf

const machine = 62 // EM_X86_64

// The kinds of relocation that give a library the address of a function.
const (
	relocateGlobalData = 6 // R_X86_64_GLOB_DAT
	relocateJumpSlot   = 7 // R_X86_64_JUMP_SLOT
)
