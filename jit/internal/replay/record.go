package replay

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// A record is an entry in the AOT cache, with the profiles that the code was made from. A run that
// starts with optimized code gathers no profiles, so without the saved ones the methods that it has
// inlined would look cold to the next compilation.

// Recorder is an Attempt that runs in the VM, and so asks it for what it lacks.
// It holds VM access only by way of answering.
func Recorder(s Source, answering func(ask func())) *Attempt {
	d := NewFactCache().Begin(Changes{})
	d.askVM = func(q Question) *Fact {
		c := coder{progress: d}
		answering(func() { c.answer(s, q) })
		f := &Fact{Question: q, Symbols: c.symbols, Data: c.data, Hints: c.hints}
		d.Learn(f)
		return f
	}
	job := s.Job()
	return d.Attempt(&job)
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
	var r record
	if r.entry, err = a.Entry(code); err != nil {
		return nil, err
	}
	named := map[layout.Offset]bool{0: true}
	for _, f := range a.used {
		if f.Topic != aboutProfile {
			continue
		}
		p := savedProfile{f.Subject, read(f, (*coder).profile, a.JobFacts)}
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
	var out coder
	out.record(&r)
	return out.data, nil
}

// ReplayRecord is Replay for a record. It also returns the profiles, by this VM's IDs of their bodies.
func ReplayRecord(data []byte, s Source) (code *frontend.Code, profiles map[uint32][]layout.Counters, err error) {
	defer recoverMalformed(&err)
	var r record
	(&coder{reading: true, data: data}).record(&r)
	b := newBinding(r.entry)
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
