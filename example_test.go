package troupe_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
)

func Example() {
	ctx := context.Background()
	vm, err := troupe.New(ctx, troupe.WithMaxHeap(64<<20))
	if err != nil {
		log.Fatal(err)
	}
	defer vm.Close(ctx)

	fmt.Println(vm.CallStatic(ctx, "java.lang.Math", "max", int32(1), int32(2)))

	n, err := vm.NewObject(ctx, "java.math.BigInteger", "18446744073709551557")
	if err != nil {
		log.Fatal(err)
	}
	defer n.Release()
	fmt.Println(n.Call(ctx, "isProbablePrime", 20))
	// Output:
	// 2 <nil>
	// true <nil>
}

func ExampleFunc1() {
	ctx := context.Background()
	vm, err := troupe.New(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer vm.Close(ctx)

	parse, err := troupe.Func1[string, int32](ctx, vm, "java.lang.Integer", "parseInt")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(parse(ctx, "42"))

	_, err = parse(ctx, "many")
	if e, ok := errors.AsType[*troupe.Exception](err); ok && e.InstanceOf("java.lang.IllegalArgumentException") {
		fmt.Println(e.ClassName, "says:", e.Message)
	}
	// Output:
	// 42 <nil>
	// java.lang.NumberFormatException says: For input string: "many"
}

func ExampleVM_Implement() {
	ctx := context.Background()
	vm, err := troupe.New(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer vm.Close(ctx)

	byLength, err := vm.Implement(ctx, "java.util.Comparator", troupe.Methods{
		"compare": func(a, b string) int { return len(a) - len(b) },
	})
	if err != nil {
		log.Fatal(err)
	}
	// A handle keeps an array in Java from one call to the next.
	words, err := vm.NewValue(ctx, []string{"three", "a", "of"})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := vm.CallStatic(ctx, "java.util.Arrays", "sort", words, byLength); err != nil {
		log.Fatal(err)
	}
	fmt.Println(words.Value(ctx))
	// Output: [a of three] <nil>
}

func ExampleWithInterrupt() {
	vm, err := troupe.New(context.Background(), troupe.WithInterrupt())
	if err != nil {
		log.Fatal(err)
	}
	defer vm.Close(context.Background())

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	_, err = vm.CallStatic(ctx, "java.lang.Thread", "sleep", time.Hour.Milliseconds())
	fmt.Println(err)
	// Output: context deadline exceeded
}

func ExampleProps() {
	root := actor.NewActorSystem().Root
	pid := root.Spawn(troupe.Props(troupe.WithMaxHeap(64 << 20)))
	defer root.Stop(pid)

	call := func(class, method string, args ...any) {
		reply, err := root.RequestFuture(pid, &actors.CallStatic{Class: class, Method: method, Args: args}, time.Minute).Result()
		if err != nil {
			log.Fatal(err)
		}
		result := reply.(*actors.Result)
		fmt.Println(result.Value, result.Err)
	}
	call("java.lang.System", "exit", 3)
	call("java.lang.Integer", "toHexString", 255) // the supervisor has restarted the VM
	// Output:
	// <nil> troupe: the VM has exited with status 3
	// ff <nil>
}
