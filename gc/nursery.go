package gc

import (
	"time"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// The size of eden trades pauses against throughput. A larger one gives objects longer to die, so less is copied in
// all, but each pause copies more. Eden doubles while pauses take a noticeable share of the time and are well within
// the goal. It shrinks when one goes beyond the goal, or when they take no time to speak of.
//
// A goal that the user has given always holds. The default gives way when keeping it would cost too much throughput,
// and it depends on what becomes of survivors:
//
//   - If they soon die, a larger eden would spare copying them, so the goal gives way early.
//   - If they live on, they will be copied whatever the size. The goal is then lower, and gives way late: only because
//     objects that outlive a small eden may still die in a large one. If the last marking found that little of
//     what was promoted has died, they do not, and eden stays moderate.

const (
	// Eden doubles or halves to keep young pauses between these shares of the time.
	growShare, shrinkShare = 0.02, 0.002
	// From this size on it outgrows the processor's cache, and takes a higher share to double.
	cachedEden, growShareUncached = 16 << 20, 0.05

	defaultPauseGoal, longLivedPauseGoal = 10 * time.Millisecond, 2 * time.Millisecond
	// Eden grows past the default goal, up to longestPause, while pauses take more than this
	// share. It shrinks to the goal only while they take less than half as much.
	costlyShare, longLivedCostlyShare = 0.1, 0.35
	longestPause                      = 200 * time.Millisecond
	// Below leastEden, the fixed cost of a pause would be most of it.
	leastEden = 2 << 20
	// moderateEden is the limit while the live data is only growing.
	moderateEden = 32 << 20
	// If eden has to grow again within this many collections of shrinking, it is left alone for twice as many, and so on.
	regretRounds = 8

	// Large objects that need a collection this often may well die young.
	largeInterval = 250 * time.Millisecond
)

// edenPolicy is the part of sizing that chooses eden's size.
type edenPolicy struct {
	eden, minEden, maxEden int
	fixedNursery           bool
	pauseGoal              time.Duration
	strictGoal             bool // the user has given it

	youngShare           float64 // a moving average
	lastYoung, lastLarge time.Time
	promotedDie          bool // as the last marking found
	// rounds counts collections. The others are rounds too.
	rounds, shrunkIn, holdUntil, hold int
}

// afterYoung takes a collection of an eden that was well filled, and that had the given size.
func (e *edenPolicy) afterYoung(size int, start, end time.Time, longLived bool) {
	took := end.Sub(start)
	share := float64(took) / float64(end.Sub(e.lastYoung)+1)
	e.youngShare, e.lastYoung = (e.youngShare+share)/2, end
	e.rounds++
	goal, busy, costly, limit := e.pauseGoal, growShare, costlyShare, e.maxEden
	if longLived && !e.strictGoal {
		goal, costly = longLivedPauseGoal, longLivedCostlyShare
	}
	if longLived && !e.promotedDie {
		limit = min(moderateEden, limit)
	}
	if size >= cachedEden {
		busy = growShareUncached
	}
	switch steady := min(share, e.youngShare); {
	case size > limit && took > goal:
		e.eden = max(limit, e.floor())
	case steady > busy && 2*took <= goal:
		e.eden = max(min(2*size, e.maxEden), e.eden)
	case steady > costly && 2*took <= longestPause && !e.strictGoal:
		if e.shrunkIn > 0 && e.rounds-e.shrunkIn <= regretRounds {
			e.hold = 2 * max(e.hold, regretRounds)
			e.holdUntil, e.shrunkIn = e.rounds+e.hold, 0
		}
		e.eden = max(min(2*size, limit), e.eden)
	case took > goal && (e.strictGoal || share < costly/2 && e.rounds > e.holdUntil):
		fitting := int(float64(size) * float64(goal) / float64(took))
		if !longLived && !e.strictGoal {
			fitting = max(fitting, size/2) // the pause may not shrink with it
		}
		if fitting = max(fitting&^(maxBufferSize-1), e.floor()); fitting <= size/2 {
			e.shrunkIn = e.rounds
		}
		e.eden = fitting
	case e.youngShare < shrinkShare:
		e.eden = max(e.eden/2, min(e.eden, e.minEden))
		e.youngShare *= 2
	}
}

// floor is how far eden shrinks for the pause goal. That comes before the size that -Xms suggests.
func (e *edenPolicy) floor() int {
	if e.fixedNursery {
		return e.minEden
	}
	return min(leastEden, e.minEden)
}

// noteLarge takes a large object that needs a collection. If they come often, eden grows to take them.
func (e *edenPolicy) noteLarge(size int, now time.Time) {
	if eden := mem.AlignUp(2*largeObjectPart*size, hugePage); eden <= e.maxEden && now.Sub(e.lastLarge) < largeInterval {
		e.eden = max(e.eden, eden)
	}
	e.lastLarge = now
}

// remarkBudget leaves half of the goal for the young collection of the same pause.
func (e *edenPolicy) remarkBudget() time.Duration { return e.pauseGoal / 2 }
