package jcmd

import (
	"strconv"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

func (s *session) printStringTable(a arguments) error {
	s.t.StopTheWorld(func() {
		table := s.Heap.Interned()
		if a.on("-verbose") {
			s.printf("VERSION: 1.1\n")
			for _, interned := range table.Strings {
				text := s.Heap.Text(interned)
				quoted := strconv.QuoteToGraphic(mutf8.ToGo(text))
				s.printf("%d: %s\n", len(text), quoted[1:len(quoted)-1])
			}
			return
		}
		count, literals := len(table.Strings), 0
		for _, interned := range table.Strings {
			literals += interned.Size()
			if value := interned.Ref(s.Space.Known.StringValue); value != model.Null {
				literals += value.Size()
			}
		}
		slots, handles := table.Slots*table.SlotBytes, count*model.HandleSize
		s.printf("StringTable statistics:\n")
		s.printf("Number of buckets       : %9d = %9d bytes, each %d\n", table.Slots, slots, table.SlotBytes)
		s.printf("Number of entries       : %9d = %9d bytes, each %d\n", count, handles, model.HandleSize)
		s.printf("Number of literals      : %9d = %9d bytes, avg %7.3f\n", count, literals, float64(literals)/float64(max(count, 1)))
		s.printf("Total footprint         : %9s = %9d bytes\n", "", slots+handles+literals)
		s.printf("Average bucket size     : %9.3f\n", float64(count)/float64(table.Slots))
		s.printf("Longest probe           : %9d\n", table.LongestProbe)
	})
	return nil
}
