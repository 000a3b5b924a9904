package ssa

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend/amd64"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// Request asks for optimized code.
type Request struct {
	frontend.Request
	// Entry is 0 for code that is called. For on-stack replacement, it is the index of the Loop instruction to enter at.
	Entry int32
	// Check verifies the graph after each pass.
	Check bool
	// DeoptPeriod, if not 0, is a stress mode: about one instruction in so many gets a guard that sometimes fails.
	DeoptPeriod int
	// Decisions, if not nil, gets a line for each inlining decision. Dump gets the graph after each pass.
	Decisions, Dump io.Writer
	// Abandoned, if not nil, is asked before each pass whether the code is no longer wanted.
	Abandoned func() bool
}

// pass is one transformation of the graph. Its cases in testdata are in a folder of the same name.
type pass struct {
	name string
	run  func(*graph)
}

// passes run in this order. Escape analysis and the loop passes need the markers' states until "drop markers". Hoisting relies on
// where the builder has left loads, so it comes before "forward loads". No pass after "fold null checks" may move or remove
// an access, since that may now be a null check.
var passes = [...]pass{
	{"simplify", (*graph).simplify},
	{"remove allocations", (*graph).removeAllocations},
	{"hoist invariants", (*graph).hoistInvariants},
	{"make counted", (*graph).makeCounted},
	{"unswitch", (*graph).unswitch},
	{"remove range checks", (*graph).removeRangeChecks},
	{"remove allocations again", (*graph).removeAllocationsAgain},
	{"drop markers", (*graph).dropMarkers},
	{"peel", (*graph).peel},
	{"forward loads", (*graph).forwardLoads},
	{"simplify again", (*graph).simplify},
	{"coarsen locks", (*graph).coarsenLocks},
	{"make selects", (*graph).makeSelects},
	{"fold loops", (*graph).foldLoops},
	{"vectorize", (*graph).vectorize},
	{"reduce strength", (*graph).reduceStrength},
	{"unroll", (*graph).unroll},
	{"expand boxes", (*graph).expandBoxes},
	{"fold displacements", (*graph).foldDisplacements},
	{"remove stores", (*graph).removeStores},
	{"remove dead code", (*graph).removeDead},
	{"fold null checks", (*graph).foldNullChecks},
	{"defer sums", (*graph).deferSums},
}

// ErrDeclined says that the optimizer does not handle a method. Any other error is a bug in the optimizer.
var ErrDeclined = errors.New("declined")

type declined string

// ErrTooCostly is an ErrDeclined that another attempt would only repeat.
var ErrTooCostly = fmt.Errorf("%w: it takes too long to compile", ErrDeclined)

// timeBudget is far above what a usual method takes on a busy machine. Work that grows
// faster than the graph checks it, so that one method cannot hold up all the others.
const timeBudget = 5 * time.Second

func (g *graph) checkTime() {
	const period = 16
	if g.ticks++; g.ticks%period == 0 && time.Now().After(g.deadline) {
		panic(outOfTime{})
	}
}

type outOfTime struct{}

func decline(why string) { panic(declined(why)) }

// MaxInstructions is the size of the largest body that is optimized.
const MaxInstructions = 30000

// mostSlots is the size of the largest frame.
const mostSlots = 2000

// Compile optimizes one body. Whatever goes wrong, it returns an error that names the pass.
func Compile(oracle frontend.Oracle, r *Request) (code *frontend.Code, err error) {
	stage := "build"
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case outOfTime:
			err = fmt.Errorf("%w, in pass %q", ErrTooCostly, stage)
		case declined:
			err = fmt.Errorf("%w: %s", ErrDeclined, reason)
		case error: // the oracle may end a compilation with one of its own
			err = fmt.Errorf("in pass %q: %w\n%s", stage, reason, debug.Stack())
		default:
			err = fmt.Errorf("in pass %q: %v\n%s", stage, reason, debug.Stack())
		}
	}()
	if p := r.Body.Program; len(p.Code) > MaxInstructions || p.FrameSize > mostSlots*layout.SlotSize {
		decline("it is too large")
	}
	w := spareWorkspace.Take()
	defer w.release()
	deadline := time.Now().Add(timeBudget)
	var wanted map[callSite]bool
	for {
		g := r.newGraph(oracle, w, deadline)
		stage, g.wanted = "build", wanted
		if wanted = r.transform(g, &stage); wanted == nil {
			stage = "emit"
			return g.generate(r), nil
		}
	}
}

func (r *Request) newGraph(oracle frontend.Oracle, w *workspace, deadline time.Time) *graph {
	g := &graph{
		workspace: w, oracle: oracle, target: r.Target, root: r.Body, entry: r.Entry, deoptPeriod: r.DeoptPeriod, deadline: deadline,
		constants: map[constantKey]*value{}, classes: map[layout.Offset]*frontend.ClassDetails{}, boxed: map[*value]*value{},
		shapes: map[*value]*value{}, refusals: map[*value]refusal{},
	}
	g.isa = amd64.New(oracle, &g.target)
	return g
}

// transform builds a graph and runs the passes, noting each in stage. If it returns some calls, it has stopped so that those can be inlined.
func (r *Request) transform(g *graph, stage *string) map[callSite]bool {
	var log func(string, ...any)
	if r.Decisions != nil {
		log = func(format string, args ...any) { _, _ = fmt.Fprintf(r.Decisions, format+"\n", args...) }
	}
	g.build(log)
	g.order()
	for _, p := range passes {
		if r.Abandoned != nil && r.Abandoned() {
			decline("it is abandoned")
		}
		r.inspect(g, *stage)
		if *stage == reconsideredAfter && g.wanted == nil && len(g.refusals) > 0 {
			if wanted := g.reconsider(); wanted != nil {
				if log != nil {
					log("  again, for %d more calls:", len(wanted))
				}
				return wanted
			}
		}
		*stage = p.name
		p.run(g)
		g.checkTime()
	}
	r.inspect(g, *stage)
	return nil
}

// reconsideredAfter is the pass after which inlining is weighed again.
const reconsideredAfter = "remove allocations"

func (r *Request) inspect(g *graph, stage string) {
	if r.Dump != nil {
		_, _ = fmt.Fprintf(r.Dump, "after %s:\n%s", stage, g)
	}
	if r.Check {
		g.check()
	}
}
