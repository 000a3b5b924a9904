package gate

// Goroutine identifies the calling goroutine, for as long as that lives.
func Goroutine() uintptr
