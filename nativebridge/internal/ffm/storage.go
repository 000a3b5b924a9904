package ffm

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// storage is the JDK's VMStorage: where a value is during a call.
type storage struct {
	class storageClass
	index int32 // of a register or a placeholder, or an offset in the stack's arguments
}

type storageClass int8

const (
	integerRegister storageClass = iota
	vectorRegister
	_ // x87, which no layout of the JDK's linker needs
	stackWord
	placeholder

	// withPrevious is the offset that is added to the heap object before it.
	withPrevious storageClass = -1
)

// The placeholders.
const (
	targetAddress = iota
	returnBuffer
	capturedState
	placeholderCount
)

// bufferSize is the room that a result register takes in a return buffer.
func (s storage) bufferSize() int32 {
	if s.class == vectorRegister {
		return 16
	}
	return 8
}

// signature is how the parameters and the result of a method type meet C's.
type signature struct {
	parameters []layout.Kind
	result     layout.Kind
	arguments  []storage // one for each parameter
	results    []storage
	// buffered results travel in memory, at the address that the returnBuffer parameter holds.
	buffered bool
}

func (l *Linker) readSignature(methodType, arguments, results model.Ref, buffered bool) (signature, error) {
	vm := l.vm
	s := signature{result: vm.Space.Mirrored(vm.Get(methodType, "rtype").Ref()).Kind(), buffered: buffered}
	types := vm.Get(methodType, "ptypes").Ref()
	for i := range types.Len() {
		s.parameters = append(s.parameters, vm.Space.Mirrored(types.Element(i)).Kind())
	}
	s.arguments, s.results = l.readStorages(arguments), l.readStorages(results)
	if len(s.arguments) != len(s.parameters) || !s.isPossible() {
		return s, model.IllegalArgumentException.With("the moves of a foreign call do not fit this platform: %v", s)
	}
	return s, nil
}

func (l *Linker) readStorages(array model.Ref) []storage {
	storages := make([]storage, array.Len())
	for i := range storages {
		storages[i].class = withPrevious
		if s := array.Element(int32(i)); s != model.Null {
			storages[i] = storage{storageClass(l.vm.Get(s, "type").Int()), l.vm.Get(s, "indexOrOffset").Int()}
		}
	}
	return storages
}
