package jit

import (
	"encoding/binary"
	"errors"

	"github.com/troupe-vm/troupe/internal/mem"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/jit/frontend"
)

var errOutdated = errors.New("an assumption no longer holds")

// install makes code the way to run body. Earlier code stays, for the frames that are in it.
func (c *Compiler) install(body *model.Body, code *frontend.Code) (*model.Compiled, error) {
	for _, a := range code.Assumptions {
		if !c.vm.holds(a) {
			return nil, errOutdated
		}
	}
	region, err := c.place(code)
	if err != nil {
		return nil, err
	}
	compiled := &model.Compiled{Body: body, Code: region, Returns: codePoints(code.Returns), Loops: codePoints(code.Loops)}
	c.vm.space.Code.Add(compiled)
	body.Compiled.Store(compiled)
	body.Method.Record.Entry.Store(uint64(region.Start))
	body.Method.Record.Interpreted.Store(0)
	return compiled, nil
}

// place copies code into the cache and relocates it.
func (c *Compiler) place(code *frontend.Code) (mem.Region, error) {
	start, bytes, err := c.cache.Reserve(len(code.Bytes))
	if err != nil {
		return mem.Region{}, err
	}
	copy(bytes, code.Bytes)
	for _, r := range code.Relocations {
		if r.Kind == frontend.StubDistance {
			aim(bytes, r.At, start, c.stubs.shared[r.Symbol])
		} else { // this VM's own answers name each record by its value
			binary.LittleEndian.PutUint32(bytes[r.At:], binary.LittleEndian.Uint32(bytes[r.At:])+r.Symbol)
		}
	}
	return mem.Region{Start: start, Size: len(bytes)}, nil
}

func codePoints(points []frontend.Point) []model.CodePoint {
	converted := make([]model.CodePoint, len(points))
	for i, p := range points {
		converted[i] = model.CodePoint(p)
	}
	return converted
}
