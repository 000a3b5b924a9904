// These tests use the bindings of ../java, which the command's tests add to this package through an overlay.
package zoo_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"weak"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/bind"
	"github.com/troupe-vm/troupe/cmd/troupe-bind/testdata/zoo"
	"github.com/troupe-vm/troupe/internal/embed/api"
)

var (
	ctx = context.Background()
	vm  *troupe.VM
)

func newVM() *troupe.VM {
	return must(troupe.New(ctx, troupe.WithClassPath(os.Getenv("ZOO_CLASSES")), troupe.WithMaxHeap(64<<20)))
}

func TestMain(m *testing.M) {
	vm = newVM()
	defer vm.Close(ctx)
	m.Run()
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(fmt.Sprintf("%+v", err))
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func failure[T any](_ T, err error) error { return err }

func fails(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func TestValues(t *testing.T) {
	for _, ctx := range []context.Context{ctx, t.Context()} {
		equal(t, must(zoo.Zoo_Many(ctx, vm, true, -1, 'é', -2, -3, -4, 1.5, -2.5, "text")), "true -1 é -2 -3 -4 1.5 -2.5 text")
		equal(t, must(zoo.Zoo_Join(ctx, vm, "-", 1, "two", nil, zoo.AnimalDiet_MEAT)), "1-two-null-MEAT")
		equal(t, must(zoo.Zoo_Join(ctx, vm, "-")), "")
		equal(t, must(zoo.Zoo_Any(ctx, vm, "text")), any("text"))
		equal(t, must(zoo.Zoo_Boxed(ctx, vm, 3)), 3)
		equal(t, must(zoo.Zoo_Available(ctx, vm, strings.NewReader("four"))), 4)
		buffer := make([]byte, 2)
		check(zoo.Zoo_Fill(ctx, vm, buffer))
		equal(t, buffer, []byte{0xfe, 0xfe})
	}
	fails(t, failure(zoo.Zoo_Boxed(ctx, vm, "three")), "argument 1 of boxed")
}

func TestNull(t *testing.T) {
	equal(t, must(zoo.Zoo_Echo(ctx, vm, "null")), "null")
	equal(t, must(zoo.Zoo_Echo(ctx, vm, "")), "")
	equal(t, errors.Is(failure(zoo.Zoo_Echo(ctx, vm, bind.Null)), troupe.ErrNull), true)
	equal(t, errors.Is(failure(zoo.Zoo_Boxed(ctx, vm, nil)), troupe.ErrNull), true)
	equal(t, must(zoo.Zoo_SameDiet(ctx, vm, "")), "")
	none := must(must(zoo.NewZoo(ctx, vm)).Get(ctx, 0))
	equal(t, none, nil)
	fails(t, failure(none.Speak(ctx, 1)), "zoo.Animal.speak: the object is null")
	fails(t, failure(zoo.NewZoo(ctx, nil)), "the VM is nil")
}

func TestNoAllocation(t *testing.T) {
	z := must(zoo.NewZoo(ctx, vm))
	equal(t, must(zoo.Zoo_Sum(ctx, vm, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10)), 55)
	equal(t, testing.AllocsPerRun(100, func() {
		must(zoo.Zoo_Add(ctx, vm, 1000, 2000))
		must(z.Plus(ctx, 1000, 2000))
		must(zoo.Zoo_Sum(ctx, vm, 1000, 2000, 3000, 4000, 5000, 6000, 7000, 8000, 9000, 10000))
	}), 0)
}

func TestSubtypes(t *testing.T) {
	z, cat := must(zoo.NewZoo(ctx, vm)), must(zoo.NewCat_int(ctx, vm, 3))
	check(z.Add(ctx, cat))
	equal(t, must(z.AddAll(ctx, must(zoo.NewCat(ctx, vm)))), 1)
	equal(t, must(z.AddAll(ctx)), 0)
	first := must(z.Get(ctx, 0))
	equal(t, must(first.Speak(ctx, 2)), "meowmeow")
	equal(t, must(cat.Greeting(ctx)), "hello")
	equal(t, must(cat.CompareTo(ctx, first)), 0)
	equal(t, must(first.Equals(ctx, cat)), true)
	equal(t, must(cat.FromHidden(ctx))+must(zoo.Cat_StaticFromHidden(ctx, vm)), 15)
	equal(t, must(must(zoo.NewCatKitten(ctx, vm, cat, 1)).Sum(ctx)), 4)
	equal(t, must(must(cat.Tagged(ctx, "Tom")).Tag(ctx)), "Tom")

	again, ok := zoo.AsCat(first)
	equal(t, ok && must(again.Lives(ctx)) == 3, true)
	_, ok = zoo.AsCat(z)
	equal(t, ok, false)
	equal(t, must(must(troupe.As[*zoo.Cat](ctx, first)).Lives(ctx)), 3)
	fails(t, failure(troupe.As[*zoo.Cat](ctx, z)), "zoo.Cat")
	fails(t, failure((*zoo.Cat)(z).Lives(ctx)), "cannot use zoo.Zoo as zoo.Cat")

	all := must(z.ToArray(ctx))
	check(zoo.Zoo_Reverse(ctx, vm, all))
	equal(t, must(all[1].Equals(ctx, cat)), true)
	equal(t, must(vm.CallStatic(ctx, "zoo.Zoo", "chorus", cat)), any("hello meowmeow MEAT"))
}

func TestSequences(t *testing.T) {
	z := must(zoo.NewZoo(ctx, vm))
	cat := must(must(zoo.NewCat(ctx, vm)).Tagged(ctx, "Tom"))
	must(z.AddAll(ctx, cat, cat))
	var sounds string
	for animal, err := range z.All(ctx) {
		sounds += must(must(animal, err).Speak(ctx, 1))
	}
	equal(t, sounds, "meowmeow")
	equal(t, must(must(must(z.List(ctx)).Slice(ctx))[1].Diet(ctx)), zoo.AnimalDiet_MEAT)
	equal(t, must(must(cat.Tags(ctx)).Slice(ctx)), []string{"Tom", "Tom"})
	equal(t, must(must(z.Diets(ctx)).Slice(ctx)), []zoo.AnimalDiet{zoo.AnimalDiet_PLANTS, zoo.AnimalDiet_MEAT})
	equal(t, must(must(must(zoo.Zoo_Table(ctx, vm)).Slice(ctx))[0].Slice(ctx)), []string{"a", "b"})
}

func TestFields(t *testing.T) {
	cat := must(zoo.NewCat(ctx, vm))
	check(cat.SetLives(ctx, -1))
	equal(t, must(cat.Lives(ctx)), -1)
	check(cat.SetWeight(ctx, 1<<40))
	equal(t, must(cat.Weight(ctx)), 1<<40)
	check(cat.SetTagField(ctx, "Tom"))
	equal(t, must(cat.TagField(ctx)), "Tom")
	equal(t, must(zoo.Cat_Breed(ctx, vm)), "tabby")
	check(zoo.Cat_SetBreed(ctx, vm, "manx"))
	equal(t, must(vm.GetStatic(ctx, "zoo.Cat", "breed")), any("manx"))
}

func TestConstants(t *testing.T) {
	for name, constant := range map[string]any{
		"TEXT": zoo.Awkward_TEXT, "TINY": zoo.Awkward_TINY, "INFINITE": zoo.Awkward_INFINITE, "LARGEST": zoo.Awkward_LARGEST,
		"LEAST": zoo.Awkward_LEAST, "LAST": zoo.Awkward_LAST, "SMALL": zoo.Awkward_SMALL, "YES": zoo.Awkward_YES,
	} {
		equal(t, constant, must(vm.GetStatic(ctx, "zoo.Awkward", name)))
	}
	equal(t, math.IsNaN(zoo.Awkward_NAN) && math.Signbit(zoo.Awkward_NEGATIVE_ZERO), true)
	equal(t, zoo.Cat_LEGS, 4)
}

func TestEnums(t *testing.T) {
	equal(t, must(zoo.AnimalDiet_Values(ctx, vm)), []zoo.AnimalDiet{"PLANTS", "MEAT"})
	equal(t, must(zoo.Zoo_SameDiet(ctx, vm, zoo.AnimalDiet_MEAT)), zoo.AnimalDiet_MEAT)
	equal(t, must(zoo.AnimalDiet_MEAT.Label(ctx, vm)), "raw")
	equal(t, must(zoo.AnimalDiet_MEAT.NameField(ctx, vm)), "steak")
	equal(t, must(zoo.Zoo_Labels(ctx, vm, zoo.AnimalDiet_PLANTS, zoo.AnimalDiet_MEAT)), "greens,raw")
	equal(t, must(vm.CallStatic(ctx, "java.lang.String", "valueOf", zoo.AnimalDiet_MEAT)), any("MEAT"))
	fails(t, failure(zoo.Zoo_SameDiet(ctx, vm, "FISH")), `has no constant "FISH"`)
	fails(t, failure(zoo.AnimalDiet("").NameField(ctx, vm)), "NullPointerException")
}

type cow struct{ closed bool }

func (c cow) Speak(ctx context.Context, times int32) (string, error) {
	if c.closed {
		return "", must(zoo.NewZooClosedException(ctx, vm, "asleep", 22))
	}
	return strings.Repeat("moo", int(times)), nil
}

func (cow) Diet(context.Context) (zoo.AnimalDiet, error) { return zoo.AnimalDiet_PLANTS, nil }

type politeCow struct{ cow }

func (politeCow) Greeting(context.Context) (string, error) { return "good day", nil }

func TestImplementations(t *testing.T) {
	chorus := func(value zoo.AnimalMethods) (string, error) {
		return zoo.Zoo_Chorus(ctx, vm, must(zoo.ImplementAnimal(ctx, vm, value)))
	}
	equal(t, must(chorus(cow{})), "hello moomoo PLANTS")
	equal(t, must(chorus(politeCow{})), "good day moomoo PLANTS")
	closed, _ := errors.AsType[*zoo.ZooClosedException](failure(chorus(cow{closed: true})))
	equal(t, must(closed.GetHour(ctx)), 22)
	equal(t, must(zoo.ImplementAnimal(ctx, vm, nil)), nil)

	keeper := zoo.ZooKeeperFunc(func(ctx context.Context, cat *zoo.Cat, diet zoo.AnimalDiet) (string, error) {
		return fmt.Sprint(must(cat.Lives(ctx)), " ", diet), nil
	})
	cat := must(zoo.NewCat(ctx, vm))
	equal(t, must(zoo.Zoo_Count(ctx, vm, keeper, cat)), "9 PLANTS")
	equal(t, must(zoo.Zoo_Count(ctx, vm, must(zoo.ImplementZooKeeper(ctx, vm, keeper)), cat)), "9 PLANTS")
	equal(t, must(zoo.Zoo_Labels(ctx, vm, zoo.AnimalLabelledFunc(func(context.Context) (string, error) { return "mine", nil }))), "mine")
	equal(t, must(zoo.Zoo_Fold(ctx, vm, func(a, b int32) int32 { return a * b })), 12)
}

func TestNames(t *testing.T) {
	a := must(zoo.NewAwkward(ctx, vm))
	equal(t, []int32{
		must(a.SizeField(ctx)), must(a.Size(ctx)), must(a.Size_(ctx)), must(a.ReadByte_(ctx)), must(a.Release(ctx)), must(a.JavaObject_(ctx)), must(a.X名前_(ctx)),
	}, []int32{1, 2, 3, 4, 5, 6, 7})
	equal(t, must(a.Keywords(ctx, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2)), 3)
	equal(t, []string{
		must(a.Date(ctx)), must(a.Date_UtilDate(ctx, nil)), must(a.Date_SqlDate(ctx, nil)),
		must(a.Date_long(ctx, 1)), must(a.Date_Long(ctx, 1)), must(a.Date_intArrayArray(ctx, nil)),
	}, []string{"none", "util", "sql", "long", "Long", "parts"})
	equal(t, must(must(zoo.NewZooTwin(ctx, vm, 1, "one")).Name(ctx)), "one")
	equal(t, must(zoo.OtherTwin_Which(ctx, vm)), 2)
	equal(t, fmt.Sprint(a), fmt.Sprint(a.JavaObject()))
}

func TestSecondVM(t *testing.T) {
	other := newVM()
	check(zoo.Cat_SetBreed(ctx, other, "sphynx"))
	var calls sync.WaitGroup
	for _, in := range []*troupe.VM{vm, other, vm, other} {
		calls.Go(func() {
			equal(t, must(zoo.Cat_Breed(ctx, in)) == "sphynx", in == other)
			equal(t, must(zoo.Zoo_Length(ctx, in, "four")), 4)
		})
	}
	calls.Wait()
	z := must(zoo.NewZoo(ctx, other))
	fails(t, z.Add(ctx, must(zoo.NewCat(ctx, vm))), "another VM")

	err := fmt.Errorf("closing: %w", zoo.Zoo_Close(ctx, other, 18))
	var io *zoo.IOException
	var closed *zoo.ZooClosedException
	if !errors.As(err, &io) || !errors.As(err, &closed) {
		t.Fatalf("%+v", err)
	}
	equal(t, must(closed.GetHour(ctx)), 18)
	equal(t, errors.As(closed, &io), false)

	backend := weak.Make((*byte)(reflect.ValueOf(api.VMOf(other).BackendIfOpen()).UnsafePointer()))
	check(other.Close(ctx))
	equal(t, io.Error(), "java.io.IOException: wrapped")
	equal(t, failure(z.Plus(ctx, 1, 2)), troupe.ErrClosed)
	equal(t, failure(zoo.Zoo_Length(ctx, other, "")), troupe.ErrClosed)
	for i := 0; i < 1000 && backend.Value() != nil; i++ {
		runtime.GC()
	}
	equal(t, backend.Value() == nil, true)
	runtime.KeepAlive(z)
}

func TestOtherClassPath(t *testing.T) {
	stale := bind.Member[int32]{Kind: bind.Method, Class: "zoo.Zoo", Name: "add", Descriptor: "(I)I"}
	fails(t, failure(stale.Call(ctx, vm, bind.Int(1))), "generate the bindings")
}
