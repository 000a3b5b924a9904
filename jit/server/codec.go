package server

import (
	"fmt"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
)

// mostFacts is for one message. An empty fact is two bytes there, and hundreds once it is decoded.
const mostFacts = 1 << 17

// codec counts a message's facts before it decodes them.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(proto.Name)} }

func (c codec) Unmarshal(pieces mem.BufferSlice, message any) error {
	data := pieces.MaterializeToBuffer(mem.DefaultBufferPool())
	defer data.Free()
	// Facts are fields of a field.
	if countFields(data.ReadOnlyData(), 2) > mostFacts {
		return fmt.Errorf("a message has more than %d facts", mostFacts)
	}
	return c.CodecV2.Unmarshal(mem.BufferSlice{data}, message)
}

// countFields leaves it to the decoder to refuse what is malformed.
func countFields(data []byte, levels int) (count int) {
	for ; len(data) > 0; count++ {
		_, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			break
		}
		if kind == protowire.BytesType && levels > 1 {
			_, _, tagSize := protowire.ConsumeTag(data)
			inner, _ := protowire.ConsumeBytes(data[tagSize:])
			count += countFields(inner, levels-1)
		}
		data = data[size:]
	}
	return count
}
