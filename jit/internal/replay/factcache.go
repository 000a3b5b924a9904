package replay

import (
	"crypto/sha256"
	"sync"

	"github.com/troupe-vm/troupe/internal/layout"
)

// FactCache holds the facts from one VM that outlast a compilation. It is safe from any goroutine.
type FactCache struct {
	mu    sync.RWMutex
	facts map[Question]*Fact
	size  int
	begun int // compilations
	// These give the compilation with which each change arrived.
	ready, overridden map[layout.Offset]int

	decoded     map[*Fact]bytecode
	decodedSize int // in encoded bytes
}

// Changes brings FactCache up to date, as a compilation begins.
type Changes struct {
	// Forget says that classes have been unloaded or redefined. Any symbol may now name something else, so the FactCache must be new.
	Forget      bool
	Initialized []layout.Offset // classes
	Overridden  []layout.Offset // methods
}

// NewFactCache returns one that holds nothing.
func NewFactCache() *FactCache {
	return &FactCache{facts: map[Question]*Fact{}, decoded: map[*Fact]bytecode{}, ready: map[layout.Offset]int{}, overridden: map[layout.Offset]int{}}
}

// Size is about how many bytes k holds.
func (k *FactCache) Size() int {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.size
}

func (k *FactCache) find(q Question) *Fact {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.facts[q]
}

func (k *FactCache) bytecodeIn(f *Fact) bytecode {
	const mostDecoded = 4 << 20 // decoding makes it 3 times as large, or 24 at worst
	k.mu.Lock()
	defer k.mu.Unlock()
	v, ok := k.decoded[f]
	if !ok {
		v = read(f, (*coder).bytecode, nil)
		if len(f.Data) > mostDecoded {
			return v
		}
		if k.decodedSize += len(f.Data); k.decodedSize > mostDecoded {
			clear(k.decoded)
			k.decodedSize = len(f.Data)
		}
		k.decoded[f] = v
	}
	return v
}

// JobFacts holds the facts for one compilation. It is for one goroutine at a time.
type JobFacts struct {
	factCache *FactCache
	number    int
	transient map[Question]*Fact
	size      int
	askVM     func(Question) *Fact // nil unless the VM is in this process
}

// Begin starts on another compilation.
func (k *FactCache) Begin(c Changes) *JobFacts {
	const entrySize = 16
	k.mu.Lock()
	defer k.mu.Unlock()
	k.begun++
	for _, class := range c.Initialized {
		k.ready[class] = k.begun
	}
	for _, method := range c.Overridden {
		k.overridden[method] = k.begun
	}
	k.size += entrySize * (len(c.Initialized) + len(c.Overridden))
	return &JobFacts{factCache: k, number: k.begun, transient: map[Question]*Fact{}}
}

// Learn stores a fact. It keeps only the first job: the one that an entry lists must be the one that was compiled.
func (d *JobFacts) Learn(f *Fact) {
	const overhead, symbolSize = 200, 8
	if f.Topic == aboutJob && d.transient[f.Question] != nil {
		return
	}
	size := overhead + len(f.Text) + len(f.Data) + len(f.Hints) + symbolSize*len(f.Symbols)
	if !f.Lasting {
		d.transient[f.Question], d.size = f, d.size+size
		return
	}
	k := d.factCache
	k.mu.Lock()
	defer k.mu.Unlock()
	k.facts[f.Question], k.size = f, k.size+size
}

// Size is about how many bytes d holds, beside its FactCache.
func (d *JobFacts) Size() int { return d.size }

// hasChanged ignores the changes that came with later compilations, which might contradict d's own facts.
func (d *JobFacts) hasChanged(changes map[layout.Offset]int, of layout.Offset) bool {
	d.factCache.mu.RLock()
	defer d.factCache.mu.RUnlock()
	with, sent := changes[of]
	return sent && with <= d.number
}

func (d *JobFacts) initialized(class layout.Offset, reported bool) bool {
	return reported || d.hasChanged(d.factCache.ready, class)
}

func (d *JobFacts) notOverridden(method layout.Offset, reported bool) bool {
	return reported && !d.hasChanged(d.factCache.overridden, method)
}

// Key is equal for jobs whose entries may suit one another.
type Key [sha256.Size]byte

// Job returns what the compilation is for.
func (d *JobFacts) Job() (job Job, key Key, err error) {
	defer recoverMalformed(&err)
	f := d.transient[Question{Topic: aboutJob}]
	require(f != nil)
	job = read(f, (*coder).job, d).Job
	require(job.Body.ID != 0)
	return job, sha256.Sum256(f.Data), nil
}
