package verify_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/classloader/internal/verify"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classtest"
)

// classWith returns class V with one method, which is static if it is named s.
func classWith(version uint16, signature, source string) []byte {
	c := classtest.New("V", version)
	c.AddField(0, "f", "I")
	var flags uint16
	if signature[0] == 's' {
		flags = classfile.AccStatic
	}
	i := strings.IndexByte(signature, '(')
	c.AddMethod(flags, signature[:i], signature[i:], c.Code(4, 4, source))
	return c.Bytes()
}

const (
	object     = "Ljava/lang/Object;"
	initObject = "invokespecial java/lang/Object <init> ()V"
	same       = "the same"
)

// rules gives, for each method, part of the error from type checking and from
// inference, or "" if it passes.
var rules = []struct{ signature, source, checked, inferred string }{
	{"s(I)I", "iload_0, ireturn", "", ""},
	{"s(I)" + object, "iload_0, areturn", "expected java/lang/Object, found int", same},
	{"s()I", "return", "expected int, found void", same},
	{"s()V", "iconst_0, ireturn", "expected void, found int", same},
	{"s()V", "nop", "falls through code end", same},
	{"s()V", "pop, return", "underflow", same},
	{"s()V", "lconst_0, lconst_0, iconst_0, return", "overflow", same},
	{"s()V", "lconst_0, lstore_3, return", "Illegal local variable number 3", same},
	{"s()V", "bytes 224, return", "Bad instruction", same},
	{"s()V", "bytes 196 0 0 0, return", "Bad instruction", same},
	{"s()V", "bytes 167 0 1", "no instruction starts at 1", same},
	{"s()V", "bytes 20 0 1, return", "expected Long or Double or Dynamic, found Utf8", same},
	{"s()V", "iconst_0, newarray 3, return", "Illegal newarray instruction", "Illegal primitive array type"},
	{"s(J)I", "iload_1, ireturn", "expected int, found long_2nd", same},
	{"s(J)J", "iconst_0, istore_1, lload_0, lreturn", "expected long_2nd, found int", same},
	{"s()V", "lconst_0, pop, return", "a whole value", same},
	{"s()V", "lconst_0, iconst_0, swap, return", "a whole value", same},
	{"s()F", "fconst_0, lconst_0, dup2_x1, pop2, freturn", "overflow", same},
	{"s()I", "fconst_0, iconst_0, dup_x1, pop2, ireturn", "", ""},
	{"s([B)I", "aload_0, iconst_0, iaload, ireturn", "expected int[], found byte[]", same},
	{"s([Z)I", "aload_0, iconst_0, baload, ireturn", "", ""},
	{"s()[J", "aconst_null, iconst_0, aaload, areturn", "", ""},
	{"s(" + object + ")Ljava/util/List;", "aload_0, areturn", "", ""},
	{"s([I)Ljava/util/List;", "aload_0, areturn", "Bad return type", ""},
	{"s([I)Ljava/lang/Cloneable;", "aload_0, areturn", "", ""},
	{"s([I)[" + object, "aload_0, areturn", "Bad return type", same},
	{"s([[I)[" + object, "aload_0, areturn", "", ""},
	{"s(LGone;)LGone;", "aload_0, areturn", "", ""},
	{"s(LGone;)Ljava/lang/Number;", "aload_0, areturn", "NoClassDefFoundError: Gone", same},
	{"s()V", "ldc s, athrow", "expected java/lang/Throwable", same},
	{"s()V", "new [I, return", "Illegal new instruction", "Illegal use of new"},
	{"s()V", "iconst_1, dup, multianewarray [I 2, return", "Illegal dimension", same},
	{"s()V", "iconst_1, anewarray " + strings.Repeat("[", 255) + "I, return", "more than 255 dimensions", "too many dimensions"},
	{"s()V", "new java/lang/Object, dup, " + initObject + "," + initObject + ", return", "an uninitialized object", same},
	{"s()V", "new java/lang/String, " + initObject + ", return", "wrong <init>", same},
	{"s()V", "new V, monitorenter, return", "", "found uninitialized(0)"},
	{"<init>()V", "return", "must call super()", same},
	{"<init>()V", "aload_0, iconst_1, putfield V f I, aload_0," + initObject + ", return", "", ""},
	{"<init>()V", "aload_0, iconst_1, putfield V g I, aload_0," + initObject + ", return", "uninitializedThis", same},
	{"<init>()V", "aload_0, a:," + initObject + ", b:, return, h:, frame / java/lang/Throwable, return, catch a b h",
		"expected this to be initialized", "must call super()"},
	{"m()I", "aload_0, invokespecial java/lang/String length ()I, ireturn", "Bad invokespecial", same},
	{"s(" + object + ")V", "aload_0, invokevirtual java/lang/Object clone ()" + object + ", return", "protected", same},
	{"s([I)V", "aload_0, invokevirtual java/lang/Object clone ()" + object + ", return", "", ""},
	{"s()V", "aconst_null, invokeinterface java/lang/Runnable run ()V 2 0, return", "expected 1, found 2", same},
	{"s(I)V", "iload_0, ifeq a, a:, return", "Expecting a stackmap frame at branch target 4", ""},
	{"s(I)V", "iload_0, ifeq a, a:, frame I, return", "", ""},
	{"s(I)V", "iload_0, ifeq a, a:, frame F, return", "expected float in local variable 0, found int", ""},
	{"s()V", "return, return", "Expecting a stack map frame", ""},
	{"s()V", "nop, frame D D D, return", "ClassFormatError: StackMapTable format error", ""},
	{"s()V", "a:, return, h:, frame / java/lang/String, return, catch a h h java/lang/String", "Catch type", same},
	{"s(I)V", "iload_0, dup, ifeq a, pop, a:, return", "stackmap frame", "Inconsistent stack height"},
	{"s(I)V", "iload_0, dup, ifeq a, i2f, a:, return", "stackmap frame", "Mismatched stack types"},
	{"s(Ljava/lang/Long;Ljava/lang/Float;)Ljava/lang/Number;", "aload_0, dup, ifnull a, pop, aload_1, a:, areturn", "stackmap frame", ""},
	{"s()V", "jsr s, return, s:, astore_0, ret 0", "Bad instruction", ""},
	{"s()V", "jsr s, return, s:, astore_0, jsr s", "Bad instruction", "Recursive call"},
	{"s()V", "jsr s, ret 0, s:, astore_0, ret 0", "Bad instruction", "Illegal return"},
	{"s()V", "jsr s, return, s:, astore_0, aload_0, ret 0", "Bad instruction", "found returnAddress(4)"},
	{"s(I)V", "jsr s, return, s:, astore_1, iload_0, ifeq a, ret 1, a:, ret 1", "Bad instruction", "Multiple returns"},
	{"s(I)I", "jsr s, iinc 0 1, fconst_0, fstore_0, jsr s, fload_0, f2i, ireturn, s:, astore_1, ret 1", "Bad instruction", ""},
}

func TestRules(t *testing.T) {
	w, h := newWorld(t), startHotSpot(t, nil)
	for _, rule := range rules {
		if rule.inferred == same {
			rule.inferred = rule.checked
		}
		wants := map[uint16]string{classfile.Java25: rule.checked, classfile.Java5: rule.inferred, classfile.Java6: rule.inferred}
		for version, want := range wants {
			if version == classfile.Java6 && rule.checked == "" {
				want = ""
			}
			data := classWith(version, rule.signature, rule.source)
			err := w.link(data)
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s {%s}, version %d: got %v, want %q", rule.signature, rule.source, version, err, want)
			}
			if theirs, detail := h.ask(linkBytes, data); outcome(err) != theirs {
				t.Errorf("%s {%s}, version %d: got %v, HotSpot %s %s", rule.signature, rule.source, version, err, theirs, detail)
			}
		}
	}
}

func TestErrorShowsThePlaceAndTheFrame(t *testing.T) {
	err := newWorld(t).link(classWith(classfile.Java25, "m(J)V", "aload_0, fconst_0, putfield V f I, return"))
	const want = `java/lang/VerifyError: Bad type on operand stack
Exception Details:
  Location:
    V.m(J)V @2: putfield
  Reason:
    expected int, found float
  Current Frame:
    bci: @2
    flags: { }
    locals: { 'V', long, long_2nd }
    stack: { 'V', float }
  Bytecode:
    0000000: 2a0b b500 08b1
`
	if err == nil || err.Error() != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
}

func TestErrorListsAMalformedStackMapTable(t *testing.T) {
	c := classtest.New("V", classfile.Java25)
	table := classtest.Attribute{Name: "StackMapTable", Body: []byte{0, 4, 3, 253, 0, 1, 1, 7, 0, 2, 64, 77, 255, 0}}
	c.AddMethod(classfile.AccStatic, "s", "()V", c.Code(1, 1, "bytes 224", table))
	const want = "  Stackmap Table:\n    same_frame(@3)\n    append_frame(@5,Integer,Object[#2])\n    same_locals_1_stack_item_frame(@6,BAD:77)\n"
	if err := newWorld(t).link(c.Bytes()); err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v\nwant the ending\n%s", err, want)
	}
}

func TestLoadsOnlyWhatItMust(t *testing.T) {
	w := newWorld(t)
	for signature, want := range map[string][]string{
		"s(LGone;)" + object:                    nil,
		"s(LGone;)Ljava/util/List;":             {"java/util/List"},
		"s(Ljava/lang/Long;)Ljava/lang/Number;": {"java/lang/Number", "java/lang/Long"},
	} {
		c, err := w.define(classWith(classfile.Java25, signature, "aload_0, areturn"))
		must(t, err)
		must(t, c.link())
		if !slices.Equal(c.loader.asked, want) {
			t.Errorf("%s loaded %v, want %v", signature, c.loader.asked, want)
		}
	}
}

// hidden is a hidden class whose loader finds nothing.
type hidden struct{ *class }

var errFromLoader = errors.New("thrown by the loader")

func (h hidden) Name() string                      { return "V/0x1" }
func (h hidden) Current() verify.Class             { return h }
func (h hidden) Load(string) (verify.Class, error) { return nil, errFromLoader }

func TestHiddenClassIsNotTheClassOfItsName(t *testing.T) {
	w := newWorld(t)
	for signature, want := range map[string]error{"m()I": nil, "s(LV;)I": errFromLoader} {
		c, err := w.define(classWith(classfile.Java6, signature, "aload_0, getfield V f I, ireturn"))
		must(t, err)
		if err := verify.Verify(c.file, hidden{c}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", signature, err, want)
		}
	}
}

func TestOnlyClassesBeforeJava6HaveTheOldVerifiersPrefix(t *testing.T) {
	for major, want := range map[uint16]string{classfile.Java5: "VerifyError: (class: V, ", classfile.Java6: "VerifyError: Bad instruction"} {
		c := classtest.New("V", major)
		c.AddMethod(classfile.AccStatic, "s", "()V", c.Code(1, 1, "bytes 224"))
		if err := newWorld(t).link(c.Bytes()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("version %d gives %v, want %q", major, err, want)
		}
	}
}
