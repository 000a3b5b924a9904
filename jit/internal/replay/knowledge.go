package replay

import (
	"crypto/sha256"
	"sync"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Knowledge is what one VM has told a compiler that holds beyond a compilation. It is safe from any goroutine.
type Knowledge struct {
	mu    sync.RWMutex
	facts map[Question]*Fact
	size  int
	begun int // compilations
	// These give the compilation with which each change was told.
	ready, overridden map[layout.Offset]int

	decoded     map[*Fact]bytecode
	decodedSize int // as it was told
}

// Changes brings Knowledge up to date, as a compilation begins.
type Changes struct {
	// Forget says that classes have been unloaded or redefined. Any symbol may now name something else, so the Knowledge must be new.
	Forget      bool
	Initialized []layout.Offset // classes
	Overridden  []layout.Offset // methods
}

// NewKnowledge returns one that holds nothing.
func NewKnowledge() *Knowledge {
	return &Knowledge{facts: map[Question]*Fact{}, decoded: map[*Fact]bytecode{}, ready: map[layout.Offset]int{}, overridden: map[layout.Offset]int{}}
}

// Size is about how many bytes k holds.
func (k *Knowledge) Size() int {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.size
}

func (k *Knowledge) find(q Question) *Fact {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.facts[q]
}

func (k *Knowledge) bytecodeIn(f *Fact) bytecode {
	const mostDecoded = 4 << 20 // decoding makes it 3 times as large, or 24 at worst
	k.mu.Lock()
	defer k.mu.Unlock()
	v, ok := k.decoded[f]
	if !ok {
		if v = read(f, (*coder).bytecode, nil); len(f.Data) > mostDecoded {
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

// Dossier is what has been told for one compilation. It is for one goroutine at a time.
type Dossier struct {
	knowledge *Knowledge
	number    int
	passing   map[Question]*Fact
	size      int
	consult   func(Question) *Fact // nil unless the VM is at hand
}

// Begin starts on another compilation.
func (k *Knowledge) Begin(c Changes) *Dossier {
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
	return &Dossier{knowledge: k, number: k.begun, passing: map[Question]*Fact{}}
}

// Learn takes in a fact. The job is told once: the one that an entry lists must be the one that was compiled.
func (d *Dossier) Learn(f *Fact) {
	const overhead, symbolSize = 200, 8
	if f.Topic == aboutJob && d.passing[f.Question] != nil {
		return
	}
	size := overhead + len(f.Text) + len(f.Data) + len(f.Hints) + symbolSize*len(f.Symbols)
	if !f.Lasting {
		d.passing[f.Question], d.size = f, d.size+size
		return
	}
	k := d.knowledge
	k.mu.Lock()
	defer k.mu.Unlock()
	k.facts[f.Question], k.size = f, k.size+size
}

// Size is about how many bytes d holds, beside its Knowledge.
func (d *Dossier) Size() int { return d.size }

// hasHeard leaves out what has come with later compilations, which might contradict d's own facts.
func (d *Dossier) hasHeard(changes map[layout.Offset]int, of layout.Offset) bool {
	d.knowledge.mu.RLock()
	defer d.knowledge.mu.RUnlock()
	with, told := changes[of]
	return told && with <= d.number
}

func (d *Dossier) initialized(class layout.Offset, said bool) bool {
	return said || d.hasHeard(d.knowledge.ready, class)
}

func (d *Dossier) sole(method layout.Offset, said bool) bool {
	return said && !d.hasHeard(d.knowledge.overridden, method)
}

// Key is equal for jobs whose entries may suit one another.
type Key [sha256.Size]byte

// Job returns what the compilation is for.
func (d *Dossier) Job() (job Job, key Key, err error) {
	defer recoverMalformed(&err)
	f := d.passing[Question{Topic: aboutJob}]
	require(f != nil)
	job = read(f, (*coder).job, d).Job
	require(job.Body.ID != 0)
	return job, sha256.Sum256(f.Data), nil
}
