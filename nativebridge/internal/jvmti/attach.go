package jvmti

import (
	"errors"
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Attach loads an agent into the running VM, and returns what its Agent_OnAttach does.
// The thread has a java.lang.Thread.
func (a *Agents) Attach(t *thread.Thread, agent options.Agent) (status int32, err error) {
	if a.now() != live {
		return 0, errors.New("the VM is ending")
	}
	var library mem.Addr
	if t.Blocking(func() { library, err = a.findLibrary(agent) }); err != nil {
		return 0, fmt.Errorf("%s was not loaded: %w", agent.Library, err)
	}
	entry := a.JNI.Libraries().Lookup(library, "Agent_OnAttach")
	if entry == 0 {
		return 0, fmt.Errorf("Agent_OnAttach is not available in %s", agent.Library)
	}
	var isNew bool
	t.StopTheWorld(func() {
		if isNew = !slices.Contains(a.libraries, library); isNew {
			a.libraries = append(slices.Clip(a.libraries), library)
		}
	})
	// libinstrument prints a warning of its own, which names the jar.
	if isNew && agent.Library != options.InstrumentLibrary && a.Options.Diagnostics.DynamicAgents == options.WarnOfAgents {
		t.Blocking(func() {
			fmt.Fprintf(a.Stderr, "WARNING: A JVM TI agent has been loaded dynamically (%s)\n"+
				"WARNING: If a serviceability tool is in use, please run with -XX:+EnableDynamicAgentLoading to hide this warning\n"+
				"WARNING: Dynamic loading of agents will be disallowed by default in a future release\n", agent.Library)
		})
	}
	text := gate.CString(agent.Options) // never freed, as agents keep it
	return int32(a.JNI.CallOut(t, entry, func() []uintptr { return []uintptr{uintptr(a.JNI.JavaVM()), uintptr(text), 0} })), nil
}
