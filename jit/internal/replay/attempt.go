package replay

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/scratch"
)

// Attempt is a frontend.Oracle that never waits. Where it lacks a fact it notes the
// question and guesses, so that one run of the optimizer turns up many questions.
type Attempt struct {
	*JobFacts
	// Missing must be empty for the code to be of any use.
	Missing []Question

	used    []*Fact
	isUsed  map[*Fact]bool
	noted   map[Question]bool // as Missing
	guesses frontend.ObjectID
	reader  coder
}

// firstGuess is the ID of the first object that an Attempt makes up.
const firstGuess = 1 << 30

// Attempt starts one run of the optimizer.
func (d *JobFacts) Attempt(job *Job) *Attempt {
	a := new(Attempt)
	a.start(d, job, nil)
	return a
}

func (a *Attempt) start(d *JobFacts, job *Job, profiles *scratch.Slab[layout.Counters]) {
	*a = Attempt{
		JobFacts: d, used: a.used[:0], isUsed: scratch.Emptied(a.isUsed), noted: map[Question]bool{},
		guesses: firstGuess, reader: coder{progress: d, profiles: profiles},
	}
	a.use(a.find(Question{Topic: aboutJob}))
	a.find(about(aboutProfile, job.Body.ID))
}

func (a *Attempt) known(q Question) *Fact {
	if f := a.transient[q]; f != nil {
		return f
	}
	if a.askVM != nil {
		return a.askVM(q)
	}
	return a.factCache.find(q)
}

// find returns nil only if the Attempt has Guessed.
func (a *Attempt) find(q Question) *Fact {
	if madeUp := q.Subject.kind() == objectSymbol && q.Subject.value() >= firstGuess; madeUp || !q.wellFormed() {
		require(a.Guessed()) // no VM could be asked this, so it must follow from an earlier guess
		return nil
	}
	f := a.known(q)
	if f == nil && !a.noted[q] {
		a.noted[q], a.Missing = true, append(a.Missing, q)
	}
	return f
}

func (a *Attempt) use(f *Fact) {
	if !a.isUsed[f] {
		a.isUsed[f], a.used = true, append(a.used, f)
	}
}

func ask[T any](a *Attempt, q Question, code func(*coder, *T)) (v T, ok bool) {
	return take(a, a.find(q), code)
}

func take[T any](a *Attempt, f *Fact, code func(*coder, *T)) (v T, ok bool) {
	if f == nil || len(f.Data) == 0 && f.Topic.refusalMeansNotYet() {
		return v, false
	}
	a.use(f)
	if len(f.Data) == 0 {
		return v, false
	}
	return readWith(&a.reader, f, code), true
}

// Site implements frontend.Oracle. Every site that is resolved is sent with its body's profile.
func (a *Attempt) Site(body uint32, index int32) (frontend.Site, bool) {
	f := a.known(aboutInstruction(aboutSite, body, index))
	if f == nil {
		a.find(about(aboutProfile, body))
	}
	return take(a, f, (*coder).site)
}

// Trust implements frontend.Oracle.
func (a *Attempt) Trust(body uint32, index int32) frontend.Trust {
	trust, _ := ask(a, aboutInstruction(aboutTrust, body, index), (*coder).trust)
	return trust
}

// Body implements frontend.Oracle.
func (a *Attempt) Body(method layout.Offset) (frontend.Body, bool) {
	body, ok := ask(a, about(aboutBody, method), (*coder).bodyHeader)
	if ok {
		body.Program = a.bytecode(body.ID).program
	}
	return body, body.Program != nil
}

func (a *Attempt) bytecode(body uint32) bytecode {
	f := a.find(about(aboutDetails, body))
	if f == nil {
		return bytecode{}
	}
	a.use(f)
	return a.factCache.bytecodeIn(f)
}

// Details implements frontend.Oracle.
func (a *Attempt) Details(body uint32) frontend.Details { return a.bytecode(body).Details }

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
	f := a.find(aboutField(object, FieldRef{offset, kind}))
	if f == nil {
		return 0, frontend.Object{}, false
	}
	v := readWith(&a.reader, f, (*coder).content)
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
