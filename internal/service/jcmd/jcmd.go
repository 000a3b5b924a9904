// Package jcmd serves the requests of jcmd, jstack, jmap and jinfo, which come through the attach
// socket, and offers the same commands as a JMX bean. To add a command, add a row to commands.
//
// Each request from the socket runs as a thread of the VM for as long as it takes. That
// thread gets a java.lang.Thread only to run Java code, so dumps work when the heap is full.
package jcmd

import (
	"fmt"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/service/dump"
	"github.com/troupe-vm/troupe/internal/service/eventlog"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/internal/service/nativememory"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// Config is what the commands need of their VM.
type Config struct {
	*vm.VM
	Beans    *management.Beans
	Dumps    *dump.Dumper
	Compiler management.Compiler // nil if there is none
	// AttachAgent loads an agent into the running VM, and returns the result of its Agent_OnAttach.
	AttachAgent func(t *thread.Thread, agent options.Agent) (status int32, err error)
	// RunAsThread runs work as a thread that has no java.lang.Thread, and waits for it. It does nothing once the VM has ended.
	RunAsThread func(work func(t *thread.Thread))
	// CreateThreadObject gives such a thread a daemon java.lang.Thread.
	CreateThreadObject func(t *thread.Thread, name string) error
	// Describe turns an exception, which may be pending, into a Go error.
	Describe func(t *thread.Thread, err error) error

	Events       *eventlog.Recorder
	NativeMemory *nativememory.Tracker
	// CompileQueue names the methods that wait for the optimizer.
	CompileQueue func() []string
}

// Server runs the commands of one VM.
type Server struct {
	Config
	serving chan struct{} // a semaphore, held by each request that runs as a thread
}

// New returns a Server. It has no goroutine of its own.
func New(config Config) *Server {
	return &Server{Config: config, serving: make(chan struct{}, maxRequests)}
}

// StartManagementAgent starts the JDK's JMX agent, as the com.sun.management properties ask.
func (srv *Server) StartManagementAgent(t *thread.Thread) error {
	if _, err := srv.callManagementAgent(t, "startAgent", "()V"); err != nil {
		return fmt.Errorf("the JMX agent could not start: %w", srv.Describe(t, err))
	}
	return nil
}

// Find returns the implementation of m, or nil if it is not one of this package's natives.
func (srv *Server) Find(m *model.Method) thread.Native {
	if m.Class().Loader().IsBoot() && m.Class().Name() == "com/sun/management/internal/DiagnosticCommandImpl" {
		return srv.commandNatives()[m.Name()]
	}
	return nil
}
