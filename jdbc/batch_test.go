package jdbc

import (
	"database/sql/driver"
	"reflect"
	"sync/atomic"
	"testing"
)

func TestDecodingAheadKeepsEveryRow(t *testing.T) {
	var encoded []byte
	var want []driver.Value
	for i := range byte(3) {
		encoded = append(encoded, byte(tagRow), byte(tagString), 0, 0, 0, 1, 'a'+i, byte(tagNull))
		want = append(want, string(rune('a'+i)), nil)
	}
	columns := make([]column, 2)
	for _, c := range []struct {
		room, decoded int
		wanted        bool
	}{{0, 0, false}, {3, 2, false}, {6, 6, false}, {9, 6, false}, {9, 0, true}} {
		var wanted atomic.Bool
		wanted.Store(c.wanted)
		b := batch{encoded: encoded}
		b.decodeAhead(columns, make([]driver.Value, c.room), &wanted)
		decoded, row := len(b.decoded), make([]driver.Value, len(columns))
		var got []driver.Value
		for b.hasRows() {
			b.next(new(decoder), columns, row)
			got = append(got, row...)
		}
		if decoded != c.decoded || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: %d values are decoded ahead, and the rows are %v", c, decoded, got)
		}
	}
}
