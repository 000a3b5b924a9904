package replay

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// ClientSession tracks the facts that a VM has sent to one server's FactCache, so that each is sent once.
type ClientSession struct {
	sentFacts
	coded coder               // the answer that is being written
	facts []Fact              // those that are yet to be sent
	spare []map[Question]bool // from batches that have ended
}

// sentFacts is what Forget clears.
type sentFacts struct {
	sent    map[Question]bool
	named   map[Symbol]bool
	methods map[layout.Offset]*plan
	bodies  map[uint32]*plan
	targets map[Question]layout.Offset // the methods that have been selected
	// selectedBy maps a target to a virtual method that selects it. missedTargets has, for such a method, the latest targets that prefetching has missed.
	selectedBy    map[layout.Offset]layout.Offset
	missedTargets map[layout.Offset][]layout.Offset
	watch         watchList
	forgot        bool // and the server has not been notified yet
}

// watchList holds the classes that were sent as not initialized, and the methods sent as not overridden.
type watchList struct {
	listed           map[layout.Offset]bool
	classes, methods []layout.Offset
	overrides        int64 // Source.Overrides, before methods was last looked through
}

func (w *watchList) add(list *[]layout.Offset, metadata layout.Offset) {
	if !w.listed[metadata] {
		w.listed[metadata], *list = true, append(*list, metadata)
	}
}

func (w *watchList) initialized(class layout.Offset, reported bool) bool {
	if !reported {
		w.add(&w.classes, class)
	}
	return reported
}

func (w *watchList) notOverridden(method layout.Offset, reported bool) bool {
	if reported {
		w.add(&w.methods, method)
	}
	return reported
}

// Forget starts afresh. It must come before first use, and before any symbol that has been sent can change its meaning.
func (i *ClientSession) Forget() {
	i.sentFacts = sentFacts{
		sent: map[Question]bool{}, named: map[Symbol]bool{}, methods: map[layout.Offset]*plan{}, bodies: map[uint32]*plan{},
		targets: map[Question]layout.Offset{}, selectedBy: map[layout.Offset]layout.Offset{}, missedTargets: map[layout.Offset][]layout.Offset{},
		watch: watchList{listed: map[layout.Offset]bool{}}, forgot: true,
	}
}

// HasNamed reports whether a class, or any member of it, has been mentioned in a fact.
func (i *ClientSession) HasNamed(class layout.Offset) bool {
	return i.named[symbolOf(classSymbol, class)]
}

// HasSent reports whether q has had an answer that is never sent again.
func (i *ClientSession) HasSent(q Question) bool { return i.sent[q] }

// PrefetchBatch collects the facts for one compilation. Several can be open, if each one's Facts are taken before
// another adds any, and they reach the server in that order. None may be used after Forget.
type PrefetchBatch struct {
	*ClientSession
	source    Source
	transient map[Question]bool
	objects   uint32 // the highest ID that has been sent
	prefetcher
}

// Begin starts on a compilation, whose job is the first of its Facts.
func (i *ClientSession) Begin(s Source) (*PrefetchBatch, Changes) {
	c := Changes{Forget: i.forgot}
	sift := func(list *[]layout.Offset, changed func(layout.Offset) bool) (removed []layout.Offset) {
		*list = slices.DeleteFunc(*list, func(metadata layout.Offset) bool {
			gone := changed(metadata)
			if gone {
				removed = append(removed, metadata)
			}
			return gone
		})
		return removed
	}
	c.Initialized = sift(&i.watch.classes, s.Initialized)
	// There are thousands of these, and each is a cache miss.
	if overrides := s.Overrides(); overrides != i.watch.overrides {
		i.watch.overrides = overrides
		c.Overridden = sift(&i.watch.methods, func(method layout.Offset) bool { return !s.NotOverridden(method) })
	}
	i.forgot, i.facts = false, i.facts[:0]
	b := &PrefetchBatch{ClientSession: i, source: s, prefetcher: newPrefetcher()}
	if last := len(i.spare) - 1; last >= 0 {
		b.transient, i.spare = i.spare[last], i.spare[:last]
	} else {
		b.transient = map[Question]bool{}
	}
	b.send(Question{Topic: aboutJob})
	b.planFor(s.Job().Body)
	return b, c
}

// End keeps b's map for a later PrefetchBatch, unless it is so large that it would be slow to clear.
func (b *PrefetchBatch) End() {
	const mostTransient = 800
	if len(b.transient) <= mostTransient {
		clear(b.transient)
		b.spare = append(b.spare, b.transient)
	}
	b.transient = nil
}

// Facts returns those that are yet to be sent. The slice is valid until the next fact is added.
func (b *PrefetchBatch) Facts() (facts []Fact) {
	facts, b.facts = b.facts, b.facts[:0]
	b.refill()
	return facts
}

// send queues the answer to q. It returns nil if q has been answered already.
func (b *PrefetchBatch) send(q Question) *Fact { return b.sendAs(q, topics[q.Topic].lasting) }

func (b *PrefetchBatch) sendAs(q Question, lasting bool) *Fact {
	if b.sent[q] || b.transient[q] {
		return nil
	}
	b.resetCoder().answer(b.source, q)
	return b.add(q, lasting)
}

// resetCoder returns the coder for the next answer.
func (b *PrefetchBatch) resetCoder() *coder {
	c := &b.coded
	*c = coder{symbols: c.symbols[:0], data: c.data[:0], hints: c.hints[:0], progress: &b.watch}
	return c
}

// add makes a fact of what has been written since resetCoder.
func (b *PrefetchBatch) add(q Question, lasting bool) *Fact {
	c := &b.coded
	both, n := slices.Concat(c.data, c.hints), len(c.data)
	// Of the refusals, only these are worth keeping. They are mostly about interfaces.
	b.facts = append(b.facts, Fact{q, slices.Clone(c.symbols), both[:n:n], both[n:], lasting && (n > 0 || q.Topic == aboutDeclared)})
	f := &b.facts[len(b.facts)-1]
	if f.Lasting {
		b.sent[q] = true
	} else {
		b.transient[q] = true
	}
	for _, s := range f.Symbols {
		b.name(s)
	}
	return f
}

// name records a symbol that the server may now ask about. It nearly always asks about a class, so that is sent at once.
func (b *PrefetchBatch) name(s Symbol) {
	switch {
	case s.kind() == objectSymbol:
		b.objects = max(b.objects, s.value())
	case s.value() != 0 && !b.named[s]:
		b.named[s] = true
		if s.kind() == classSymbol {
			b.send(about(aboutClass, s.value()))
		}
	}
}

func (b *PrefetchBatch) hasNamed(s Symbol) bool {
	return s == 0 || b.named[s] || s.kind() == objectSymbol && s.value() <= b.objects
}

// Answer queues the answer to the server's question, and to those that it is likely to ask next.
func (b *PrefetchBatch) Answer(q Question) (err error) {
	defer recoverMalformed(&err)
	require(q.wellFormed() && b.hasNamed(q.Subject) && b.hasNamed(q.Other))
	switch q.Topic {
	case aboutProfile:
		b.askedFor(b.bodies[q.Subject.value()])
	case aboutBody:
		b.consider(q.Subject.offset(), askedFrequency)
	case aboutSelection:
		b.consider(b.selected(q), askedFrequency)
	case aboutRoot, aboutContent:
		b.follow(q)
	case aboutTarget:
		b.followTarget(q)
	case aboutTrust:
		b.sendAs(q, false) // it has not come with its site, so its class may be yet to be initialized
	default:
		b.send(q)
	}
	return nil
}
