package jit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/sharedcache"
	"github.com/troupe-vm/troupe/jit/internal/replay"
	"github.com/troupe-vm/troupe/jit/internal/scratch"
	"github.com/troupe-vm/troupe/jit/internal/ssa"
	"github.com/troupe-vm/troupe/thread"
)

// No two runs compile exactly the same code, so a cache that kept it all would never stop growing.
// It keeps the code of a program's first trainingRuns runs, and of any later run that loads a new class.
const trainingRuns = 5

// aotCache is the optimized code that earlier runs of one program have left in the shared cache.
type aotCache struct {
	cache    *sharedcache.Cache
	runs     func() int // that have left code
	noteRun  func()
	recorder scratch.Spare[replay.Recorder]
}

// UseCache has the optimizer's code kept for later runs, unless the options tune or debug the compilers
// themselves. It must come before the first Compile.
func (c *Compiler) UseCache(cache *sharedcache.Cache) {
	if o := &c.options; o.Level != options.Warm || o.Count >= 0 || o.Check || o.Deopt != 0 || o.Inlining || len(o.Dump) > 0 || o.First != 0 || o.Last >= 0 {
		return
	}
	m, key := &aotCache{cache: cache}, sharedcache.KeyOf("runs")
	m.runs = sync.OnceValue(func() int {
		runs := 0
		for run := range cache.Find(sharedcache.Run, key) {
			cache.Use(run)
			runs++
		}
		return runs
	})
	m.noteRun = sync.OnceFunc(func() { cache.Add(sharedcache.Run, key, []byte{byte(m.runs())}) })
	c.aotCache, c.classIndex.identify = m, (*model.Class).Identity
}

// Fence returns a task that calls passed when all the tasks before it are done.
func Fence(passed func()) Task { return Task{chore: fence, done: passed} }

// FinishTraining lets the optimizer finish the tasks that are waiting, so that an archive has the code of
// every method that became hot, however busy the machine was. It does nothing in other runs.
func (c *Compiler) FinishTraining(t *thread.Thread) {
	const longest = 5 * time.Second // half of what a container gets between SIGTERM and SIGKILL
	if c.aotCache == nil || !c.aotCache.cache.WritesArchives() {
		return
	}
	passed := make(chan struct{})
	c.submit(Fence(func() { close(passed) }))
	t.Blocking(func() {
		select {
		case <-passed:
		case <-time.After(longest):
		}
	})
}

// keyOf need not be exact, since a record says all that its code depends on.
func (m *aotCache) keyOf(body *model.Body, entry int32) sharedcache.Key {
	identity := body.Method().Class().Identity()
	return sharedcache.KeyOf(string(identity[:]), body.Method().Name(), body.Method().Descriptor(), strconv.Itoa(int(entry)))
}

// has needs VM access.
func (m *aotCache) has(body *model.Body, entry int32) bool {
	return m != nil && m.runs() > 0 && m.cache.Has(sharedcache.Code, m.keyOf(body, entry))
}

// errNotCached is the outcome of an early task for which the cache has nothing that suits the VM so far.
var errNotCached = errors.New("no cached code suits it yet")

func (m *aotCache) loadOrCompile(s *recordingOracle, task Task, r *ssa.Request, spent [][]byte) outcome {
	var key sharedcache.Key
	s.Answering(func() { key = m.keyOf(task.body, task.entry) })
	loaded := m.load(s, key, spent)
	switch {
	case loaded.fromAOTCache:
		return loaded
	case task.early:
		return outcome{err: fmt.Errorf("%w%s", errNotCached, loaded.provenance())}
	}
	done := m.compile(s, key, r)
	done.Rejected = loaded.Rejected
	return done
}

// load tries only what is newer than any code that has been discarded in this run.
func (m *aotCache) load(s *recordingOracle, key sharedcache.Key, spent [][]byte) (done outcome) {
	if m.runs() == 0 {
		return done
	}
	for entry := range m.cache.Find(sharedcache.Code, key) {
		id := classfile.DigestOf(entry.Data)
		if slices.ContainsFunc(spent, func(other []byte) bool { return slices.Equal(other, id[:]) }) {
			break
		}
		err := errOutdated
		s.Answering(func() {
			var profiles map[uint32][]layout.Counters
			s.Restart()
			if done.Code, profiles, err = replay.ReplayRecord(entry.Data, s, s.profileCopies); err == nil {
				err = s.adoptProfiles(done.Code.Assumptions, profiles)
			}
		})
		if err == nil {
			m.cache.Use(entry)
			done.ID, done.fromAOTCache = id[:], true
			return done
		}
		done.Code, done.Rejected = nil, append(done.Rejected, err)
	}
	s.Answering(s.Restart)
	return done
}

// compile runs the optimizer, and keeps its code if this is a training run.
func (m *aotCache) compile(s *recordingOracle, key sharedcache.Key, r *ssa.Request) (done outcome) {
	if m.cache.ReadOnly() || !m.cache.Training() && m.runs() >= trainingRuns && m.cache.Added(sharedcache.Class) == 0 {
		done.Code, done.err = ssa.Compile(s.oracle, r)
		return done
	}
	defer func() {
		if reason := recover(); reason == errOutdated { //nolint:errorlint // it is never wrapped
			done.err = errOutdated
		} else if reason != nil {
			panic(reason)
		}
	}()
	recorder := m.recorder.Take()
	defer m.recorder.GiveBack(recorder)
	recorder.Start(s, func(ask func()) {
		defer s.access()()
		s.answer(ask)
	})
	if done.Code, done.err = ssa.Compile(recorder, r); done.err == nil {
		if record, err := recorder.Record(done.Code); err == nil {
			m.noteRun()
			m.cache.Add(sharedcache.Code, key, record)
		}
	}
	return done
}
