package driver

import (
	"unsafe"

	"github.com/troupe-vm/troupe/internal/loadtest/board"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// globals are the library's variables. One worker for each thread follows them.
type globals struct {
	board     mem.Addr
	javaVM    mem.Addr
	workerKey uint64 // a pthread key, whose value is the thread's worker
	hasThrown uint64
	barrier   [4]uint64
	callbacks [2]callback // the target and its check
}

// callback is the two ways to a Java method. Its holder is the receiver, or the class of a static method.
type callback struct{ holder, method, stub, _ mem.Addr }

// worker is the state of one thread. Each short-lived pthread passes it to the next.
type worker struct {
	number   int64
	record   mem.Addr
	pthread  uint64
	sequence uint64
	random   uint64
	threw    uint64 // in this call
	done     uint64
	digest   uint64

	// values is an array of jvalue: the arguments, and then the results.
	values  [MaxParameters + 4]uint64
	buffers [MaxParameters]mem.Addr
	objects [MaxParameters]mem.Addr
	_       [12]uint64 // keeps neighbours off this one's cache lines
}

// Offsets in the structures above, and in the board's.
const (
	globalBoard     = int32(unsafe.Offsetof(globals{}.board))
	globalJavaVM    = int32(unsafe.Offsetof(globals{}.javaVM))
	globalWorkerKey = int32(unsafe.Offsetof(globals{}.workerKey))
	globalHasThrown = int32(unsafe.Offsetof(globals{}.hasThrown))
	globalBarrier   = int32(unsafe.Offsetof(globals{}.barrier))
	globalTarget    = int32(unsafe.Offsetof(globals{}.callbacks))
	globalCheck     = globalTarget + callbackSize
	globalWorkers   = int32(unsafe.Sizeof(globals{}))

	callbackHolder = int32(unsafe.Offsetof(callback{}.holder))
	callbackMethod = int32(unsafe.Offsetof(callback{}.method))
	callbackStub   = int32(unsafe.Offsetof(callback{}.stub))
	callbackSize   = int32(unsafe.Sizeof(callback{}))

	workerNumber   = int32(unsafe.Offsetof(worker{}.number))
	workerRecord   = int32(unsafe.Offsetof(worker{}.record))
	workerPthread  = int32(unsafe.Offsetof(worker{}.pthread))
	workerSequence = int32(unsafe.Offsetof(worker{}.sequence))
	workerRandom   = int32(unsafe.Offsetof(worker{}.random))
	workerThrew    = int32(unsafe.Offsetof(worker{}.threw))
	workerDone     = int32(unsafe.Offsetof(worker{}.done))
	workerDigest   = int32(unsafe.Offsetof(worker{}.digest))
	workerValues   = int32(unsafe.Offsetof(worker{}.values))
	workerBuffers  = int32(unsafe.Offsetof(worker{}.buffers))
	workerObjects  = int32(unsafe.Offsetof(worker{}.objects))
	workerSize     = int32(unsafe.Sizeof(worker{}))

	boardWarmup     = int32(unsafe.Offsetof(board.Header{}.Warmup))
	boardMeasured   = int32(unsafe.Offsetof(board.Header{}.Measured))
	boardClockCost  = int32(unsafe.Offsetof(board.Header{}.ClockCost))
	boardSliceShift = int32(unsafe.Offsetof(board.Header{}.SliceShift))
	boardTimeline   = int32(unsafe.Offsetof(board.Header{}.Timeline))
	boardRecords    = int32(unsafe.Sizeof(board.Header{}))

	phaseStart = int32(unsafe.Offsetof(board.Phase{}.Start))
	phaseEnd   = int32(unsafe.Offsetof(board.Phase{}.End))

	recordWarmup   = int32(unsafe.Offsetof(board.Record{}.Warmup))
	recordMeasured = int32(unsafe.Offsetof(board.Record{}.Measured))
	recordSize     = int32(unsafe.Sizeof(board.Record{}))

	tallyCalls      = int32(unsafe.Offsetof(board.Tally{}.Calls))
	tallyWrong      = int32(unsafe.Offsetof(board.Tally{}.Wrong))
	tallyLost       = int32(unsafe.Offsetof(board.Tally{}.Lost))
	tallyExceptions = int32(unsafe.Offsetof(board.Tally{}.Exceptions))
	tallyAttaches   = int32(unsafe.Offsetof(board.Tally{}.Attaches))
	tallyLastEnd    = int32(unsafe.Offsetof(board.Tally{}.LastEnd))
	tallyLongest    = int32(unsafe.Offsetof(board.Tally{}.Longest))
	tallyHistogram  = int32(unsafe.Offsetof(board.Tally{}.Histogram))
)
