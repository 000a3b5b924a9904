package verify_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classtest"
)

// Compilers use little of what the verifier allows, so a mutant of compiled code
// seldom has, say, an uninitialized object inside a subroutine. These phrases do.
var (
	straightPhrases = strings.Split("aload_0|aload_1|aload_2|aload_3|astore_0|astore_1|astore_2|astore_3|"+
		"aload_1,astore_2|aload_2,astore_3|aload_3,astore_1|aload_0,astore_3|aload_1,pop|aload_2,pop|aload_3,pop|"+
		"iconst_0|lconst_0|aconst_null|iconst_0,istore_2|lconst_0,lstore_2|dconst_0,dstore_3|iload_2,pop|lload_2,pop2|"+
		"pop|pop2|dup|dup_x1|dup_x2|dup2|dup2_x1|dup2_x2|swap|dup,pop|dup,monitorenter|dup,instanceof V,pop|"+
		"new V|new V,astore_2|new V,dup,astore_3|new java/util/AbstractList|new java/lang/Object,dup|"+
		"invokespecial V <init> ()V|aload_2,invokespecial V <init> ()V|invokespecial java/lang/Object <init> ()V|"+
		"invokespecial java/util/AbstractList <init> ()V|aload_0,invokespecial java/util/AbstractList <init> ()V|"+
		"dup,iconst_0,putfield V f I|dup,iconst_0,putfield V modCount I|aload_1,getfield java/util/AbstractList modCount I,pop|"+
		"aload_2,invokevirtual java/lang/Object clone ()Ljava/lang/Object;,pop|"+
		"aload_2,invokevirtual java/lang/Object finalize ()V|aload_3,invokespecial java/lang/Object hashCode ()I,pop|"+
		"aload_3,invokespecial java/util/List size ()I,pop|aload_1,invokeinterface java/util/List clear ()V 1 0|"+
		"aload_1,checkcast [I,astore_2|aload_1,checkcast [[I,astore_2|aload_1,checkcast [Ljava/util/List;,astore_2|"+
		"aload_1,checkcast [[Ljava/lang/String;,astore_2|aload_1,checkcast [Ljava/lang/Cloneable;,astore_2|"+
		"aload_1,checkcast java/lang/Cloneable,astore_2|aload_1,checkcast java/util/ArrayList,astore_2|"+
		"aload_1,checkcast Gone,astore_2|aload_1,checkcast java/util/List,astore_2|ldc s,astore_2|aconst_null,astore_2|"+
		"aload_2,iconst_0,aaload,astore_2|aload_2,arraylength,pop|aload_2,iconst_0,aload_3,aastore|"+
		"aload_2,putstatic V s Ljava/util/List;|aload_2,putstatic V s [Ljava/util/List;|"+
		"aload_2,putstatic V s [Ljava/lang/Object;|aload_2,putstatic V s Ljava/io/Serializable;|"+
		"aload_2,putstatic V s Ljava/util/AbstractList;|aload_2,putstatic V s [Ljava/lang/Cloneable;", "|")
	branchingPhrases = strings.Split("iconst_0,ifeq A|iconst_0,ifeq B|iconst_0,ifeq C|iconst_0,ifeq S|iconst_0,ifeq E|"+
		"goto A|goto C|dup,ifnull B|dup,dup,if_acmpeq C|jsr S|jsr T|jsr S|jsr T|ret 4|ret 5|ret 2|return|aconst_null,athrow|"+
		"catch A B H|catch B C H|catch A E H|catch S T H|catch T H H|catch C S H", "|")
	skeleton = strings.Split("A:|nop|B:|nop|C:|nop|E:|aconst_null,athrow|"+
		"S:,astore 4|ret 4|T:,astore 5|ret 5|H:,astore_3|aconst_null,athrow", "|")
)

// TestEvolvedMethodsAgreeWithHotSpot edits a method at random, and keeps each
// edit that verifies.
func TestEvolvedMethodsAgreeWithHotSpot(t *testing.T) {
	w, h := newWorld(t), startHotSpot(t, nil)
	r := rand.New(rand.NewPCG(*seed, 1))
	const editsPerMethod = 200
	passed, stricter := 0, 0
	for range 4 * *mutants / editsPerMethod {
		version, method, phrases := uint16(classfile.Java25), []string{"aconst_null,athrow"}, straightPhrases
		if r.IntN(4) > 0 {
			version, method = classfile.Java5, skeleton
			phrases = slices.Concat(straightPhrases, branchingPhrases, branchingPhrases)
		}
		name := []string{"m", "<init>"}[r.IntN(2)]
		for range editsPerMethod {
			edited, at := slices.Clone(method), r.IntN(len(method))
			if r.IntN(4) == 0 && len(method) > 1 && !strings.Contains(method[at], ":") {
				edited = slices.Delete(edited, at, at+1)
			} else {
				edited = slices.Insert(edited, at, phrases[r.IntN(len(phrases))])
			}
			source := strings.Join(edited, ",")
			c := classtest.New("V", version)
			c.Super = c.Class("java/util/AbstractList")
			c.AddField(0, "f", "I")
			c.AddMethod(0, name, "(Ljava/lang/Object;)V", c.Code(8, 6, source))
			data := c.Bytes()
			err := w.link(data)
			switch want, detail := h.ask(linkBytes, data); {
			case !isOurs(want): // it passed the verifier, but HotSpot could not compute its reference maps
			case err == nil && want != accepted:
				t.Errorf("%s %s: accepted, but HotSpot says %s %s", name, source, want, detail)
			case err == nil:
				method, passed = edited, passed+1
				checkInlines(t, w, data)
			case want == accepted:
				stricter++
				t.Logf("%s %s: HotSpot accepts it, we say %v", name, source, err)
			}
		}
	}
	t.Logf("both accept %d, only HotSpot %d", passed, stricter)
	if stricter*100 >= passed {
		t.Error("we reject 1% or more of what HotSpot accepts")
	}
}
