package jimage

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
)

// A compressed resource starts with a header: this magic number, the compressed
// and plain sizes, and the string that names the method. Methods can be stacked.
const (
	compressedMagic      = 0xcafefafa
	compressedHeaderSize = 29
	maxLayers            = 4
)

func (im *Image) decompress(data []byte, size uint64) ([]byte, error) {
	for range maxLayers {
		if len(data) < compressedHeaderSize || order.Uint32(data) != compressedMagic {
			break
		}
		var err error
		switch method := im.text(uint64(order.Uint32(data[20:]))); method {
		case "zip":
			data, err = inflate(data[compressedHeaderSize:], order.Uint64(data[12:]))
		case "compact-cp":
			data, err = im.expandStrings(data[compressedHeaderSize:], order.Uint64(data[12:]))
		default:
			return nil, fmt.Errorf("unsupported compression %q", method)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	if uint64(len(data)) != size {
		return nil, fmt.Errorf("%w: decompressed %d bytes, expected %d", errDamaged, len(data), size)
	}
	return data, nil
}

func inflate(data []byte, size uint64) ([]byte, error) {
	const deflateBestRatio = 1032
	if size > deflateBestRatio*uint64(len(data)) {
		return nil, fmt.Errorf("%d bytes cannot inflate to %d", len(data), size)
	}
	r, err := zlib.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	// Reading on to the end of the stream is what checks its checksum.
	plain := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = plain.ReadFrom(io.LimitReader(r, int64(size)+1))
	return plain.Bytes(), err
}
