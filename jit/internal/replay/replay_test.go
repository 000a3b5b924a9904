package replay

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// smallVM has classes, methods, bodies, roots and objects that are numbered from 1 to population. Its answers are arbitrary, but fixed.
type smallVM struct{ Source }

const population, sitesPerBody = 5, 3

func wrap[T ~uint32](n T) T { return 1 + n%population }

func smallMethod(n layout.Offset) frontend.Method {
	return frontend.Method{Offset: wrap(n), Holder: frontend.Class{Offset: wrap(n + 1)}, TableAt: int32(wrap(n)), Dispatch: layout.Virtual}
}

func smallObject(n layout.Offset) frontend.Object {
	return frontend.Object{ID: frontend.ObjectID(wrap(n)), Class: wrap(wrap(n) * 2), Length: int32(wrap(n))}
}

func (smallVM) Identity(layout.Offset) Identity        { return Identity{} }
func (smallVM) Digests() *Digests                      { return new(Digests) }
func (smallVM) ClassByIdentity(Identity) layout.Offset { return 0 }
func (smallVM) Receivers() []layout.Offset             { return []layout.Offset{1, 2, 3, 4, 5} }
func (smallVM) Program(body uint32) *ir.Program {
	return &ir.Program{Frame: ir.Frame{Locals: int32(body)}}
}
func (smallVM) IsSubtype(a, b layout.Offset) bool  { return a%b == 0 }
func (smallVM) Details(id uint32) frontend.Details { return frontend.Details{ForceInline: id%2 == 0} }

func (smallVM) ObjectIn(root layout.Offset) frontend.Object  { return smallObject(root) }
func (smallVM) MirrorOf(class layout.Offset) frontend.Object { return smallObject(class + 2) }

func (v smallVM) Job() Job {
	body, _ := v.Body(1)
	return Job{Body: body, Target: frontend.Target{BooleanArray: 1}}
}

func (v smallVM) Body(method layout.Offset) (frontend.Body, bool) {
	return frontend.Body{ID: uint32(method), Method: smallMethod(method - 1), Program: v.Program(uint32(method))}, method != population
}

func (smallVM) Site(body uint32, index int32) (frontend.Site, bool) {
	n := layout.Offset(body) + layout.Offset(index)
	return frontend.Site{Class: frontend.Class{Offset: wrap(n)}, Method: smallMethod(n), Root: wrap(n)}, n%4 != 0
}

func (smallVM) Trust(body uint32, index int32) frontend.Trust {
	return frontend.Trust{Final: body%2 == 0, Steady: index == 1}
}

func (smallVM) Profile(body uint32) frontend.Profile {
	n := layout.Offset(body)
	return frontend.Profile{Counters: []layout.Counters{{Count: 1, Classes: [2]layout.Offset{wrap(n + 2)}}}, Catches: []layout.Offset{wrap(n)}}
}

func (smallVM) Class(class layout.Offset) frontend.ClassDetails {
	return frontend.ClassDetails{Class: frontend.Class{Offset: class, Size: int32(class)}, Leaf: class%2 == 0, Array: wrap(class)}
}

func (smallVM) Declared(holder layout.Offset, _ string) layout.Offset { return holder - 1 }

func (smallVM) Select(class, method layout.Offset) (frontend.Method, bool) {
	return smallMethod(class + method), class != method
}

func (smallVM) BootField(_, name, _ string) (int32, bool) { return 8, name != "" }

func (smallVM) Read(object frontend.ObjectID, offset int32, _ layout.Kind, _ bool) (uint64, frontend.Object, bool) {
	return uint64(offset), smallObject(layout.Offset(object)), true
}

func (smallVM) TargetOf(member frontend.ObjectID) (frontend.Method, bool) {
	return smallMethod(layout.Offset(member)), member%2 == 0
}

// optimizerView is a Source whose answers are those that an Attempt gives the optimizer.
type optimizerView struct {
	frontend.Oracle
	restOfSource
	attempt *Attempt
	job     Job
}

// restOfSource is one level deeper, so that the Oracle's methods hide its own.
type restOfSource struct{ smallVM }

func (v optimizerView) Job() Job { return v.job }

func (v optimizerView) Program(body uint32) *ir.Program {
	if program := v.attempt.bytecode(body).program; program != nil {
		return program
	}
	return new(ir.Program)
}

func factOf(s Source, q Question, hints progress) *Fact {
	c := coder{progress: hints}
	c.answer(s, q)
	return &Fact{Question: q, Symbols: c.symbols, Data: c.data, Hints: c.hints}
}

// askAtRandom stands in for the optimizer. It asks about what it has heard of, and returns all that it was given.
func askAtRandom(view optimizerView, random *rand.Rand) []*Fact {
	const questions = 12
	given := []*Fact{factOf(view, Question{Topic: aboutJob}, nil)}
	heard := slices.Clone(given[0].Symbols)
	pick := func(kind symbolKind) Symbol {
		choice := random.Int()
		fitting := slices.DeleteFunc(slices.Clone(heard), func(s Symbol) bool { return s.kind() != kind || s.value() == 0 })
		if len(fitting) == 0 {
			return 0
		}
		return fitting[choice%len(fitting)]
	}
	for range questions {
		topic := aboutSite + Topic(random.IntN(int(aboutIdentity-aboutSite)))
		q := Question{Topic: topic, Subject: pick(topics[topic].subject), Other: pick(topics[topic].other)}
		switch number := random.Int32N(sitesPerBody); topic {
		case aboutSite, aboutTrust:
			q.Number = number
		case aboutContent:
			q.Number, q.Text = number, string(rune(layout.Ref))
		case aboutBootField:
			q.Text = "A." + "xx"[number:] + ".I"
		}
		if !q.wellFormed() || topic == aboutSubtype && q.Subject == q.Other {
			continue
		}
		f := factOf(view, q, nil)
		given, heard = append(given, f), append(heard, f.Symbols...)
		if topic == aboutProfile {
			for _, counters := range view.Profile(q.Subject.value()).Counters {
				heard = append(heard, symbolOf(classSymbol, counters.Classes[0]))
			}
		}
	}
	return given
}

// liar tells a JobFacts the answers of a smallVM, and falsifies or omits about one in every so many.
type liar struct {
	*rand.Rand
	jobFacts *JobFacts
	every    int
	lies     int
}

func (l *liar) send(q Question) {
	f := factOf(smallVM{}, q, l.jobFacts)
	if l.IntN(l.every) == 0 {
		l.lies++
		switch kind := l.IntN(7); {
		case kind == 0:
			return
		case kind == 1 && len(f.Data) > 0:
			f.Data[l.IntN(len(f.Data))] ^= 1 << l.IntN(3)
		case kind == 2 && len(f.Hints) > 0:
			f.Hints[l.IntN(len(f.Hints))] ^= 1 << l.IntN(3)
		case kind <= 4 && len(f.Symbols) > 0:
			s := &f.Symbols[l.IntN(len(f.Symbols))]
			*s = symbolOf(s.kind(), [...]uint32{0, 1, 2, 3, 4, 5, population + 1, firstGuess}[l.IntN(8)])
		case kind == 5:
			f.Data = nil
		default:
			f.Data, f.Hints, f.Symbols = nil, nil, nil
		}
	}
	l.jobFacts.Learn(f)
	for index := int32(0); q.Topic == aboutProfile && index < sitesPerBody; index++ {
		l.send(aboutInstruction(aboutSite, q.Subject.value(), index))
	}
}

// compile does a server's part. It returns no entry if the lies have got in the way.
func (l *liar) compile(seed uint64) (entry []byte, given []*Fact) {
	const mostRoundTrips = 50
	l.send(Question{Topic: aboutJob})
	job, _, err := l.jobFacts.Job()
	if err != nil {
		return nil, nil
	}
	for range mostRoundTrips {
		a := l.jobFacts.Attempt(&job)
		if caught(func() {
			given = askAtRandom(optimizerView{Oracle: a, attempt: a, job: job}, rand.New(rand.NewPCG(seed, 1)))
		}) == nil {
			entry, _ = a.Entry(&frontend.Code{Frames: new(framemap.Map)})
		}
		if len(a.Missing) == 0 {
			break
		}
		for _, q := range append(a.Missing, Question{Topic: aboutJob}) { // the job again, which may cover up a lie about it
			l.send(q)
		}
	}
	return entry, given
}

// If an honest VM accepts an entry, then all that the optimizer was given is true of that VM, or was "not yet".
func TestReplayCatchesEveryLie(t *testing.T) {
	notYet := []Topic{aboutSite, aboutBody, aboutDeclared}
	var rejected, acceptedWithLies int
	for seed := range uint64(20_000) {
		l := &liar{Rand: rand.New(rand.NewPCG(seed, 0)), jobFacts: NewFactCache().Begin(Changes{}), every: 5 << (seed % 4)}
		entry, given := l.compile(seed)
		b := newBinding()
		if _, err := b.replay(entry, smallVM{}); err != nil && l.lies == 0 {
			t.Fatalf("seed %d: an honest entry is rejected: %v", seed, err)
		} else if err != nil {
			rejected++
			continue
		}
		acceptedWithLies += min(l.lies, 1)
		for _, got := range given {
			if len(got.Data) == 0 && slices.Contains(notYet, got.Topic) {
				continue
			}
			q, want := got.Question, new(Fact)
			if err := caught(func() {
				q.Subject, q.Other = b.translate(q.Subject), b.translate(q.Other)
				want = factOf(smallVM{}, q, nil)
			}); err != nil || !bytes.Equal(got.Data, want.Data) || !slices.EqualFunc(got.Symbols, want.Symbols, b.pair) {
				t.Fatalf("seed %d: code is accepted that was made with a false answer about %s:\n got %v\nwant %v", seed, topics[q.Topic].name, got, want)
			}
		}
	}
	if rejected == 0 || acceptedWithLies == 0 {
		t.Errorf("%d entries are rejected, and %d accepted in spite of lies", rejected, acceptedWithLies)
	}
}
