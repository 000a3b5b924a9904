package host

// IsAMD reports whether AMD made the processor. Asking is slow under a hypervisor.
func IsAMD() bool
