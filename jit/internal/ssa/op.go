package ssa

import "github.com/troupe-vm/troupe/jit/internal/backend"

// op is what a value computes or does. If the value has a width, it does so to each lane of vectors.
// An operation that has a machine form in the table below is as package backend describes that.
type op uint8

const (
	// Constants belong to no block.

	opConst   op = iota // aux is the bits; a reference is null
	opObject            // a known object
	opClass             // aux is the Offset of a class's metadata
	opMethod            // aux is the Offset of a method's metadata
	opVirtual           // an allocation that escape analysis has removed; only frame states refer to it

	// These are pure: they depend on their arguments alone.

	opAdd
	opMul
	opAnd
	opOr
	opXor
	opMin
	opMax
	opMulHigh
	opUnsignedMulHigh
	opSub
	opDiv
	opRem
	opShl
	opShr
	opUshr
	opRol
	opNeg
	opAbs
	opSqrt
	opFMA
	opRound
	opConvert
	opNarrow // to the access kind
	opBits
	opCompare
	opSelect
	opBitCount
	opLeadingZeros
	opTrailingZeros
	opReverseBytes
	opBroadcast
	opLaneTest
	opBlend
	opMaskBits
	opShiftDown
	opFirstLane
	opPermute
	opCompress
	opLaneNumber // its argument means nothing
	opIsSubtype

	// These read immutable memory, but must not move ahead of the null and type checks of argument 0.

	opClassOf
	opLength
	opUnbox         // the vector in an object of the Vector API, whose array of the kind from is at aux
	opMetadata      // the word at aux in a class's metadata
	opFindInterface // the entry at aux in class 0's table for interface 1, or 0
	opSelectMethod
	opMismatch

	// These read memory. The address is object 0 plus aux, and for an element
	// also index 1 scaled, and for a raw access also the long 1, with object 0 maybe null.

	opLoad
	opLoadElement
	opLoadRaw // of a vector, it may have a mask next, as may a raw store
	opGather  // the elements of array 0 at the indexes in the vector 1
	opContext // the word at aux in the thread's context
	opParam   // aux is its slot
	opPhi
	opRaise    // the exception of class 0 that a failed check throws, about the other arguments
	opBox      // of class 0, with 1 at aux, unless the array 2 has one. A vector goes in a new array of class 2
	opNew      // of class 0
	opNewArray // of class 0, with the lengths that follow

	// These have effects. The value to store is the last argument.

	opStore
	opStoreElement
	opStoreRaw
	opExchange // a raw access: compare with 2 and exchange with 3; aux is 1 to yield whether it did
	opFetchAndAdd
	opSwap
	opPending    // the exception that the call before it has thrown, or null
	opSetContext // the word at aux
	opCopy       // from array 0 at index 1 to array 2 at index 3, of 4 elements of the access kind
	opFence
	opSpinHint
	opGuard // deoptimize unless test(0, 1)
	opPoll
	opLock
	opUnlock
	opFillTrace // of an exception
	opCall      // of method 0; aux is the argument slots
	opDowncall  // the same, of the C stub at address 0
	opKeepAlive // keeps its argument reachable up to here; if aux is mustExist, an object is really allocated
	opPublish   // its argument has been constructed, so other threads must see its final fields
	opLoopEntry // holds the frame state before a loop, for hoisted guards; aux counts their traps
	opSideEntry // holds the frame state on a branch's rarer side, for allocations that are moved there

	// These end a block.

	opGoto
	opIf // test(0, 1) ? successor 0 : successor 1
	opSwitch
	opReturn
	opThrow // aux is 1 if no handler in this frame catches it
	opExit

	opCount
)

// ops names each operation, and gives the instruction that it lowers to, if lowering has nothing more to do than that.
var ops = [opCount]struct {
	name    string
	machine backend.Op
}{
	opConst: {name: "const"}, opObject: {name: "object"}, opClass: {name: "class"}, opMethod: {name: "method"}, opVirtual: {name: "virtual"},

	opAdd: {"add", backend.Add}, opMul: {"mul", backend.Mul}, opAnd: {"and", backend.And}, opOr: {"or", backend.Or}, opXor: {"xor", backend.Xor},
	opMin: {"min", backend.Min}, opMax: {"max", backend.Max}, opMulHigh: {"mulhigh", backend.MulHigh}, opUnsignedMulHigh: {"umulhigh", backend.UnsignedMulHigh},
	opSub: {"sub", backend.Sub}, opDiv: {"div", backend.Div}, opRem: {"rem", backend.Rem},
	opShl: {"shl", backend.Shl}, opShr: {"shr", backend.Shr}, opUshr: {"ushr", backend.Ushr}, opRol: {"rol", backend.Rol},
	opNeg: {"neg", backend.Neg}, opAbs: {"abs", backend.Abs}, opSqrt: {"sqrt", backend.Sqrt}, opFMA: {"fma", backend.FMA}, opRound: {"round", backend.Round},
	opConvert: {"convert", backend.Convert}, opNarrow: {"narrow", backend.Narrow}, opBits: {"bits", backend.Bits},
	opCompare: {"compare", backend.Compare}, opSelect: {"select", backend.Select}, opBitCount: {"bitcount", backend.BitCount},
	opLeadingZeros: {"leadingzeros", backend.LeadingZeros}, opTrailingZeros: {"trailingzeros", backend.TrailingZeros},
	opReverseBytes: {"reversebytes", backend.ReverseBytes},

	opBroadcast: {"broadcast", backend.Broadcast}, opLaneTest: {"lanetest", backend.LaneTest}, opBlend: {"blend", backend.Blend},
	opMaskBits: {"maskbits", backend.MaskBits}, opShiftDown: {"shiftdown", backend.ShiftDown}, opFirstLane: {"firstlane", backend.FirstLane},
	opPermute: {"permute", backend.Permute}, opCompress: {"compress", backend.Compress}, opLaneNumber: {"lanenumber", backend.LaneNumber},

	opIsSubtype: {"issubtype", backend.IsSubtype}, opClassOf: {name: "classof"}, opLength: {name: "length"}, opUnbox: {name: "unbox"},
	opMetadata: {name: "metadata"}, opFindInterface: {"findinterface", backend.FindInterface},
	opSelectMethod: {"selectmethod", backend.SelectMethod}, opMismatch: {"mismatch", backend.Mismatch},

	opLoad: {"load", backend.Load}, opLoadElement: {"loadelement", backend.Load}, opLoadRaw: {"loadraw", backend.Load},
	opGather: {"gather", backend.Gather}, opContext: {name: "context"}, opParam: {name: "param"}, opPhi: {name: "phi"}, opRaise: {"raise", backend.Serve},
	opBox: {name: "box"}, opNew: {"new", backend.Allocate}, opNewArray: {"newarray", backend.Allocate},

	opStore: {"store", backend.Store}, opStoreElement: {"storeelement", backend.Store}, opStoreRaw: {"storeraw", backend.Store},
	opExchange: {"exchange", backend.CompareAndSwap}, opFetchAndAdd: {"fetchadd", backend.FetchAndAdd}, opSwap: {"swap", backend.Swap},
	opPending: {name: "pending"}, opSetContext: {name: "setcontext"}, opCopy: {"copy", backend.Copy}, opFence: {"fence", backend.Fence}, opSpinHint: {"spinhint", backend.SpinHint},
	opGuard: {"guard", backend.Guard}, opPoll: {"poll", backend.Poll}, opLock: {"lock", backend.Lock}, opUnlock: {"unlock", backend.Unlock},
	opFillTrace: {"filltrace", backend.Serve}, opCall: {"call", backend.CallRegisters}, opDowncall: {"downcall", backend.Downcall}, opKeepAlive: {"keepalive", backend.KeepAlive},
	opPublish: {name: "publish"}, opLoopEntry: {name: "loopentry"}, opSideEntry: {name: "sideentry"},

	opGoto: {"goto", backend.Jump}, opIf: {"if", backend.Branch}, opSwitch: {"switch", backend.Switch}, opReturn: {"return", backend.Return},
	opThrow: {"throw", backend.Throw}, opExit: {"exit", backend.Exit},
}

func (o op) name() string        { return ops[o].name }
func (o op) isConstant() bool    { return o <= opVirtual }
func (o op) isPure() bool        { return o <= opMetadata }
func (o op) isCommutative() bool { return o >= opAdd && o <= opUnsignedMulHigh }
func (o op) isAtomic() bool      { return o >= opExchange && o <= opSwap }
func (o op) allocates() bool     { return o >= opBox && o <= opNewArray }
func (o op) calls() bool         { return o == opCall || o == opDowncall }
func (o op) isRemovable() bool   { return o <= opNewArray }

// isMarker reports whether o only holds a frame state for a pass.
func (o op) isMarker() bool { return o == opLoopEntry || o == opSideEntry }
