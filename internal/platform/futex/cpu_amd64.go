package futex

// Pause tells the processor that the caller is in a spin loop.
func Pause()

// broadcastsTLBFlushes reports whether the kernel can flush other processors'
// TLBs without interrupting them, as AMD's INVLPGB lets it.
func broadcastsTLBFlushes() bool
