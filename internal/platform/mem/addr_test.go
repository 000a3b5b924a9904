package mem

import "testing"

func TestSizeOfALargeTypeAllocatesNothing(t *testing.T) {
	const large = 8 << 20
	size := 0
	if allocations := testing.AllocsPerRun(3, func() { size = SizeOf[[large]byte]() }); allocations != 0 || size != large {
		t.Errorf("got %d bytes, in %v allocations", size, allocations)
	}
}
