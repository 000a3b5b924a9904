package embedding

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/big"
	"reflect"
	"testing"
	"time"

	"github.com/troupe-vm/troupe"
)

type (
	identifier string
	cents      int64

	item struct {
		Name  identifier
		Price cents `java:"cents"`
		Size  string
		Tags  []string
		Note  string `java:"-"`
	}
	person   struct{ Name string }
	customer struct {
		person
		Active bool
		Score  float64
	}
	order struct {
		ID       uint
		Items    []item
		Totals   map[string]int
		At       time.Time
		Customer *customer
	}
	link    struct{ Next *link }
	wrapper struct{ *troupe.Object }
)

func sampleOrder() order {
	return order{
		ID: 7, Items: []item{{Name: "tea", Price: 250, Size: "SMALL", Tags: []string{"hot"}}, {Name: "café", Price: 300, Size: "LARGE"}},
		Totals: map[string]int{"tax": 5}, At: time.Unix(1e9, 5).UTC(), Customer: &customer{person{"Ann"}, true, 0.5},
	}
}

func roundTrip[T any](ctx context.Context, t *testing.T, vm *troupe.VM, value T) {
	t.Helper()
	got(troupe.As[T](ctx, must(vm.CallStatic(ctx, "App", "echo", value)))).is(t, value)
	got(troupe.As[T](ctx, must(vm.NewValue(ctx, value)))).is(t, value)
	got(must(troupe.Func1[T, T](ctx, vm, "App", "echo"))(ctx, value)).is(t, value)
}

func TestGoValuesGoInAndComeOut(t *testing.T) {
	vm := newVM(t, troupe.WithOptions("-XX:GCStress=50"))
	bothWays(t, func(t *testing.T, ctx context.Context) {
		roundTrip(ctx, t, vm, identifier("é"))
		roundTrip(ctx, t, vm, cents(-1<<40))
		roundTrip(ctx, t, vm, uint32(math.MaxUint32))
		roundTrip(ctx, t, vm, []cents{1, 2})
		roundTrip(ctx, t, vm, []identifier{"a"})
		roundTrip(ctx, t, vm, [3]byte{1, 2, 255})
		roundTrip(ctx, t, vm, new(5))
		roundTrip(ctx, t, vm, (*int)(nil))
		roundTrip(ctx, t, vm, map[identifier][]int{"a": {1}, "b": nil})
		roundTrip(ctx, t, vm, time.Unix(-1e10, 999).UTC())
		roundTrip(ctx, t, vm, []time.Duration{math.MinInt64, math.MaxInt64})
		roundTrip(ctx, t, vm, sampleOrder())
		for _, n := range []*big.Int{big.NewInt(-128), big.NewInt(128), new(big.Int).Lsh(big.NewInt(-3), 100), nil} {
			roundTrip(ctx, t, vm, n)
		}
		tree := map[string]any{"list": []any{int32(1), map[string]any{"at": time.Second}}, "null": nil}
		got(troupe.As[any](ctx, must(vm.NewValue(ctx, tree)))).is(t, tree)

		record := got(vm.CallStatic(ctx, "Shop", "order", sampleOrder())).object(t)
		got(troupe.As[order](ctx, record)).is(t, sampleOrder())
		got(vm.CallStatic(ctx, "Shop", "total", wrapper{record})).is(t, int64(555))
		got(must(troupe.As[*wrapper](ctx, record)).Call(ctx, "id")).is(t, int32(7))
		got(must(troupe.Func1[*order, order](ctx, vm, "Shop", "order"))(ctx, new(sampleOrder()))).is(t, sampleOrder())

		got(vm.CallStatic(ctx, "Shop", "text", map[int]string{2: "b", 1: "a", 3: "c"})).is(t, "{1=a, 2=b, 3=c}")
		got(vm.CallStatic(ctx, "Shop", "sum", [][]int{{1, 2}, {3}})).is(t, int64(6))
		got(vm.CallStatic(ctx, "Shop", "sorted", []string{"b", "a", "b"})).is(t, "[a, b]")
		got(vm.CallStatic(ctx, "Shop", "setting", map[string]string{"key": "value"})).is(t, "value")
		late := time.Date(2026, 3, 1, 23, 30, 0, 0, time.FixedZone("", -5*3600))
		got(vm.CallStatic(ctx, "Shop", "zoned", late)).is(t, "2026-03-01T23:30-05:00")
		got(vm.CallStatic(ctx, "Shop", "day", late)).is(t, "2026-03-01")
		parsed := must(troupe.As[time.Time](ctx, must(vm.CallStatic(ctx, "java.time.OffsetDateTime", "parse", "2026-03-01T23:30-05:00"))))
		got(parsed.Format(time.RFC3339), nil).is(t, "2026-03-01T23:30:00-05:00")

		items := sampleOrder().Items
		got(vm.CallStatic(ctx, "Shop", "replaceFirst", items)).is(t, nil)
		got(items, nil).is(t, []item{{Name: "new", Price: 1, Size: "SMALL"}, sampleOrder().Items[1]})
		got(record.String(), nil).is(t, "Shop$Order")
	})
}

func TestMisfitsNameTheirPath(t *testing.T) {
	vm := newVM(t)
	bothWays(t, func(t *testing.T, ctx context.Context) {
		bad := sampleOrder()
		bad.Items[1].Size = "HUGE"
		got(vm.CallStatic(ctx, "Shop", "order", bad)).fails(t, "at .Items[1].Size", `no constant "HUGE"`)
		got(vm.CallStatic(ctx, "Shop", "order", person{})).fails(t, "at .Name", "no property name")
		got(vm.CallStatic(ctx, "Shop", "link", struct{}{})).fails(t, "component next")
		got(vm.CallStatic(ctx, "Shop", "sum", []any{[]any{"x"}})).fails(t, "at [0][0]", "as java.lang.Long")
		got(vm.CallStatic(ctx, "Shop", "text", map[string]any{"k": 1i})).fails(t, `at ["k"]`, "complex128")
		got(vm.CallStatic(ctx, "Shop", "text", map[any]int{1: 1, int32(1): 2})).fails(t, "two keys")
		got(vm.CallStatic(ctx, "Shop", "text", uint64(math.MaxUint64))).fails(t, "18446744073709551615")
		got(vm.CallStatic(ctx, "Shop", "text", func() {})).fails(t, "not a functional interface")

		cycle, forked := new(link), map[string]any{}
		cycle.Next, forked["a"], forked["b"] = cycle, forked, []any{forked, forked}
		got(vm.CallStatic(ctx, "Shop", "link", cycle)).fails(t, "too deeply")
		got(vm.CallStatic(ctx, "Shop", "text", forked)).fails(t, "too deeply")

		record := must(vm.CallStatic(ctx, "Shop", "order", sampleOrder()))
		got(troupe.As[struct{ Items []struct{ Cents uint8 } }](ctx, record)).fails(t, "at .Items[1].Cents", "300")
		got(troupe.As[person](ctx, record)).fails(t, "at .Name")
		got(troupe.As[[]string](ctx, []any{"a", nil})).failsWith(t, troupe.ErrNull)
		got(troupe.As[[]int8](ctx, []int32{1, 200})).fails(t, "at [1]", "200")
		got(troupe.As[string](ctx, int32(65))).fails(t, "as Go's string")
		got(troupe.As[time.Duration](ctx, must(vm.CallStatic(ctx, "java.time.Duration", "ofDays", 200_000)))).fails(t, "292 years")

		list := must(vm.NewObject(ctx, "java.util.ArrayList"))
		must(list.Call(ctx, "add", list))
		type nested []nested
		got(troupe.As[nested](ctx, list)).fails(t, "too deeply")
		got(must(troupe.As[[]any](ctx, list))[0].(*troupe.Object).ClassName(), nil).is(t, "java.util.ArrayList")
	})
}

func TestGoValuesChooseOverloads(t *testing.T) {
	vm, ctx := newVM(t), background
	ran := false
	for want, arg := range map[string]any{
		"List": []string{"a"}, "Map": map[string]int{}, "Item": sampleOrder().Items[0], "Customer": customer{},
		"Runnable": func() { ran = true }, "called": func() (string, error) { return "called", nil }, "PT1S": time.Second,
	} {
		got(vm.CallStatic(ctx, "Shop", "shape", arg)).is(t, want)
	}
	got(ran, nil).is(t, true)
	// These had an overload before a slice could be a List.
	got(vm.CallStatic(ctx, "Shop", "kind", []string{"a"})).is(t, "Object")
	got(vm.CallStatic(ctx, "Shop", "words", []any{"a"})).is(t, "array")
	got(vm.CallStatic(ctx, "Shop", "words", []any{"a"}, 1, 2)).is(t, "List")

	words := must(vm.NewObject(ctx, "java.util.ArrayList", []string{"ccc", "a", "bb"}))
	must(words.Call(ctx, "sort", func(a, b string) int { return len(a) - len(b) }))
	got(troupe.As[[]string](ctx, words)).is(t, []string{"a", "bb", "ccc"})

	divide := must(troupe.As[func(context.Context, int, int) (int, error)](ctx, must(vm.CallStatic(ctx, "Shop", "divider"))))
	got(divide(ctx, 7, 2)).is(t, 3)
	got(divide(ctx, 7, 0)).throws(t, "java.lang.ArithmeticException")
	got(troupe.As[func()](ctx, words)).fails(t, "error")
}

func TestAll(t *testing.T) {
	vm, ctx := newVM(t), t.Context()
	take := func(object any, limit int) (elements []any, _ error) {
		for element, err := range object.(*troupe.Object).All(ctx) {
			if err != nil {
				return elements, err
			} else if elements = append(elements, element); len(elements) == limit {
				break
			}
		}
		return elements, nil
	}
	list := must(vm.NewObject(ctx, "java.util.Vector", []any{"a", nil, 3}))
	iterator := must(list.Call(ctx, "iterator"))
	got(take(iterator, 1)).is(t, []any{"a"})
	got(take(iterator, 0)).is(t, []any{nil, int32(3)})
	got(take(list, 0)).is(t, []any{"a", nil, int32(3)})
	got(take(must(list.Call(ctx, "elements")), 2)).is(t, []any{"a", nil})
	got(take(must(vm.NewValue(ctx, []*string{new("a"), nil})), 0)).is(t, []any{"a", nil})
	got(take(must(vm.NewValue(ctx, []int64{1, 2})), 1)).is(t, []any{int64(1)})
	got(take(must(vm.CallStatic(ctx, "java.util.stream.IntStream", "range", 0, 2)), 0)).is(t, []any{int32(0), int32(1)})
	got(take(must(vm.CallStatic(ctx, "Shop", "naturals")), 2)).is(t, []any{int32(1), int32(2)})
	got(must(vm.GetStatic(ctx, "Shop", "closed")).(*troupe.Object).Call(ctx, "get")).is(t, int32(1))
	got(take(must(vm.CallStatic(ctx, "Shop", "reciprocals")), 0)).throws(t, "java.lang.ArithmeticException")
	got(take(must(vm.NewObject(ctx, "java.lang.Object")), 0)).fails(t, "no array")
}

func TestAwait(t *testing.T) {
	vm, ctx := newVM(t, troupe.WithPoolSize(1)), t.Context()
	future := func() *troupe.Object { return must(vm.NewObject(ctx, "java.util.concurrent.CompletableFuture")) }
	pending, result := future(), make(chan outcome)
	go func() { result <- got(troupe.Await[[]int](ctx, pending)) }()
	eventually(t, "it waits", func() bool { return must(pending.Call(ctx, "getNumberOfDependents")) == int32(1) })
	must(pending.Call(ctx, "complete", []int{1, 2}))
	(<-result).is(t, []int{1, 2})

	failed := future()
	must(failed.Call(ctx, "completeExceptionally", must(vm.NewObject(ctx, "java.io.IOException", "lost"))))
	got(troupe.Await[troupe.Void](ctx, must(failed.Call(ctx, "minimalCompletionStage")))).throws(t, "java.io.IOException")
	got(troupe.Await[string](within(t, time.Millisecond), future())).failsWith(t, context.DeadlineExceeded)
	got(troupe.Await[string](ctx, "text")).fails(t, "no CompletionStage")

	task := must(vm.NewObject(ctx, "java.util.concurrent.FutureTask", func() string { return "done" }))
	go func() { result <- got(troupe.Await[string](ctx, task)) }()
	must(task.Call(ctx, "run"))
	(<-result).is(t, "done")

	never := future()
	go func() { result <- got(troupe.Await[string](ctx, never)) }()
	must(0, vm.Close(ctx))
	(<-result).failsWith(t, troupe.ErrClosed)
}

func TestLend(t *testing.T) {
	vm := newVM(t)
	bothWays(t, func(t *testing.T, ctx context.Context) {
		text := []byte("lent")
		got(vm.CallStatic(ctx, "Shop", "upper", troupe.Lend(text))).is(t, nil)
		got(string(text), nil).is(t, "LENT")
		got(must(vm.GetStatic(ctx, "Shop", "lent")).(*troupe.Object).Call(ctx, "get")).throws(t, "java.lang.IllegalStateException")

		fill := must(troupe.Func1[any, int64](ctx, vm, "Shop", "fill"))
		got(fill(ctx, troupe.Lend(text))).is(t, int64(reflect.ValueOf(text).Pointer()))
		got(text, nil).is(t, []byte{7, 7, 7, 7})

		got(vm.CallStatic(ctx, "Shop", "upper", troupe.Lend(nil))).is(t, nil)
		got(vm.CallStatic(ctx, "Shop", "upper", text)).fails(t, "troupe.Lend")
		got(vm.NewValue(ctx, troupe.Lend(text))).fails(t, "only be an argument")
		got(vm.CallStatic(ctx, "Shop", "text", []any{troupe.Lend(text)})).fails(t, "only be an argument")
	})

	ctx, cancel := context.WithCancel(background)
	buffer := make([]byte, 1)
	if _, err := vm.CallStatic(ctx, "Shop", "scribble", troupe.Lend(buffer), cancel); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	last := bytes.Clone(buffer)
	eventually(t, "the loop has failed", func() bool { return vm.Abandoned() == 0 })
	got(buffer, nil).is(t, last)
}

func TestAwkwardGoTypes(t *testing.T) {
	type (
		Wrapper struct{ *troupe.Object }
		Outer   struct{ *Wrapper }
		Meta    struct{ Name string }
		Inner   struct{ *Meta }
		Shadow  struct {
			Inner
			Meta string
		}
		key struct{ Shown, hidden int }
	)
	vm := newVM(t)
	bothWays(t, func(t *testing.T, ctx context.Context) {
		got(vm.CallStatic(ctx, "App", "echo", Outer{})).is(t, nil)
		got(vm.CallStatic(ctx, "Shop", "text", Shadow{Meta: "m"})).is(t, "{meta=m}")
		got(vm.CallStatic(ctx, "App", "echo", [1]*uint64{nil})).is(t, []any{nil})
		got(vm.CallStatic(ctx, "Shop", "text", map[key]int{{1, 1}: 1, {1, 2}: 2})).fails(t, "two keys")
		got(vm.CallStatic(ctx, "Shop", "text", map[any]int{"c": 3, "a": 1, "b": 2})).is(t, "{a=1, b=2, c=3}")
		got(vm.CallStatic(ctx, "Shop", "classOfFirst", []int64{1})).is(t, "Long")
		half := must(vm.NewObject(ctx, "java.math.BigDecimal", "0.25"))
		got(got(half.Call(ctx, "setScale", 1, "HALF_UP")).object(t).Call(ctx, "toString")).is(t, "0.3")
	})
}

func TestFunctionForAnotherLoadersInterface(t *testing.T) {
	vm, ctx := newVM(t), background
	for range 2 {
		greeter := got(vm.CallStatic(ctx, "Shop", "isolatedGreeter")).object(t)
		got(greeter.Call(ctx, "greet", func() string { return "Go" })).is(t, "Hello, Go")
		greeter.Release()
		must(0, vm.Collect(ctx))
	}
}
