package options

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Profiles says what is sampled. A profile with no file is not taken.
type Profiles struct {
	CPU, Allocation Profile
	// Host puts Java's frames in the CPU profiles that a Go host takes of itself.
	Host bool
}

// Profile is one -Xprof.
type Profile struct {
	File     string
	Interval int64 // nanoseconds or bytes, between samples
}

func probeFlags() []flag {
	return append([]flag{
		vmFlag("-Xprof[:<settings>]",
			"write a profile for go tool pprof, with cpu (the default) or alloc, file=<path> and interval=<n> (10ms or 512k), separated by commas",
			(*Options).configureProfile),
	}, crashFlags()...)
}

// configureProfile handles -Xprof, which may be given once for each kind of profile.
func (o *Options) configureProfile(settings string) (err error) {
	const shortest, smallest = 100 * time.Microsecond, 1
	if settings == "host" {
		o.Profiles.Host = true
		return nil
	}
	kind, file, interval := "cpu", "", ""
	for _, setting := range strings.FieldsFunc(settings, func(r rune) bool { return r == ',' }) {
		switch name, value, _ := strings.Cut(setting, "="); {
		case setting == "cpu", setting == "alloc":
			kind = setting
		case setting == "host":
			return errors.New("host takes no other setting")
		case name == "file" && value != "":
			file = value
		case name == "interval" && value != "":
			interval = value
		case name == "file", name == "interval":
			return fmt.Errorf("%s needs a value", name)
		default:
			return unknownWord(setting, []string{"cpu", "alloc", "file", "interval"})
		}
	}
	p := Profile{File: cmp.Or(file, kind+".pb.gz")}
	if kind == "alloc" {
		if p.Interval, err = ParseSize(cmp.Or(interval, "512k")); err != nil || p.Interval < smallest || p.Interval > LargestHeap {
			return errors.New("interval: want a size from 1 to 30g")
		}
		o.Profiles.Allocation = p
	} else {
		period, err := time.ParseDuration(cmp.Or(interval, "10ms"))
		p.Interval = int64(period)
		if err != nil || period < shortest || period > time.Hour {
			return errors.New("interval: want a time from 100us to 1h, such as 5ms")
		}
		o.Profiles.CPU = p
	}
	if o.Profiles.CPU.File == o.Profiles.Allocation.File {
		return errors.New("each profile needs a file of its own")
	}
	return nil
}
