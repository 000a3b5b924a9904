package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// SignalName returns a signal's name, such as "SIGINT", or "".
func SignalName(sig syscall.Signal) string { return unix.SignalName(sig) }

// SignalNamed is the inverse of SignalName. It returns 0 for an unknown name.
func SignalNamed(name string) syscall.Signal { return unix.SignalNum(name) }

// Raise sends a signal to this process.
func Raise(sig syscall.Signal) error { return unix.Kill(unix.Getpid(), sig) }
