// Package replay records a compilation so that its code can be used in another process: by the client
// of a JIT server, or by a later run, from the AOT cache.
//
// The optimizer sees a VM only through a frontend.Oracle, so its code is a function of the answers that it gets. An entry
// is that code, with the list of questions that were asked and their answers. Any VM that gives the same answers can use it.
//
// An answer has three parts:
//
//   - Symbols are the numbers by which one VM names classes, methods, bodies and objects. They differ between VMs.
//   - Data must be the same in every VM that uses the code, so the entry keeps a digest of it.
//   - Hints, such as profile counts, are not compared. The code either guards them, or lists them as assumptions.
//
// Replay asks a VM the entry's questions in order, compares the data, and pairs the entry's symbols with the VM's.
// Each question mentions only symbols from earlier answers, so it can always be translated. For example:
//
//	recorded question      its answer                   this VM's answer             pairs
//	the job                body 7, bytecode...          body 31, the same            body 7 = 31
//	site 2 of body 7       class 0x500, field at 12     class 0x9a0, field at 12     class 0x500 = 0x9a0
//	class 0x500            its identity and layout      (asked of 0x9a0) the same
//
// Decoding the code with those pairs then relocates it. If the field were at 16 in this VM, the second digest would
// differ, and Replay would return a Mismatch. Pairs are one to one, since code may rely on two classes being different.
//
// Code made from one VM's answers runs in others, so no answer is trusted. Every answer and refusal that the optimizer
// used is replayed. The one exception is "not yet": an unresolved site, a method that has not run, a class that is not
// loaded, or a stable field that is still zero. That was once true in every VM, and the optimizer concludes nothing
// from it, so the code is also correct in a VM that has the answer by now.
//
// With a server, the client's ClientSession turns answers into Facts, and sends each lasting one once. A PrefetchBatch
// sends those of one compilation, including the ones that it expects to be asked for. The server keeps them in a
// FactCache and a JobFacts. An Attempt answers the optimizer from those. Where it lacks a fact it makes one up and notes
// the question, and the server runs the optimizer again when it has the answers. Such a run never makes an entry.
package replay

import (
	"fmt"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// Symbol is a number that names something in one VM, with what it names in its low bits.
type Symbol uint64

type symbolKind uint8

const (
	noSymbol symbolKind = iota
	classSymbol
	methodSymbol
	bodySymbol
	rootSymbol
	objectSymbol
	// absentClassSymbol stands for a class that does not exist yet. Code that was made without it also suits a VM that has it.
	absentClassSymbol

	kindBits = 3
)

func symbolOf[T ~uint32 | ~int32](kind symbolKind, value T) Symbol {
	return Symbol(uint32(value))<<kindBits | Symbol(kind)
}

func (s Symbol) kind() symbolKind      { return symbolKind(s & (1<<kindBits - 1)) }
func (s Symbol) value() uint32         { return uint32(s >> kindBits) }
func (s Symbol) offset() layout.Offset { return layout.Offset(s.value()) }

// Topic is what a Question asks. Most are methods of frontend.Oracle.
type Topic uint8

const (
	aboutJob Topic = iota
	aboutSite
	aboutTrust
	aboutBody
	aboutDetails
	aboutProfile
	aboutClass
	aboutDeclared
	aboutSubtype
	aboutSelection
	aboutBootField
	aboutRoot
	aboutMirror
	aboutContent
	aboutTarget
	// aboutIdentity finds a class by its content, for one that only a profile has mentioned.
	aboutIdentity
)

var topics = [...]struct {
	name           string
	subject, other symbolKind
	lasting        bool // an answer holds beyond its compilation
}{
	aboutJob:       {"the method", noSymbol, noSymbol, false},
	aboutSite:      {"a resolved constant", bodySymbol, noSymbol, true},
	aboutTrust:     {"a final field", bodySymbol, noSymbol, true},
	aboutBody:      {"a callee", methodSymbol, noSymbol, true},
	aboutDetails:   {"a method's bytecode", bodySymbol, noSymbol, true},
	aboutProfile:   {"a profile", bodySymbol, noSymbol, false},
	aboutClass:     {"a class", classSymbol, noSymbol, true},
	aboutDeclared:  {"a declared type", classSymbol, noSymbol, true},
	aboutSubtype:   {"a subtype", classSymbol, classSymbol, true},
	aboutSelection: {"a dispatch slot", classSymbol, methodSymbol, true},
	aboutBootField: {"a field of the JDK's", noSymbol, noSymbol, true},
	aboutRoot:      {"a constant object", rootSymbol, noSymbol, false},
	aboutMirror:    {"a Class object", classSymbol, noSymbol, false},
	aboutContent:   {"a folded value", objectSymbol, noSymbol, false},
	aboutTarget:    {"a method handle's target", objectSymbol, noSymbol, false},
	aboutIdentity:  {"a receiver's class", noSymbol, noSymbol, false},
}

// refusalMeansNotYet reports whether a VM that refuses a question may answer it later.
func (t Topic) refusalMeansNotYet() bool {
	return t == aboutSite || t == aboutBody || t == aboutDeclared
}

// Question is one call of a frontend.Oracle.
type Question struct {
	Topic          Topic
	Subject, Other Symbol
	Number         int32
	Text           string
}

func (q Question) wellFormed() bool {
	if int(q.Topic) >= len(topics) {
		return false
	}
	fits := func(s Symbol, kind symbolKind) bool {
		return s.kind() == kind && (s.value() == 0) == (kind == noSymbol)
	}
	return fits(q.Subject, topics[q.Topic].subject) && fits(q.Other, topics[q.Topic].other)
}

func aboutInstruction(topic Topic, body uint32, index int32) Question {
	return Question{Topic: topic, Subject: symbolOf(bodySymbol, body), Number: index}
}

func about[T ~uint32](topic Topic, subject T) Question {
	return Question{Topic: topic, Subject: symbolOf(topics[topic].subject, subject)}
}

func aboutPair(topic Topic, class, other layout.Offset) Question {
	return Question{Topic: topic, Subject: symbolOf(classSymbol, class), Other: symbolOf(topics[topic].other, other)}
}

func aboutDescriptor(holder layout.Offset, descriptor string) Question {
	return Question{Topic: aboutDeclared, Subject: symbolOf(classSymbol, holder), Text: descriptor}
}

func aboutField(object frontend.ObjectID, p FieldRef) Question {
	return Question{Topic: aboutContent, Subject: symbolOf(objectSymbol, object), Number: p.Offset, Text: string(rune(p.Kind))}
}

// Fact is an answer. It has no Data if the oracle reported false.
type Fact struct {
	Question
	Symbols     []Symbol
	Data, Hints []byte
	Lasting     bool
}

// Job is a request for code.
type Job struct {
	Body        frontend.Body
	Target      frontend.Target
	Entry       int32
	Check       bool
	DeoptPeriod int
}

func (j *Job) String() string {
	m := &j.Body.Method
	return fmt.Sprintf("%s.%s%s@%d", m.ClassName, m.Name, m.Descriptor, j.Entry)
}

// Identity is the same for classes that have the same bytes.
type Identity = classfile.Digest

// FieldRef is a field of an object, or an element of an array.
type FieldRef struct {
	Offset int32
	Kind   layout.Kind
}

// Source is a VM, for one compilation.
type Source interface {
	frontend.Oracle
	Job() Job
	Program(body uint32) *ir.Program
	Digests() *Digests
	Identity(class layout.Offset) Identity
	// ClassByIdentity returns any class with an identity that code may rely on, or 0.
	ClassByIdentity(identity Identity) layout.Offset
	// Receivers returns the classes in the profiles that it has given out.
	Receivers() []layout.Offset
	// Initialized and NotOverridden return the current values of Class.Initialized and Method.NotOverridden.
	Initialized(class layout.Offset) bool
	NotOverridden(method layout.Offset) bool
	// Overrides grows whenever NotOverridden has become false for some method.
	Overrides() int64
	// FoldableFields returns the fields of a constant that the optimizer is likely to fold.
	FoldableFields(object frontend.Object) []FieldRef
}
