package framemap

import "testing"

func TestPCMap(t *testing.T) {
	var o PCMap
	o.Add(10, 1, 0)
	o.Add(0, 1, 5) // the first made no code
	o.Add(300, 2, 1000)
	o.Add(4, Frameless, NoIndex)
	for offset, want := range map[int32][2]int32{9: {Frameless, NoIndex}, 10: {1, 5}, 309: {1, 5}, 310: {2, 1000}, 314: {Frameless, NoIndex}} {
		if body, index := o.At(offset); [2]int32{body, index} != want {
			t.Errorf("offset %d is instruction %d of body %d, want %v", offset, index, body, want)
		}
	}
}

func TestSizes(t *testing.T) {
	var s Sizes
	for _, size := range []int{2, 255, 0, 600} {
		s.Add(size)
	}
	code := s.AppendTo(make([]byte, 900))
	for offset, want := range map[int32][2]int32{1: {NoIndex, 0}, 2: {0, 2}, 256: {0, 2}, 257: {2, 257}, 856: {2, 257}, 857: {NoIndex, 857}} {
		if index, start := InstructionAt(code, 3, offset); [2]int32{index, start} != want {
			t.Errorf("offset %d is in instruction %d from %d, want %v", offset, index, start, want)
		}
	}
	if length := WithoutSizes(code, 3); length != 900 {
		t.Errorf("the code has %d bytes, want 900", length)
	}
}
