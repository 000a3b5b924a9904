package gc

// An object's age is the number of young collections that it has survived.
const (
	ageCount = 8
	maxAge   = ageCount - 1
)

const (
	// Objects of an age are not worth copying again if this many percent of them survive.
	longLivedPercent = 80
	// When that holds of at least minDirectBytes of age 1, objects go from eden straight to
	// the old space. Survival cannot be measured meanwhile, so that ends
	// after directRounds collections.
	minDirectBytes = 256 << 10
	directRounds   = 12
)

// byAge counts bytes for each age.
type byAge [ageCount]int

// tenuring decides at what age objects move to the old space.
type tenuring struct {
	age    uint8 // survivors of this age or more are promoted
	direct int   // collections left at age 0
	// longLived says that survivors were last found to live on, so a larger eden would not make them fewer.
	longLived bool
	resident  byAge // in the survivor space
}

func newTenuring() tenuring { return tenuring{age: 2} }

// adapt takes what a collection found alive, by the age that it had, and what it
// left in a survivor space of that capacity, by the age that it has now.
func (t *tenuring) adapt(survived, resident byAge, capacity int) {
	before := t.resident
	t.resident = resident
	if t.direct > 0 {
		if t.direct--; t.direct == 0 {
			t.age = 1
		}
		return
	}
	longLived := func(age uint8) bool { return before[age] > 0 && survived[age]*100 >= before[age]*longLivedPercent }
	if before[1] > 0 {
		t.longLived = longLived(1) && before[1] >= minDirectBytes
	}
	if t.longLived && before[1] > 0 {
		t.age, t.direct = 0, directRounds
		return
	}
	limit := min(t.age+1, maxAge)
	if before[1] == 0 {
		limit = t.age // there is no survival rate to go by
	}
	t.age = 1
	for kept := resident[1]; t.age < limit && kept <= capacity/2 && !longLived(t.age); kept += resident[t.age] {
		t.age++
	}
}
