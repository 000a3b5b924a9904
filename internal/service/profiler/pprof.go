package profiler

import (
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of pprof's profile.proto. Its own package would write them, but
// compiles regular expressions as a process starts, whether or not that takes a profile.
const (
	profileSampleType, profileSample, profileMapping, profileLocation, profileFunction, profileText = 1, 2, 3, 4, 5, 6
	profileTime, profileDuration, profilePeriodType, profilePeriod                                  = 9, 10, 11, 12

	typeName, typeUnit                                         = 1, 2
	sampleLocations, sampleValue, sampleLabel                  = 1, 2, 3
	labelKey, labelText                                        = 1, 2
	mappingID, mappingFile                                     = 1, 5
	mappingHasFunctions, mappingHasInlineFrames                = 7, 10 // with files and lines between them
	locationID, locationMapping, locationLine                  = 1, 2, 4
	lineFunction, lineNumber                                   = 1, 2
	functionID, functionName, functionSystemName, functionFile = 1, 2, 3, 4
)

// soleMapping tells pprof that every location has its names already.
const soleMapping = 1

// message is an encoded protocol buffer.
type message []byte

func (m message) number(field protowire.Number, n uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), n)
}

func (m message) bytes(field protowire.Number, content []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), content)
}

// encode returns the profile so far.
func (p *profile) encode() []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	kind := func(i int) message {
		return message{}.number(typeName, p.text(p.kinds[i].name)).number(typeUnit, p.text(p.kinds[i].unit))
	}
	mapping := message{}.number(mappingID, soleMapping).number(mappingFile, p.text("troupe"))
	for field := protowire.Number(mappingHasFunctions); field <= mappingHasInlineFrames; field++ {
		mapping = mapping.number(field, 1)
	}
	encoded := message{}.bytes(profileSampleType, kind(0)).bytes(profileSampleType, kind(1)).bytes(profileMapping, mapping).
		bytes(profilePeriodType, kind(1)).number(profilePeriod, uint64(p.interval)).
		number(profileTime, uint64(p.started.UnixNano())).number(profileDuration, uint64(time.Since(p.started)))
	var sample message
	for key, sums := range p.samples {
		sample = append(sample[:0], key...)
		for _, sum := range sums {
			sample = sample.number(sampleValue, uint64(math.Round(sum)))
		}
		encoded = encoded.bytes(profileSample, sample)
	}
	return slices.Concat(encoded, p.tables)
}
