package profiler

import (
	"errors"
	"sync"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/service/javastack"
)

// Java's frames in a Go host's own CPU profile
//
// Go's profiler takes each sample in its handler of SIGPROF: the goroutine's labels, and a list of addresses. For a
// goroutine that has called C, the list starts with any that a traceback function has left in the thread's M.
// When the profile ends, Go asks a symbolizer about each address that is not its own, and one address may stand
// for many frames.
//
// A signal handler cannot walk a Java stack, so ours leaves one made-up address there, a token with a serial number:
//
//	our handler      leaves token 7 in the M, and calls Go's handler
//	Go's handler     records [token 7, the Go frames] with the labels, and clears the token
//	our handler      sees that, and copies the registers and the Java stack to a slot
//	the VM, later    walks the copy, and publishes the frames under 7
//	the symbolizer   is asked about token 7 as the profile ends, waits until it is published, and lists the frames
//
// The interpreter and the runtime are Go code, for which Go would ignore the token. So until Go's handler returns,
// ours makes the goroutine look as if its newest activation had called C. The Go frames above that activation
// go into the slot, and the token stands for them too. Go code with no activation below it, such as the host's
// callback, which has a goroutine of its own, is left as it is.
//
// The handler and the symbolizer are in host_amd64.s. Neither may enter Go.

// deepestForHost is how many frames a token stands for. Go keeps a copy of each for every sample while it writes the profile.
const deepestForHost = 100

// hostSampler publishes the frames of one VM's samples.
type hostSampler struct {
	showHidden bool
	buffer     *sampleBuffer

	mu     sync.Mutex
	reader *reader
	known  map[place]*namedFrame
	frames []*namedFrame // of the sample that is being read
	closed bool
}

type place struct {
	function
	line int32
}

func startHost(config Config) (*hostSampler, error) {
	if config.OwnsProcess {
		return nil, errors.New("only a VM in a Go program has a host that takes profiles")
	}
	if err := prepareHost(); err != nil {
		return nil, err
	}
	buffer, err := openSampleBuffer(config.Key)
	if err != nil {
		return nil, err
	}
	s := &hostSampler{showHidden: config.Options.ShowHiddenFrames, buffer: buffer, known: map[place]*namedFrame{}}
	s.reader = newReader(config.Space, s, "")
	config.Space.Unloading.ListenFirst(func(model.Unloading) { s.collect() })
	buffer.offerToHost()
	return s, nil
}

func (s *hostSampler) close() error {
	s.buffer.withdrawFromHost()
	s.collect()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.buffer.free()
}

func (s *hostSampler) collect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	for i := range s.buffer.filled {
		sample := s.buffer.slot(i)
		s.frames = s.frames[:0]
		s.reader.read(sample)
		if len(s.frames) == 0 { // all were hidden
			pushMark(s, runtimeMark)
		}
		publish(sample.serial, s.frames)
		s.buffer.states[i].Store(vacant)
	}
}

func (s *hostSampler) push(f function, line int32, _ bool) {
	named := s.known[place{f, line}]
	if named == nil {
		named = newNamedFrame(f, line)
		s.known[place{f.clone(), line}] = named
	}
	s.frames = append(s.frames, named)
}

func (s *hostSampler) pushJava(f *javastack.Frame) bool {
	if len(s.frames) >= deepestForHost {
		pushMark(s, truncatedMark)
		return false
	}
	if s.showHidden || !f.Body.Method().Has(model.Hidden) {
		s.push(functionOf(f), f.Line(), f.Inlined)
	}
	return true
}
