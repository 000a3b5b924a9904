package replay

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/scratch"
)

// A record is an entry in the AOT cache, with the profiles that the code was made from. A run that
// starts with optimized code gathers no profiles, so without the saved ones the methods that it has
// inlined would look cold to the next compilation.

// Recorder is an Attempt that runs in the VM, and so asks it for what it lacks. The
// zero value is ready for Start, and it uses the memory of one compilation for the next.
type Recorder struct {
	Attempt
	facts    map[Question]*Fact
	factSlab scratch.Slab[Fact]
	symbols  scratch.Slab[Symbol]
	bytes    scratch.Slab[byte]
	profiles scratch.Slab[layout.Counters]
	answer   coder
}

// Start begins a compilation. It holds VM access only by way of answering.
func (r *Recorder) Start(s Source, answering func(ask func())) {
	r.factSlab.Reset()
	r.symbols.Reset()
	r.bytes.Reset()
	r.profiles.Reset()
	d := NewFactCache().Begin(Changes{})
	r.facts = scratch.Emptied(r.facts)
	d.transient = r.facts
	var asked Question
	c := &r.answer
	ask := func() { c.answer(s, asked) }
	d.askVM = func(q Question) *Fact {
		c.empty()
		asked, c.progress = q, d
		answering(ask)
		f := r.factSlab.New(Fact{Question: q, Symbols: r.symbols.Clone(c.symbols), Data: r.bytes.Clone(c.data), Hints: r.bytes.Clone(c.hints)})
		d.Learn(f)
		return f
	}
	r.start(d, new(s.Job()), &r.profiles)
}

type savedProfile struct {
	body    Symbol
	profile frontend.Profile
}

type savedClass struct {
	offset   layout.Offset
	identity Identity
}

type record struct {
	entry    []byte
	profiles []savedProfile
	classes  []savedClass // those that the profiles name
}

func (c *coder) record(r *record) {
	c.bytes(&r.entry)
	list(c, &r.profiles, func(c *coder, p *savedProfile) {
		numbers(c, &p.body)
		c.counters(&p.profile.Counters)
	})
	list(c, &r.classes, func(c *coder, class *savedClass) {
		numbers(c, &class.offset)
		c.identity(&class.identity)
	})
}

// Record is Entry with the profiles.
func (a *Attempt) Record(code *frontend.Code) (_ []byte, err error) {
	defer recoverMalformed(&err)
	entry, out := newWriter(), newWriter()
	defer entry.release()
	defer out.release()
	a.writeEntry(entry, code)
	r := record{entry: entry.data}
	named := map[layout.Offset]bool{0: true}
	for _, f := range a.used {
		if f.Topic != aboutProfile {
			continue
		}
		p := savedProfile{f.Subject, readWith(&a.reader, f, (*coder).profile)}
		r.profiles = append(r.profiles, p)
		for _, counters := range p.profile.Counters {
			for _, class := range counters.Classes {
				if !named[class] {
					identity := read(a.find(about(aboutClass, class)), (*coder).identifiedClass, nil).identity
					named[class], r.classes = true, append(r.classes, savedClass{class, identity})
				}
			}
		}
	}
	out.record(&r)
	return slices.Clone(out.data), nil
}

// ReplayRecord is Replay for a record. It also returns the profiles, by this VM's IDs of their bodies, in memory from slab.
func ReplayRecord(data []byte, s Source, slab *scratch.Slab[layout.Counters]) (code *frontend.Code, profiles map[uint32][]layout.Counters, err error) {
	defer recoverMalformed(&err)
	var r record
	(&coder{reading: true, data: data, profiles: slab}).record(&r)
	b := newBinding()
	defer bindings.Put(b)
	if code, err = b.replay(r.entry, s); err != nil {
		return nil, nil, err
	}
	classes := map[layout.Offset]layout.Offset{}
	for _, class := range r.classes {
		classes[class.offset] = s.ClassByIdentity(class.identity)
	}
	profiles = map[uint32][]layout.Counters{}
	for _, p := range r.profiles {
		for i := range p.profile.Counters {
			k := &p.profile.Counters[i]
			ours := [...]layout.Offset{classes[k.Classes[0]], classes[k.Classes[1]]}
			if ours[0] == 0 && k.Classes[0] != 0 || ours[1] == 0 && k.Classes[1] != 0 {
				ours, k.Second, k.Others = [2]layout.Offset{}, 0, 0 // this run will fill them in
			}
			k.Classes = ours
		}
		profiles[b.translate(p.body).value()] = p.profile.Counters
	}
	return code, profiles, nil
}
