package replay

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/jit/internal/frontend"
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

func (d *Digests) of(scratch *coder, s Source, q Question) string {
	digest, ok := d.byBody[q.Subject]
	if !ok {
		scratch.answer(s, q)
		if d.byBody == nil {
			d.byBody = map[Symbol]string{}
		}
		digest = string(appendDigest(nil, scratch.data))
		d.byBody[q.Subject] = digest
	}
	return digest
}

// Entry returns code with all that it depends on. It fails if the Attempt has Guessed, or something is Missing after all.
func (a *Attempt) Entry(code *frontend.Code) (entry []byte, err error) {
	defer recoverMalformed(&err)
	var steps []step
	introduced := map[Symbol]bool{}
	add := func(q Question, symbols []Symbol, data []byte) {
		steps = append(steps, step{q, symbols, appendDigest(nil, data)})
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
	var coded, whole coder
	coded.code(code)
	introduce(coded.symbols...)
	require(!a.Guessed())
	list(&whole, &steps, (*coder).step)
	list(&whole, &coded.symbols, number)
	whole.bytes(&coded.data)
	return whole.data, nil
}

// Mismatch says that an entry does not suit a VM.
type Mismatch struct{ Question Question }

func (m Mismatch) Error() string { return fmt.Sprintf("%s differs", topics[m.Question.Topic].name) }

// binding pairs an entry's symbols with a VM's, one to one: code may rely on two things being different.
type binding struct{ to, from map[Symbol]Symbol }

// newBinding makes room for about as many symbols as an entry has.
func newBinding(entry []byte) binding {
	const bytesPerSymbol, mostRoom = 256, 4096
	room := min(len(entry)/bytesPerSymbol, mostRoom)
	return binding{make(map[Symbol]Symbol, room), make(map[Symbol]Symbol, room)}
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
	return newBinding(entry).replay(entry, s)
}

func (b binding) replay(entry []byte, s Source) (code *frontend.Code, err error) {
	defer recoverMalformed(&err)
	in := coder{reading: true, data: entry}
	var want step
	var got coder
	digest := make([]byte, 0, digestSize)
	for range in.count(0) {
		in.step(&want)
		want.Subject, want.Other = b.translate(want.Subject), b.translate(want.Other)
		require(want.wellFormed())
		got.symbols, got.data = got.symbols[:0], got.data[:0]
		if want.Topic == aboutDetails {
			digest = append(digest[:0], s.Digests().of(&got, s, want.Question)...)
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
