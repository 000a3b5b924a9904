package transcript

import (
	"crypto/sha256"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/frontend"
)

// Knowledge is what one VM has told a compiler. It is for one goroutine at a time.
type Knowledge struct {
	lasting, passing         map[Question]*Fact
	lastingSize, passingSize int
	since                    changes
	consult                  func(Question) *Fact // nil unless the VM is at hand
}

// changes is what has happened to the classes and methods that facts describe.
type changes struct{ ready, overridden map[layout.Offset]bool }

func (c changes) initialized(class layout.Offset, said bool) bool { return said || c.ready[class] }
func (c changes) sole(method layout.Offset, said bool) bool       { return said && !c.overridden[method] }

// Changes brings Knowledge up to date, between two compilations.
type Changes struct {
	// Forget says that classes have been unloaded or redefined, so that any symbol may now name something else.
	Forget      bool
	Initialized []layout.Offset // classes
	Overridden  []layout.Offset // methods
}

// Begin starts on another compilation. It must come first.
func (k *Knowledge) Begin(c Changes) {
	const entrySize = 16
	if c.Forget || k.lasting == nil {
		*k = Knowledge{lasting: map[Question]*Fact{}, since: changes{map[layout.Offset]bool{}, map[layout.Offset]bool{}}}
	}
	k.passing, k.passingSize = map[Question]*Fact{}, 0
	for _, class := range c.Initialized {
		k.since.ready[class] = true
	}
	for _, method := range c.Overridden {
		k.since.overridden[method] = true
	}
	k.lastingSize += entrySize * (len(c.Initialized) + len(c.Overridden))
}

// Learn takes in a fact.
func (k *Knowledge) Learn(f *Fact) {
	const overhead, symbolSize = 200, 8
	size := overhead + len(f.Text) + len(f.Data) + len(f.Hints) + symbolSize*len(f.Symbols)
	if f.Lasting {
		k.lasting[f.Question], k.lastingSize = f, k.lastingSize+size
	} else {
		k.passing[f.Question], k.passingSize = f, k.passingSize+size
	}
}

// Size is about how many bytes k holds.
func (k *Knowledge) Size() int { return k.lastingSize + k.passingSize }

// Key is equal for jobs whose entries may suit one another.
type Key [sha256.Size]byte

// Job returns what the current compilation is for.
func (k *Knowledge) Job() (job Job, key Key, err error) {
	defer recoverMalformed(&err)
	f := k.passing[Question{Topic: aboutJob}]
	require(f != nil)
	return read(f, (*coder).job, k.since).Job, sha256.Sum256(f.Data), nil
}

// Attempt is a frontend.Oracle that never waits. Where it lacks a fact it notes the
// question and guesses, so that one run of the optimizer turns up many questions.
type Attempt struct {
	*Knowledge
	// Missing must be empty for the code to be of any use.
	Missing []Question

	used    []*Fact
	noted   map[Question]bool
	guesses frontend.ObjectID
}

// firstGuess is the ID of the first object that an Attempt makes up.
const firstGuess = 1 << 30

// Attempt starts one run of the optimizer.
func (k *Knowledge) Attempt(job *Job) *Attempt {
	a := &Attempt{Knowledge: k, noted: map[Question]bool{}, guesses: firstGuess}
	a.use(a.find(Question{Topic: aboutJob}))
	a.find(about(aboutProfile, job.Body.ID))
	return a
}

func (a *Attempt) known(q Question) *Fact {
	if f := a.passing[q]; f != nil {
		return f
	}
	if a.consult != nil && q.wellFormed() {
		return a.consult(q)
	}
	return a.lasting[q]
}

func (a *Attempt) find(q Question) *Fact {
	f := a.known(q)
	if guessed := q.Subject.kind() == objectSymbol && q.Subject.value() >= firstGuess; f == nil && !a.noted[q] && q.wellFormed() && !guessed {
		a.noted[q], a.Missing = true, append(a.Missing, q)
	}
	return f
}

func (a *Attempt) use(f *Fact) {
	if !a.noted[f.Question] {
		a.noted[f.Question], a.used = true, append(a.used, f)
	}
}

func ask[T any](a *Attempt, q Question, code func(*coder, *T)) (v T, ok bool) {
	f := a.find(q)
	if f == nil || len(f.Data) == 0 {
		return v, false
	}
	a.use(f)
	return read(f, code, a.since), true
}

// Site implements frontend.Oracle. Every site that is resolved is told with its body's profile.
func (a *Attempt) Site(body uint32, index int32) (frontend.Site, bool) {
	q := aboutInstruction(aboutSite, body, index)
	if a.known(q) == nil {
		a.find(about(aboutProfile, body))
		return frontend.Site{}, false
	}
	return ask(a, q, (*coder).site)
}

// Trust implements frontend.Oracle.
func (a *Attempt) Trust(body uint32, index int32) frontend.Trust {
	trust, _ := ask(a, aboutInstruction(aboutTrust, body, index), (*coder).trust)
	return trust
}

// Body implements frontend.Oracle.
func (a *Attempt) Body(method layout.Offset) (frontend.Body, bool) {
	return ask(a, about(aboutBody, method), (*coder).body)
}

// Details implements frontend.Oracle.
func (a *Attempt) Details(body uint32) frontend.Details {
	details, _ := ask(a, about(aboutDetails, body), (*coder).details)
	return details
}

// Profile implements frontend.Oracle.
func (a *Attempt) Profile(body uint32) frontend.Profile {
	profile, _ := ask(a, about(aboutProfile, body), (*coder).profile)
	return profile
}

// Class implements frontend.Oracle.
func (a *Attempt) Class(class layout.Offset) frontend.ClassDetails {
	details, _ := ask(a, about(aboutClass, class), (*coder).identifiedClass)
	details.Offset = class
	return details.ClassDetails
}

// Declared implements frontend.Oracle.
func (a *Attempt) Declared(holder layout.Offset, descriptor string) layout.Offset {
	class, _ := ask(a, aboutDescriptor(holder, descriptor), (*coder).classOffset)
	return class
}

// IsSubtype implements frontend.Oracle. It guesses that a cast succeeds, so as to see what follows.
func (a *Attempt) IsSubtype(sub, super layout.Offset) bool {
	if sub == super {
		return true
	}
	is, ok := ask(a, aboutPair(aboutSubtype, sub, super), (*coder).flag)
	return is || !ok
}

// Select implements frontend.Oracle.
func (a *Attempt) Select(class, method layout.Offset) (frontend.Method, bool) {
	return ask(a, aboutPair(aboutSelection, class, method), (*coder).method)
}

// BootField implements frontend.Oracle.
func (a *Attempt) BootField(class, name, descriptor string) (int32, bool) {
	return ask(a, Question{Topic: aboutBootField, Text: class + "." + name + "." + descriptor}, number[int32])
}

func (a *Attempt) object(q Question) frontend.Object {
	object, ok := ask(a, q, (*coder).object)
	if !ok {
		object.ID, a.guesses = a.guesses, a.guesses+1
	}
	return object
}

// ObjectIn implements frontend.Oracle.
func (a *Attempt) ObjectIn(root layout.Offset) frontend.Object {
	return a.object(about(aboutRoot, root))
}

// MirrorOf implements frontend.Oracle.
func (a *Attempt) MirrorOf(class layout.Offset) frontend.Object {
	return a.object(about(aboutMirror, class))
}

// Read implements frontend.Oracle.
func (a *Attempt) Read(object frontend.ObjectID, offset int32, kind layout.Kind, final bool) (uint64, frontend.Object, bool) {
	f := a.find(aboutPlace(object, Place{offset, kind}))
	if f == nil {
		return 0, frontend.Object{}, false
	}
	v := read(f, (*coder).content, a.since)
	folds := final || v != content{}
	if folds {
		a.use(f)
	}
	return v.bits, v.object, folds
}

// TargetOf implements frontend.Oracle.
func (a *Attempt) TargetOf(memberName frontend.ObjectID) (frontend.Method, bool) {
	return ask(a, about(aboutTarget, memberName), (*coder).method)
}

// Guessed reports whether the optimizer has been given anything but facts.
func (a *Attempt) Guessed() bool { return len(a.Missing) > 0 || a.guesses != firstGuess }
