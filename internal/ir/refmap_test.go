package ir

import (
	"slices"
	"strings"
	"testing"
)

// refsAt shows the references at the first instruction of a kind: before it, then in its call.
func (l lowered) refsAt(op Op) string {
	maps := NewRefMaps(l.Program, l.descriptors)
	index := int32(slices.IndexFunc(l.Code, func(in Instr) bool { return in.Op == op }))
	var names []string
	for _, slot := range maps.At(index, false) {
		names = append(names, l.name(slot))
	}
	names = append(names, "|")
	for _, slot := range maps.At(index, true) {
		names = append(names, l.name(slot))
	}
	return strings.Join(names, " ")
}

func TestRefMaps(t *testing.T) {
	const call = "invokestatic Test f ()V"
	for _, test := range []struct{ name, descriptor, source, want string }{
		{"a variable counts while it is still to be read", "(LA;LA;)LA;", call + ", aload_1, areturn", "v1 | v1"},
		{"not if it is written first", "(LA;)LA;", call + ", aconst_null, astore_0, aload_0, areturn", "|"},
		{"nor if it is only copied", "(LA;)V", call + ", aload_0, astore_1, return", "|"},
		{"a copy that is read counts", "(LA;)LA;", call + ", aload_0, astore_1, aload_1, areturn", "v0 | v0"},
		{"a pending load leaves the value in its local", "(LA;)LA;", "aload_0, " + call + ", areturn", "v0 | v0"},
		{"the callee answers for arguments", "(LA;J)V", "aload_0, lload_1, aload_0, invokestatic Test f (LA;J[I)V, return", "s0 s3 |"},
		{"a result is not there yet", "()LA;", "invokestatic Test f ()LA;, astore_0, aload_0, areturn", "|"},
		{
			"a handler reads what the result would replace", "(LA;)LA;",
			"from:, invokestatic Test f ()I, to:, istore_0, aconst_null, areturn, handler:, aload_0, areturn, catch from to handler", "v0 | v0",
		},
		{"the exception is not there yet", "()V", "from:, " + call + ", to:, return, handler:, athrow, catch from to handler", "|"},
		{
			"a local that is an int on one path is dead", "(LA;I)V",
			"iload_1, ifeq join, iconst_1, istore_0, join:, " + call + ", return", "|",
		},
		{"a loop carries a reference round", "([I)V", "top:, aload_0, arraylength, pop, " + call + ", goto top", "v0 | v0"},
		{"a shuffle is followed", "(LA;I)LA;", "aload_0, iload_1, swap, " + call + ", areturn", "s1 | s1"},
		{"an object that awaits its constructor", "()V", "new A, " + call + ", invokespecial A <init> ()V, return", "s0 | s0"},
	} {
		if got := lower(t, Signature{Descriptor: test.descriptor}, test.source).refsAt(InvokeStatic); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestRefMapsKeepTheLockedObject(t *testing.T) {
	l := lower(t, Signature{Descriptor: "()V", Synchronized: true}, "top:, invokestatic Test f ()V, goto top")
	if got := l.refsAt(InvokeStatic); got != "lock | lock" {
		t.Errorf("got %q", got)
	}
}

func TestAppendixIsPassedOnlyIfItFits(t *testing.T) {
	for ints, want := range map[int]string{252: "s0 s253 s254 |", 253: "s0 s254 |"} {
		source := "aload_0, " + strings.Repeat("iconst_0, ", ints) +
			"aload_0, invokevirtual java/lang/invoke/MethodHandle invokeExact (" + strings.Repeat("I", ints) + "LA;)V, return"
		if got := lower(t, Signature{Descriptor: "(LA;)V"}, source).refsAt(InvokeLinked); got != want {
			t.Errorf("after %d ints: got %q, want %q", ints, got, want)
		}
	}
}
