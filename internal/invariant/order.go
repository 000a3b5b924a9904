package invariant

// order is the lock order. A goroutine may take a lock only if that comes later
// here than every lock that it holds. So it never holds two of one rank. The first
// four come first because other parts' code runs under them: operations, and the listeners to events.
//
// These are the locks that a thread takes while it has VM access. A plain sync.Mutex in the VM is
// one of two other kinds. Either its holder takes no other lock and calls nothing of the VM's,
// or it is held across safepoints, and is then waited for only without VM access.
//
//nolint:unused // only the build that checks invariants reads it
var order = [...]Rank{
	Handshakes{},
	Sweeping{},
	Heap{},
	Compiler{},
	Service{},
	Agents{},
	AgentTable{},
	Bindings{},
	Libraries{},
	NativeTable{},
	Lowering{},
	Classes{},
	ClassInit{},
	Marking{},
	Collector{},
	Threads{},
	Monitor{},
	ThreadState{},
	Metadata{},
	Roots{},
	Table{},
	Arena{},
	Space{},
}

// Rank is a place in the lock order.
type Rank interface{ rank() }

type ranked struct{}

func (ranked) rank() {}

type (
	// Handshakes guards a thread's queue of handshakes, and is held while their operations run.
	Handshakes struct{ ranked }
	// Sweeping is held for a step of a concurrent sweep.
	Sweeping struct{ ranked }
	// Heap guards allocation from the heap's spaces, and is held throughout a collection.
	Heap struct{ ranked }
	// Compiler guards the installing and discarding of compiled code, or the index of classes that recording it needs.
	Compiler struct{ ranked }
	// Service guards the state of a management bean, a dump or the performance counters.
	Service struct{ ranked }
	// Agents guards what agents have asked for.
	Agents struct{ ranked }
	// AgentTable guards an agent's tags, raw monitors or queued events.
	AgentTable struct{ ranked }
	// Bindings guards the bindings and stubs of native methods and foreign calls.
	Bindings struct{ ranked }
	// Libraries guards a VM's native libraries.
	Libraries struct{ ranked }
	// NativeTable guards JNI IDs, upcall stubs, cached stack frames, the process's library names, or a VM's descriptors and C memory.
	NativeTable struct{ ranked }
	// Lowering is held while a method is prepared for the interpreter.
	Lowering struct{ ranked }
	// Classes guards a VM's loaders, modules, call sites or loading constraints.
	Classes struct{ ranked }
	// ClassInit guards the initialization state of one class.
	ClassInit struct{ ranked }
	// Marking guards the jobs and findings of a concurrent marking.
	Marking struct{ ranked }
	// Collector guards the collector's work lists, pending references or interned strings.
	Collector struct{ ranked }
	// Threads guards the list of live threads, or of inflated monitors.
	Threads struct{ ranked }
	// Monitor guards the queues of one monitor.
	Monitor struct{ ranked }
	// ThreadState guards a thread's CPU clocks, or the list of unblocked virtual threads.
	ThreadState struct{ ranked }
	// Metadata guards one module, loader, constant pool or method body, or the index of compiled code.
	Metadata struct{ ranked }
	// Roots guards a pool of roots or handles.
	Roots struct{ ranked }
	// Table guards the free numbers of a model.Table.
	Table struct{ ranked }
	// Arena guards one arena of metadata.
	Arena struct{ ranked }
	// Space guards the metadata that arenas are cut from.
	Space struct{ ranked }
)
