package replay

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/scratch"
)

// An entry is a list of steps and then code. Each question names only what an earlier answer has.

// step is a question, with what its answer must be.
type step struct {
	Question
	symbols []Symbol
	digest  []byte
}

func (c *coder) step(s *step) {
	numbers(c, &s.Topic)
	numbers(c, &s.Subject, &s.Other)
	numbers(c, &s.Number)
	c.texts(&s.Text)
	if n := c.count(len(s.symbols)); c.reading { // reusing the last step's slice
		require(n <= mostItems)
		s.symbols = slices.Grow(s.symbols[:0], n)[:n]
	}
	for i := range s.symbols {
		number(c, &s.symbols[i])
	}
	c.bytes(&s.digest)
}

const digestSize = 16

// appendDigest appends short data as it is.
func appendDigest(to, data []byte) []byte {
	if len(data) < digestSize {
		return append(to, data...)
	}
	sum := sha256.Sum256(data)
	return append(to, sum[:digestSize]...)
}

// Digests caches the digests of a VM's bytecode. It must be zeroed before a body's ID is used again.
type Digests struct{ byBody map[Symbol]string }

func (d *Digests) of(c *coder, s Source, q Question) string {
	digest, ok := d.byBody[q.Subject]
	if !ok {
		c.answer(s, q)
		if d.byBody == nil {
			d.byBody = map[Symbol]string{}
		}
		digest = string(appendDigest(nil, c.data))
		d.byBody[q.Subject] = digest
	}
	return digest
}

// Entry returns code with all that it depends on. It fails if the Attempt has Guessed, or something is Missing after all.
func (a *Attempt) Entry(code *frontend.Code) (entry []byte, err error) {
	defer recoverMalformed(&err)
	var whole coder
	a.writeEntry(&whole, code)
	return whole.data, nil
}

func (a *Attempt) writeEntry(whole *coder, code *frontend.Code) {
	steps, coded := newWriter(), newWriter()
	defer steps.release()
	defer coded.release()
	var next step
	count, introduced := 0, make(map[Symbol]bool, len(a.used))
	add := func(q Question, symbols []Symbol, data []byte) {
		next = step{q, symbols, appendDigest(next.digest[:0], data)}
		steps.step(&next)
		count++
		for _, s := range symbols {
			introduced[s] = true
		}
	}
	introduce := func(symbols ...Symbol) {
		for _, s := range symbols {
			if s.value() == 0 || introduced[s] {
				continue
			}
			require(s.kind() == classSymbol)
			if f := a.find(about(aboutClass, s.value())); f != nil {
				identity := read(f, (*coder).identifiedClass, nil).identity
				add(Question{Topic: aboutIdentity, Number: int32(s.value()), Text: string(identity[:])}, []Symbol{s}, []byte{present})
			}
		}
	}
	for _, f := range a.used {
		introduce(f.Subject, f.Other)
		add(f.Question, f.Symbols, f.Data)
	}
	coded.code(code)
	introduce(coded.symbols...)
	require(!a.Guessed())
	whole.count(count)
	whole.data = append(whole.data, steps.data...)
	list(whole, &coded.symbols, number)
	whole.bytes(&coded.data)
}

// Mismatch says that an entry does not suit a VM.
type Mismatch struct{ Question Question }

func (m Mismatch) Error() string { return fmt.Sprintf("%s differs", topics[m.Question.Topic].name) }

// binding pairs an entry's symbols with a VM's, one to one: code may rely on two things being different.
type binding struct{ to, from map[Symbol]Symbol }

var bindings = sync.Pool{New: func() any { return new(binding) }}

func newBinding() *binding {
	b := bindings.Get().(*binding)
	b.to, b.from = scratch.Emptied(b.to), scratch.Emptied(b.from)
	return b
}

func (b binding) pair(theirs, ours Symbol) bool {
	switch {
	case theirs.kind() == absentClassSymbol:
		return true
	case theirs.value() == 0 || ours.value() == 0:
		return theirs == ours
	}
	if paired := b.to[theirs]; paired != 0 || b.from[ours] != 0 {
		return paired == ours
	}
	b.to[theirs], b.from[ours] = ours, theirs
	return theirs.kind() == ours.kind()
}

func (b binding) translate(s Symbol) Symbol {
	if s.value() == 0 {
		return s
	}
	ours := b.to[s]
	require(ours != 0)
	return ours
}

// Replay asks a VM an entry's questions. If it gives the same answers, Replay returns
// the code in that VM's terms, with its assumptions still to be checked.
func Replay(entry []byte, s Source) (*frontend.Code, error) {
	b := newBinding()
	defer bindings.Put(b)
	return b.replay(entry, s)
}

func (b binding) replay(entry []byte, s Source) (code *frontend.Code, err error) {
	defer recoverMalformed(&err)
	in := coder{reading: true, data: entry}
	var want step
	got := newWriter()
	defer got.release()
	digest := make([]byte, 0, digestSize)
	for range in.count(0) {
		in.step(&want)
		want.Subject, want.Other = b.translate(want.Subject), b.translate(want.Other)
		require(want.wellFormed())
		got.empty()
		if want.Topic == aboutDetails {
			digest = append(digest[:0], s.Digests().of(got, s, want.Question)...)
		} else {
			got.answer(s, want.Question)
			digest = appendDigest(digest[:0], got.data)
		}
		same := len(got.symbols) == len(want.symbols) && bytes.Equal(digest, want.digest)
		for i := 0; same && i < len(want.symbols); i++ {
			same = b.pair(want.symbols[i], got.symbols[i])
		}
		if !same {
			return nil, Mismatch{want.Question}
		}
	}
	coded := coder{reading: true}
	list(&in, &coded.symbols, func(in *coder, s *Symbol) {
		numbers(in, s)
		*s = b.translate(*s)
	})
	in.bytes(&coded.data)
	code = new(frontend.Code)
	coded.code(code)
	return code, nil
}
