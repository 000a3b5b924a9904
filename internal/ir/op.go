package ir

// Op is what an instruction does.
type Op uint8

// The operations.
const (
	// Control. Every body starts with Enter, and every cycle passes a Loop.

	Enter Op = iota // check that C bytes of frame fit, and poll
	Loop            // poll; compiled code can be entered here
	Goto
	Switch // on A, by Program.Switches[C]
	Return // A; Aux is its kind
	ReturnRef
	ReturnVoid
	Throw

	// Branches to C that compare the ints A and B.

	IfEq
	IfNe
	IfLt
	IfGe
	IfGt
	IfLe

	// The same, where B is the int itself.

	IfEqImm
	IfNeImm
	IfLtImm
	IfGeImm
	IfGtImm
	IfLeImm

	// Branches on references.

	IfSame
	IfNotSame
	IfNull
	IfNotNull

	// Moves.

	Move         // A = B, whatever it holds
	Const        // A = Bits, of Kind
	LoadConstant // A = the constant at Pool, of Kind, once resolved
	LoadMirror   // A = the Class object of the method's own class

	// A = B op C, as the bytecode of the same name.

	IAdd
	ISub
	IMul
	IDiv
	IRem
	IAnd
	IOr
	IXor
	IShl
	IShr
	IUshr
	LAdd
	LSub
	LMul
	LDiv
	LRem
	LAnd
	LOr
	LXor
	LShl
	LShr
	LUshr
	FAdd
	FSub
	FMul
	FDiv
	FRem
	DAdd
	DSub
	DMul
	DDiv
	DRem
	LCmp
	FCmpL
	FCmpG
	DCmpL
	DCmpG

	// A = B op C, where C is the operand itself, sign-extended. A divisor is positive.

	IAddImm
	IMulImm
	IDivImm
	IRemImm
	IAndImm
	IOrImm
	IXorImm
	IShlImm
	IShrImm
	IUshrImm
	LAddImm
	LMulImm
	LDivImm
	LRemImm
	LAndImm
	LShlImm
	LShrImm
	LUshrImm

	// A = op B, as the bytecode of the same name.

	INeg
	LNeg
	FNeg
	DNeg
	I2L
	I2F
	I2D
	L2I
	L2F
	L2D
	F2I
	F2L
	F2D
	D2I
	D2L
	D2F
	I2B
	I2C
	I2S

	// A = B[C], of Kind.

	LoadByte // also booleans
	LoadChar
	LoadShort
	LoadWord // ints, floats and references
	LoadWide // longs and doubles

	// B[C] = A, of Kind.

	StoreByte  // a boolean array keeps only the low bit
	StoreShort // also chars
	StoreWord
	StoreWide
	StoreRef

	// Objects. Pool names the field or class; a field has Kind.

	ArrayLength
	GetField // A = B.field
	PutField // B.field = A
	GetStatic
	PutStatic
	New
	NewArray      // B elements of Kind, or of the class at Pool
	NewMultiArray // Aux lengths, from slot B downward
	CheckCast
	InstanceOf
	MonitorEnter
	MonitorExit
	NoteLock     // add A to the list of held locks in B; see locks.go
	ForgetLock   // take A off that list, or throw
	CheckLocks   // throw unless the list in B has C entries; if Aux, unlock them all first
	LoadAppendix // link the InvokeLinked that follows, and load its last argument
	CallNative   // run the native method on this frame's arguments

	// Calls. B is the callee's frame pointer, with Aux argument slots above it.
	// The result, even a void one, is stored in A.

	InvokeStatic
	InvokeSpecial
	InvokeVirtual
	InvokeInterface
	InvokeLinked // the adapter of an invokedynamic, MethodHandle.invoke or VarHandle access
	InvokeBasic  // receiver.form.vmentry

	// Calls of what a MemberName names. It lies in slot B, after the Aux argument slots.

	LinkToStatic
	LinkToSpecial
	LinkToVirtual // also linkToInterface

	// A = the result of a C function.

	LinkToNative // the NativeEntryPoint lies in slot B, after the Aux argument slots

	// Quick forms. The interpreter rewrites an instruction to one
	// of these once it is resolved; a Program never holds them.

	LoadRoot // C is the Offset of a reference
	GetWord  // C is the field's offset
	GetWide
	GetSmall
	PutWord
	PutWide
	PutRef
	PutSmall
	PutVolatile
	GetStaticWord // B is the Offset of the Class
	GetStaticWide
	GetStaticSmall
	PutStaticPlain
	PutStaticVolatile
	NewQuick // B is the size, C the Offset of the Class
	NewArrayQuick
	CheckCastQuick
	InstanceOfQuick
	SwitchDense  // C is the Offset of B+2 words: lowest key, targets, default
	SwitchSparse // C is the Offset of 2B+1 words: keys, targets, default
	CallStatic   // C is the Offset of the Method
	CallDirect
	CallInterface
	CallChecked // C is the Offset of two more: an interface that the receiver must have, and the Method
	CallVirtual // C is Method.TableAt
	Sqrt        // a call of Math.sqrt, whose Java body takes a hundred times as long

	// Trap replaces an operation for the interpreter, while a debugger wants to stop there.
	Trap
)

// forms gives each operation's name, and the Role of A, B and C.
var forms = [...]struct{ name, roles string }{
	Enter: {"Enter", "--i"}, Loop: {"Loop", "---"}, Goto: {"Goto", "--t"}, Switch: {"Switch", "v-i"},
	Return: {"Return", "v--"}, ReturnRef: {"ReturnRef", "r--"}, ReturnVoid: {"ReturnVoid", "---"}, Throw: {"Throw", "r--"},
	IfEq: {"IfEq", "vvt"}, IfNe: {"IfNe", "vvt"}, IfLt: {"IfLt", "vvt"}, IfGe: {"IfGe", "vvt"},
	IfGt: {"IfGt", "vvt"}, IfLe: {"IfLe", "vvt"},
	IfEqImm: {"IfEqImm", "vit"}, IfNeImm: {"IfNeImm", "vit"}, IfLtImm: {"IfLtImm", "vit"}, IfGeImm: {"IfGeImm", "vit"},
	IfGtImm: {"IfGtImm", "vit"}, IfLeImm: {"IfLeImm", "vit"},
	IfSame: {"IfSame", "rrt"}, IfNotSame: {"IfNotSame", "rrt"}, IfNull: {"IfNull", "r-t"}, IfNotNull: {"IfNotNull", "r-t"},
	Move: {"Move", "dv-"}, Const: {"Const", "dii"}, LoadConstant: {"LoadConstant", "d--"}, LoadMirror: {"LoadMirror", "d--"},
	IAdd: {"IAdd", "dvv"}, ISub: {"ISub", "dvv"}, IMul: {"IMul", "dvv"}, IDiv: {"IDiv", "dvv"},
	IRem: {"IRem", "dvv"}, IAnd: {"IAnd", "dvv"}, IOr: {"IOr", "dvv"}, IXor: {"IXor", "dvv"},
	IShl: {"IShl", "dvv"}, IShr: {"IShr", "dvv"}, IUshr: {"IUshr", "dvv"}, LAdd: {"LAdd", "dvv"},
	LSub: {"LSub", "dvv"}, LMul: {"LMul", "dvv"}, LDiv: {"LDiv", "dvv"}, LRem: {"LRem", "dvv"},
	LAnd: {"LAnd", "dvv"}, LOr: {"LOr", "dvv"}, LXor: {"LXor", "dvv"}, LShl: {"LShl", "dvv"},
	LShr: {"LShr", "dvv"}, LUshr: {"LUshr", "dvv"}, FAdd: {"FAdd", "dvv"}, FSub: {"FSub", "dvv"},
	FMul: {"FMul", "dvv"}, FDiv: {"FDiv", "dvv"}, FRem: {"FRem", "dvv"}, DAdd: {"DAdd", "dvv"},
	DSub: {"DSub", "dvv"}, DMul: {"DMul", "dvv"}, DDiv: {"DDiv", "dvv"}, DRem: {"DRem", "dvv"},
	LCmp: {"LCmp", "dvv"}, FCmpL: {"FCmpL", "dvv"}, FCmpG: {"FCmpG", "dvv"}, DCmpL: {"DCmpL", "dvv"},
	DCmpG:   {"DCmpG", "dvv"},
	IAddImm: {"IAddImm", "dvi"}, IMulImm: {"IMulImm", "dvi"}, IDivImm: {"IDivImm", "dvi"}, IRemImm: {"IRemImm", "dvi"},
	IAndImm: {"IAndImm", "dvi"}, IOrImm: {"IOrImm", "dvi"}, IXorImm: {"IXorImm", "dvi"}, IShlImm: {"IShlImm", "dvi"},
	IShrImm: {"IShrImm", "dvi"}, IUshrImm: {"IUshrImm", "dvi"}, LAddImm: {"LAddImm", "dvi"}, LMulImm: {"LMulImm", "dvi"},
	LDivImm: {"LDivImm", "dvi"}, LRemImm: {"LRemImm", "dvi"}, LAndImm: {"LAndImm", "dvi"}, LShlImm: {"LShlImm", "dvi"},
	LShrImm: {"LShrImm", "dvi"}, LUshrImm: {"LUshrImm", "dvi"},
	INeg: {"INeg", "dv-"}, LNeg: {"LNeg", "dv-"}, FNeg: {"FNeg", "dv-"}, DNeg: {"DNeg", "dv-"},
	I2L: {"I2L", "dv-"}, I2F: {"I2F", "dv-"}, I2D: {"I2D", "dv-"}, L2I: {"L2I", "dv-"},
	L2F: {"L2F", "dv-"}, L2D: {"L2D", "dv-"}, F2I: {"F2I", "dv-"}, F2L: {"F2L", "dv-"},
	F2D: {"F2D", "dv-"}, D2I: {"D2I", "dv-"}, D2L: {"D2L", "dv-"}, D2F: {"D2F", "dv-"},
	I2B: {"I2B", "dv-"}, I2C: {"I2C", "dv-"}, I2S: {"I2S", "dv-"},
	LoadByte: {"LoadByte", "drv"}, LoadChar: {"LoadChar", "drv"}, LoadShort: {"LoadShort", "drv"}, LoadWord: {"LoadWord", "drv"},
	LoadWide:  {"LoadWide", "drv"},
	StoreByte: {"StoreByte", "vrv"}, StoreShort: {"StoreShort", "vrv"}, StoreWord: {"StoreWord", "vrv"}, StoreWide: {"StoreWide", "vrv"},
	StoreRef:    {"StoreRef", "rrv"},
	ArrayLength: {"ArrayLength", "dr-"}, GetField: {"GetField", "dr-"}, PutField: {"PutField", "vr-"}, GetStatic: {"GetStatic", "d--"},
	PutStatic: {"PutStatic", "v--"}, New: {"New", "d--"}, NewArray: {"NewArray", "dv-"}, NewMultiArray: {"NewMultiArray", "di-"},
	CheckCast: {"CheckCast", "-r-"}, InstanceOf: {"InstanceOf", "dr-"}, MonitorEnter: {"MonitorEnter", "r--"}, MonitorExit: {"MonitorExit", "r--"},
	NoteLock: {"NoteLock", "rr-"}, ForgetLock: {"ForgetLock", "rr-"}, CheckLocks: {"CheckLocks", "-ri"},
	LoadAppendix: {"LoadAppendix", "d--"}, CallNative: {"CallNative", "d--"},
	InvokeStatic: {"InvokeStatic", "di-"}, InvokeSpecial: {"InvokeSpecial", "di-"}, InvokeVirtual: {"InvokeVirtual", "di-"}, InvokeInterface: {"InvokeInterface", "di-"},
	InvokeLinked: {"InvokeLinked", "di-"}, InvokeBasic: {"InvokeBasic", "di-"},
	LinkToStatic: {"LinkToStatic", "di-"}, LinkToSpecial: {"LinkToSpecial", "di-"}, LinkToVirtual: {"LinkToVirtual", "di-"},
	LinkToNative: {"LinkToNative", "di-"},
	LoadRoot:     {"LoadRoot", "d-i"}, GetWord: {"GetWord", "dri"}, GetWide: {"GetWide", "dri"}, GetSmall: {"GetSmall", "dri"},
	PutWord: {"PutWord", "vri"}, PutWide: {"PutWide", "vri"}, PutRef: {"PutRef", "rri"}, PutSmall: {"PutSmall", "vri"},
	PutVolatile: {"PutVolatile", "vri"}, GetStaticWord: {"GetStaticWord", "dii"}, GetStaticWide: {"GetStaticWide", "dii"}, GetStaticSmall: {"GetStaticSmall", "dii"},
	PutStaticPlain: {"PutStaticPlain", "vii"}, PutStaticVolatile: {"PutStaticVolatile", "vii"}, NewQuick: {"NewQuick", "dii"}, NewArrayQuick: {"NewArrayQuick", "dvi"},
	CheckCastQuick: {"CheckCastQuick", "-ri"}, InstanceOfQuick: {"InstanceOfQuick", "dri"}, SwitchDense: {"SwitchDense", "vii"}, SwitchSparse: {"SwitchSparse", "vii"},
	CallStatic: {"CallStatic", "dii"}, CallDirect: {"CallDirect", "dii"}, CallInterface: {"CallInterface", "dii"}, CallVirtual: {"CallVirtual", "dii"},
	CallChecked: {"CallChecked", "dii"}, Sqrt: {"Sqrt", "di-"}, Trap: {"Trap", "---"},
}
