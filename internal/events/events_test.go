package events_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/troupe-vm/troupe/internal/events"
)

func TestListenersAreCalledInOrder(t *testing.T) {
	var topic events.Topic[string]
	var heard []string
	listener := func(name string) func(string) {
		return func(event string) { heard = append(heard, name+" "+event) }
	}
	topic.Publish("unheard")
	if topic.HasListeners() {
		t.Error("a new topic has listeners")
	}
	topic.Listen(listener("b"))
	topic.Listen(listener("c"))
	topic.ListenFirst(listener("a"))
	topic.Publish("x")
	if want := []string{"a x", "b x", "c x"}; !slices.Equal(heard, want) || !topic.HasListeners() {
		t.Errorf("heard %q, want %q", heard, want)
	}
}

func TestAListenerAddedDuringAnEventHearsOnlyLaterOnes(t *testing.T) {
	var topic events.Topic[int]
	var heard []int
	topic.Listen(func(event int) {
		if event == 1 {
			topic.Listen(func(event int) { heard = append(heard, event) })
		}
	})
	topic.Publish(1)
	topic.Publish(2)
	if !slices.Equal(heard, []int{2}) {
		t.Errorf("heard %v, want only 2", heard)
	}
}

func TestNoConcurrentListenerIsLost(t *testing.T) {
	const listeners = 200
	var topic events.Topic[*int]
	var adding sync.WaitGroup
	for range listeners {
		adding.Go(func() {
			topic.Listen(func(count *int) { *count++ })
			topic.Publish(new(int))
		})
	}
	adding.Wait()
	count := 0
	topic.Publish(&count)
	if count != listeners {
		t.Errorf("%d of %d listeners were called", count, listeners)
	}
}
