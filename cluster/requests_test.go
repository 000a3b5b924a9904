package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/cluster/wire"
	"github.com/troupe-vm/troupe/internal/embed/api"
)

func TestValuesCross(t *testing.T) {
	t.Parallel()
	_, vm := pair(t)
	for _, value := range []any{
		nil, true, int8(-3), uint16('é'), int16(-300), int32(math.MinInt32), int64(math.MaxInt64), float32(1.5), math.Inf(-1), "", "héllo\r\n😀",
		[]byte{}, []byte{0, 255}, []bool{true, false}, []uint16{1}, []int16{-1}, []int32{1, -2}, []int64{1 << 40}, []float32{0.5}, []float64{2.5},
		[]string{"a", ""}, [][]int32{{1}, nil, {}}, []any{nil, "a", int32(1), []any{[]byte{1}}}, make([]byte, 5<<20),
	} {
		ask(t, vm, static("echo", value)).is(t, value)
	}
	ask(t, vm, static("echo", "a\xff\xfeb")).is(t, "a\ufffd\ufffdb")
	for class, value := range map[string]any{"Integer": 1, "Long": 1 << 40, "Byte": byte(200), "int[]": []int{1}, "String[]": []*string{nil}, "byte[]": []int8{-1}} {
		ask(t, vm, static("type", value)).is(t, class)
	}

	bytes, rows, zero, mixed := []int8{0, 0}, [][]int{{1}, {2}}, []float64{0}, []any{"a", []int32{1}, nil, []string{"b"}}
	ask(t, vm, static("fill", bytes, rows)).is(t, nil)
	ask(t, vm, static("negate", zero)).is(t, nil)
	ask(t, vm, static("reverse", mixed)).is(t, nil)
	got([]any{bytes, rows, math.Signbit(zero[0]), mixed}, nil).is(t, []any{[]int8{-1, -1}, [][]int{{1}, {7}}, true, []any{[]string{"b"}, nil, []int32{1}, "a"}})

	cycle := []any{nil}
	cycle[0] = cycle
	ask(t, vm, static("echo", cycle)).fails(t, "argument 1: it is nested more than 128 deep")
	ask(t, vm, static("echo", []any{1, os.Stdin})).fails(t, "argument 1: [1]: a Go *os.File cannot be sent")
	ask(t, vm, static("echo", make([]byte, maxMessageSize))).fails(t, "larger than 64 MiB")
	ask(t, vm, static("zeros", maxMessageSize)).fails(t, "the call has run, but its result: it is larger than 64 MiB")
	ask(t, vm, "nonsense").fails(t, "takes no string")
	ask(t, vm, static("absent")).fails(t, "no public static method Service.absent")
}

func TestValuesActAsInOneProcess(t *testing.T) {
	t.Parallel()
	_, remote := pair(t)
	local := must(troupe.New(t.Context(), troupe.WithClassPath(classes)))
	defer local.Close(t.Context())
	requests := func() []*actors.CallStatic {
		return []*actors.CallStatic{
			static("twice", uint32(7)), static("twice", uint(7)), static("twice", uint64(1<<40)), static("type", uint32(7)), static("type", uintptr(7)),
			static("type", []uint32{1}), static("type", []uint64{}), static("type", [][]uint{{1}}),
			static("scale", []uint32{1, 2}, 3), static("shift", []uint{1}, 40), static("shift", []uint32{1}, 40),
			static("which", api.NullString), static("which", "null"), static("type", api.NullString),
			static("hasNull", []string{"a", api.NullString}), static("hasNull", []string{"null"}),
		}
	}
	sent := requests()
	for i, r := range requests() {
		want, o := got(local.CallStatic(t.Context(), r.Class, r.Method, r.Args...)), ask(t, remote, sent[i])
		if o.value != want.value || (o.err == nil) != (want.err == nil) || !reflect.DeepEqual(sent[i].Args, r.Args) {
			t.Errorf("%s%#v gives %v, %v; want %#v and %v, %v", r.Method, sent[i].Args, o.value, o.err, r.Args, want.value, want.err)
		}
	}
}

func TestCauseDoesNotSayThatARequestHasNotStarted(t *testing.T) {
	for sentinel, crosses := range map[error]bool{ErrUnreachable: false, ErrStale: false, ErrNotListed: false, context.Canceled: true} {
		cause := fmt.Errorf("inner: %w", sentinel)
		thrown := api.Public.Exception(&api.Throwable{Class: &api.Supertypes{"java.lang.RuntimeException"}, Cause: cause})
		err := decodeError(throughBytes(encodeError(thrown)))
		got([]any{errors.Is(err, sentinel), errors.Unwrap(err).Error()}, nil).is(t, []any{crosses, cause.Error()})
	}
}

func TestErrorsCross(t *testing.T) {
	t.Parallel()
	_, vm := pair(t)
	err := ask(t, vm, static("fail")).err
	e, ok := errors.AsType[*troupe.Exception](err)
	if !ok || !e.InstanceOf("java.lang.RuntimeException") || e.Throwable() != nil {
		t.Fatalf("got %#v", err)
	}
	for _, part := range []string{"IllegalStateException: outer\n\tat Service.fail(Service.java:", "Suppressed: java.lang.Error: also", "Caused by: java.io.FileNotFoundException: inner"} {
		if trace := fmt.Sprintf("%+v", e); !strings.Contains(trace, part) {
			t.Errorf("%s\nlacks %q", trace, part)
		}
	}

	before := ask(t, vm, newCounter(10)).handle(t)
	if exit, ok := errors.AsType[*troupe.ExitError](ask(t, vm, static("exit", 3)).err); !ok || exit.Code != 3 {
		t.Errorf("got %v, want status 3", exit)
	}
	after := ask(t, vm, newCounter(20)).handle(t)
	ask(t, vm, on(before, "next")).failsWith(t, ErrStale)
	ask(t, vm, on(after, "plus", before)).failsWith(t, ErrStale)
	ask(t, vm, on(after, "next")).is(t, int32(21))
}

func TestOnlyListedClassesAreReached(t *testing.T) {
	t.Parallel()
	_, vm := pair(t)
	counter, function := ask(t, vm, newCounter(1)).handle(t), ask(t, vm, static("function")).handle(t)
	unlisted, class := ask(t, vm, static("unlisted")).handle(t), ask(t, vm, static("ownClass")).handle(t)
	for _, request := range []any{
		&actors.CallStatic{Class: "java.lang.System", Method: "nanoTime"}, &actors.CallStatic{Class: "Absent", Method: "any"},
		&actors.CallStatic{Class: "java.lang.Object", Method: "<init>"}, &actors.NewObject{Class: "Unlisted()V"},
		static("secret"), // which Service inherits
		on(counter, "getClass"), on(counter, "getClass()Ljava/lang/Class;"), on(counter, "notify"),
		on(unlisted, "reveal"), on(unlisted, "toString"), on(class, "getClassLoader"), on(function, "other"), on(function, "apply(Ljava/lang/String;)"),
	} {
		if o := ask(t, vm, request); !errors.Is(o.err, ErrNotListed) {
			t.Errorf("%+v gives %v, %v", request, o.value, o.err)
		}
	}
	ask(t, vm, on(function, "apply", "text")).is(t, "listed")
	ask(t, vm, on(counter, "equals", counter)).is(t, true)
	ask(t, vm, on(counter, "absent")).fails(t, "no public instance method")
	ask(t, vm, static("type", unlisted)).is(t, "Unlisted")
	ask(t, vm, &actors.Redefine{ClassFiles: [][]byte{must(os.ReadFile(classes + "/Unlisted.class"))}}).failsWith(t, troupe.ErrRefused)
}

func TestHandlesAreReleased(t *testing.T) {
	t.Parallel()
	member, vm := pair(t)
	first, second := ask(t, vm, newCounter(1)).handle(t), ask(t, vm, newCounter(10)).handle(t)
	got([]any{fmt.Sprint(first), first.InstanceOf("java.lang.Object")}, nil).is(t, []any{"Service$Counter", true})
	ask(t, vm, on(first, "next")).is(t, int32(2))
	ask(t, vm, on(first, "plus", second)).is(t, int32(12))
	ask(t, vm, on(nil, "next")).fails(t, "null")
	ask(t, member.Kind(kind).At(member.Address()), on(first, "next")).fails(t, "has not come through this node")
	ask(t, vm.node.Kind("other"), on(first, "next")).fails(t, "belongs to another VM")

	holder := startRole(t, "holder", member.Address())
	ask(t, vm, static("liveCounters")).is(t, int64(3))
	holder.kill()
	awaitValue(t, vm, static("liveCounters"), int64(2))

	first.Release()
	ask(t, vm, on(first, "next")).failsWith(t, ErrStale)
	awaitValue(t, vm, static("liveCounters"), int64(1))
	ask(t, vm, on(second, "next")).is(t, int32(11))
	// That was the last use of second, and liveCounters runs Go's collector.
	awaitValue(t, vm, static("liveCounters"), int64(0))
	runtime.KeepAlive(first)
}

func TestCancellationCrosses(t *testing.T) {
	t.Parallel()
	_, vm := pair(t, troupe.WithInterrupt())
	ctx, cancel := context.WithCancel(t.Context())
	sleeping := begin(t, vm, &actors.CallStatic{Context: ctx, Class: "Service", Method: "sleep", Key: "k"})
	awaitValue(t, vm, static("entries"), int32(1))
	got(vm.Request(limited(t, 50*time.Millisecond), &actors.CallStatic{Class: "Service", Method: "enter", Key: "k"})).failsWith(t, context.DeadlineExceeded)
	cancel()
	sleeping().failsWith(t, context.Canceled)
	// The interrupt counts, and the call that has timed out behind it does not.
	ask(t, vm, &actors.CallStatic{Class: "Service", Method: "entries", Key: "k"}).is(t, int32(2))

	var results []func() outcome
	for range 300 {
		results = append(results, begin(t, vm, &actors.CallStatic{Class: "Service", Method: "enter", Key: "k\xff"}))
	}
	for i, result := range results {
		result().is(t, int32(i+3))
	}
}

func TestObservationsCross(t *testing.T) {
	t.Parallel()
	member, vm := pair(t)
	messages := make(chan any, 1<<14)
	subscriber := vm.node.System().Root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) { messages <- ctx.Message() }))
	await := func(want any) {
		t.Helper()
		eventually(t, fmt.Sprintf("a %T has come", want), func() bool {
			for len(messages) > 0 {
				if reflect.TypeOf(<-messages) == reflect.TypeOf(want) {
					return true
				}
			}
			return false
		})
	}
	ask(t, vm.At(""), &actors.Subscribe{Subscriber: subscriber}).fails(t, "Kind.At")
	ask(t, vm, &actors.Subscribe{}).fails(t, "Node.System")
	ask(t, vm, &actors.Subscribe{Subscriber: subscriber}).is(t, nil)
	ask(t, vm, static("enter")).is(t, int32(1))
	await(&actors.ClassLoaded{})
	ask(t, vm, &actors.Collect{}).is(t, nil)
	await(&actors.Collected{})

	threads, _ := ask(t, vm, &actors.ListThreads{}).value.([]actors.Thread)
	dump, _ := ask(t, vm, &actors.DumpThreads{}).value.(string)
	stats, _ := ask(t, vm, &actors.ReadStats{}).value.(actors.Stats)
	if !slices.ContainsFunc(threads, func(thread actors.Thread) bool { return thread.Name == "Finalizer" && len(thread.Stack) > 0 }) ||
		!strings.Contains(dump, "Finalizer") || stats.Full.Count == 0 {
		t.Errorf("got %v, %q and %+v", threads, dump, stats)
	}
	got(0, member.Close(t.Context())).is(t, 0)
	await(&Unsubscribed{})
}

// fill gives every field a value of its own.
func fill(v reflect.Value, n *int) {
	switch *n++; v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, n)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), n)
	case reflect.String:
		v.SetString(fmt.Sprint(*n))
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(int64(*n))
	}
}

func throughBytes[M proto.Message](message M) M {
	copied := message.ProtoReflect().New().Interface()
	must(0, proto.Unmarshal(must(proto.Marshal(message)), copied))
	return copied.(M)
}

func TestProtobufFormsLoseNothing(t *testing.T) {
	var stats actors.Stats
	fill(reflect.ValueOf(&stats).Elem(), new(int))
	got(decodeStats(throughBytes(encodeStats(stats))), nil).is(t, stats)
	for _, event := range []actors.Event{
		&actors.ThreadStarted{}, &actors.ThreadEnded{}, &actors.ThreadAttached{}, &actors.ThreadDetached{},
		&actors.ClassLoaded{}, &actors.Collected{}, &actors.CycleEnded{},
	} {
		fill(reflect.ValueOf(event).Elem(), new(int))
		got(decodeEvent(throughBytes(encodeEvent(event))), nil).is(t, event)
	}

	type name string
	type level int32
	cross := func(value any) outcome {
		return got(decoder{}.value(throughBytes(must(new(encoder).value(value, 0))), 0))
	}
	for _, value := range []any{time.Second, big.NewInt(-1 << 62), time.Unix(1e9, 5).UTC(), time.Unix(-1e10, 0).In(time.FixedZone("X", -3600))} {
		cross(value).is(t, value)
	}
	cross(map[name][]level{"a": {1}}).is(t, map[any]any{"a": []int32{1}})
	cross([]any{uint32(7), new(int16(2)), [][2]byte{{1, 2}}}).is(t, []any{uint64(7), int16(2), [][]byte{{1, 2}}})

	for _, sentinel := range sentinels {
		err := decodeError(throughBytes(encodeError(fmt.Errorf("outer: %w", sentinel))))
		got(0, err).failsWith(t, sentinel)
		got(err.Error(), nil).is(t, "outer: "+sentinel.Error())
	}
	got(decodeError(throughBytes(encodeError(&troupe.InternalError{Report: "a\nb"}))), nil).is(t, &troupe.InternalError{Report: "a\nb"})
}

func TestMalformedValuesAreRefused(t *testing.T) {
	array := func(a *wire.Array) *wire.Value { return &wire.Value{Kind: &wire.Value_Array{Array: a}} }
	entries := func(m *wire.Map) *wire.Value { return &wire.Value{Kind: &wire.Value_Map{Map: m}} }
	text, deep := &wire.Value{Kind: &wire.Value_Text{}}, new(wire.Value)
	for range maxNesting + 1 {
		deep = array(&wire.Array{Elements: []*wire.Value{deep}})
	}
	for _, value := range []*wire.Value{
		deep, {Kind: &wire.Value_Byte{Byte: 128}},
		array(&wire.Array{Type: 99}), array(&wire.Array{Type: -1}), array(&wire.Array{Nesting: 1 << 30}),
		array(&wire.Array{Type: wire.Array_INT, Packed: []byte{1}}), array(&wire.Array{Type: wire.Array_INTEGER, Elements: []*wire.Value{text}}),
		array(&wire.Array{Type: wire.Array_STRING, Elements: []*wire.Value{nil}}),
		entries(&wire.Map{Keys: []*wire.Value{text}}), entries(&wire.Map{Keys: []*wire.Value{array(nil)}, Values: []*wire.Value{text}}),
	} {
		if decoded, err := (decoder{}).value(value, 0); err == nil {
			t.Errorf("%v is taken for %#v", value, decoded)
		}
	}
}
