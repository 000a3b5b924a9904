package troupe

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"time"

	"github.com/troupe-vm/troupe/internal/embed/api"
)

// As converts what a call has returned, or any handle, to a Go type.
//
//	Go type                  From Java
//	a number, named or not   any number that it holds exactly
//	a string, named or not   String, or an enum's name
//	a slice or an array      an array or a Collection
//	a map                    Map
//	a struct                 a record, a bean or a Map, by the names of the fields
//	time.Time                Instant, ZonedDateTime, OffsetDateTime, LocalDateTime, LocalDate, Date
//	time.Duration, *big.Int  Duration, BigInteger
//	a pointer                null, or what its element takes
//	a func                   a functional interface; the func must end in an error, and may begin with a context
//	*Object                  any object, as a handle
//
// Where the type is any, a List or a Set becomes a []any, and a Map whose keys are strings a map[string]any.
// A field's name can be given by a tag, as in `java:"name"`, and `java:"-"` leaves it out.
// The error for a value that does not fit names its path, as in "at [2].Price".
func As[T any](ctx context.Context, value any) (result T, err error) {
	if _, discard := any(result).(Void); discard {
		return result, nil
	}
	if err = convert(ctx, value, reflect.ValueOf(&result).Elem(), 0); err != nil {
		var zero T
		return zero, err
	}
	return result, nil
}

// convert stores a value in a variable. Handles are the VM's to convert, and the rest has been copied already.
func convert(ctx context.Context, value any, variable reflect.Value, depth int) error {
	v, to := reflect.ValueOf(value), variable.Type()
	object, isObject := objectIn(value)
	switch {
	case value == nil || isObject && object == nil:
		return errorAt(depth, api.CheckNull(to))
	case v.Type() == to && to != reflect.TypeFor[[]any]():
		variable.Set(v)
	case isObject:
		result, err := object.do(ctx, api.Request{Action: api.CopyOut, Result: to})
		if err != nil {
			return err
		}
		variable.Set(reflect.ValueOf(result))
	case depth > api.MaxNesting:
		return errors.New("values are nested too deeply")
	case v.Kind() == reflect.Slice && (to.Kind() == reflect.Slice || to.Kind() == reflect.Array && to.Len() == v.Len()):
		if to.Kind() == reflect.Slice {
			variable.Set(reflect.MakeSlice(to, v.Len(), v.Len()))
		}
		for i := range v.Len() {
			if err := convert(ctx, v.Index(i).Interface(), variable.Index(i), depth+1); err != nil {
				return errorAt(depth, api.At(err, fmt.Sprintf("[%d]", i)))
			}
		}
	default:
		result, err := api.Scalar(v, to)
		if err != nil {
			return errorAt(depth, err)
		}
		variable.Set(result)
	}
	return nil
}

// errorAt names this package, once.
func errorAt(depth int, err error) error {
	if err == nil || depth > 0 {
		return err
	}
	return fmt.Errorf("troupe: %w", err)
}

// Lend returns an argument that gives a call the bytes themselves, as a direct ByteBuffer or a
// MemorySegment, whichever its parameter takes. Once the call has returned, also by being
// cancelled, Java's use of the buffer or of any view of it throws IllegalStateException.
//
// Ending a loan costs a handshake with each running Java thread, so copying a small slice is quicker.
func Lend(bytes []byte) any { return api.Loan{Bytes: bytes} }

// All yields the elements of an array, Iterable, Iterator, Enumeration or Stream, each as a call would return it.
// After an error it yields no more. It takes only the elements that it yields, and closes a Stream at the end.
func (o *Object) All(ctx context.Context) iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		wanted := true
		err := o.each(ctx, func(element any) bool {
			wanted = yield(element, nil)
			return wanted
		})
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}

func (o *Object) each(ctx context.Context, visit func(any) bool) (err error) {
	iterator, opener := o, ""
	switch {
	case o == nil:
		return errNullObject
	case o.ClassName() != "" && o.ClassName()[0] == '[':
		elements, err := o.do(ctx, api.Request{Action: api.CopyElements})
		all, _ := elements.([]any)
		for i := 0; i < len(all) && visit(all[i]); {
			i++
		}
		return err
	case o.InstanceOf("java.util.Iterator"):
	case o.InstanceOf("java.lang.Iterable"):
		opener = "iterator()"
	case o.InstanceOf("java.util.Enumeration"):
		opener = "asIterator()"
	case o.InstanceOf("java.util.stream.BaseStream"):
		opener = "iterator()"
		defer func() { err = errors.Join(err, o.closeStream(ctx)) }()
	default:
		return fmt.Errorf("troupe: a %s is no array, Iterable, Iterator, Enumeration or Stream", o)
	}
	if opener != "" {
		if iterator, err = asObject(o.Call(ctx, opener)); err != nil {
			return err
		}
		defer iterator.Release()
	}
	for {
		element, err := iterator.do(ctx, api.Request{Action: api.NextElement})
		if _, end := element.(api.End); err != nil || end || !visit(element) {
			return err
		}
	}
}

// closeStream does so even if the context has ended, but then waits only briefly.
func (o *Object) closeStream(ctx context.Context) error {
	if ctx.Err() != nil {
		var cancel func()
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	_, err := o.Call(ctx, "close()")
	return err
}

// Await waits for a CompletionStage or a Future, and returns its result as [As] would. It holds no thread meanwhile.
// If the future fails, the error is its cause, as an [*Exception]. If ctx ends first, the future is left as it is.
//
// A Future that is no CompletionStage has no way to call back. It is asked at intervals of a tenth of the time waited, up to 100 ms.
func Await[T any](ctx context.Context, future any) (result T, err error) {
	object, _ := objectIn(future)
	switch {
	case object.InstanceOf("java.util.concurrent.CompletionStage"):
		if object, err = asObject(object.Call(ctx, "toCompletableFuture")); err == nil {
			defer object.Keep().Release()
			err = awaitCompletion(ctx, object)
		}
	case object.InstanceOf("java.util.concurrent.Future"):
		err = pollFuture(ctx, object)
	default:
		err = fmt.Errorf("troupe: cannot await %v, which is no CompletionStage or Future", future)
	}
	if err != nil {
		return result, err
	}
	request := api.Request{Action: api.CallMethod, Member: "get()", Result: reflect.TypeFor[T]()}
	if _, discard := any(result).(Void); discard {
		request.Result = reflect.TypeFor[*Object]()
	}
	value, err := object.do(ctx, request)
	if thrown, ok := errors.AsType[*Exception](err); ok && thrown.ClassName == "java.util.concurrent.ExecutionException" && thrown.Unwrap() != nil {
		err = thrown.Unwrap()
	}
	result, _ = value.(T) // it is nil, or a T
	return result, err
}

func awaitCompletion(ctx context.Context, future *Object) error {
	done := make(chan struct{})
	listener, err := asObject(future.handle().VM().Do(ctx, api.Request{Action: api.Implement, Class: "java.util.function.BiConsumer", Methods: Methods{
		"accept": func(value, failure *Object) {
			value.Release()
			failure.Release()
			close(done)
		},
	}}))
	if err != nil {
		return err
	}
	defer listener.Keep().Release() // the wait may outlast a scope
	stage, err := asObject(future.Call(ctx, "whenComplete", listener))
	if err != nil {
		return err
	}
	stage.Release()
	return awaitSignal(ctx, future, done)
}

func pollFuture(ctx context.Context, future *Object) error {
	const shortest, longest = 50 * time.Microsecond, 100 * time.Millisecond
	for start := time.Now(); ; {
		if done, err := future.Call(ctx, "isDone()"); err != nil || done == true {
			return err
		}
		if err := awaitSignal(ctx, future, time.After(min(max(time.Since(start)/10, shortest), longest))); err != nil {
			return err
		}
	}
}

// awaitSignal waits for a channel, unless the context or the object's VM ends first.
func awaitSignal[T any](ctx context.Context, o *Object, signal <-chan T) error {
	select {
	case <-signal:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-o.handle().VM().Done():
		return o.handle().VM().Err()
	}
}
