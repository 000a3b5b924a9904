package snapshot

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// The first lambda of a run, and its first string concatenation, initialize much of java.lang.invoke.
// Linking a few of each before the snapshot saves that work, and caches the LambdaForms that others share.

const (
	lambdaFactory = "java/lang/invoke/LambdaMetafactory"
	concatFactory = "java/lang/invoke/StringConcatFactory"
	objectType    = "Ljava/lang/Object;"
	stringType    = "Ljava/lang/String;"
)

// commonSites names methods whose call sites are linked. An empty list stands for all of a class's.
var commonSites = []struct {
	class   string
	methods []string
}{
	{"java/util/function/Function", nil},
	{"java/util/function/Predicate", nil},
	{"java/util/Comparator", nil},
	{"java/util/stream/Collectors", []string{"toList", "toSet", "toMap", "joining", "groupingBy", "castingIdentity", "mapMerger", "summingLong"}},
	{"java/lang/Runtime$Version", []string{"toString"}},
}

// commonConcatenations has the types of some calls of StringConcatFactory.
var commonConcatenations = []string{
	"(Ljava/lang/String;)Ljava/lang/String;", "(I)Ljava/lang/String;", "(J)Ljava/lang/String;",
	"(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;", "(Ljava/lang/String;I)Ljava/lang/String;",
	"(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;",
}

// launcherClasses are those that it takes to find a main class, print and exit. They are
// linked but not initialized, since many hold per-run state.
var launcherClasses = strings.Fields(`
	sun/launcher/LauncherHelper java/lang/StringCoding sun/net/util/URLUtil
	jdk/internal/loader/URLClassPath$FileLoader jdk/internal/loader/URLClassPath$FileLoader$1 sun/nio/ByteBuffered
	java/io/FileInputStream$1 java/io/FileCleanable java/lang/ref/Cleaner java/lang/ref/Cleaner$1
	jdk/internal/ref/CleanerFactory jdk/internal/ref/CleanerFactory$1 jdk/internal/misc/InnocuousThread
	jdk/internal/ref/CleanerImpl jdk/internal/ref/CleanerImpl$CleanerCleanable
	jdk/internal/ref/CleanerImpl$CleanableList jdk/internal/ref/CleanerImpl$CleanableList$Node
	java/security/SecureClassLoader$CodeSourceKey java/security/SecureClassLoader$1 java/security/Permissions
	java/lang/NamedPackage jdk/internal/misc/MethodFinder java/lang/Class$ReflectionData java/lang/Class$Atomic
	java/lang/PublicMethods$MethodList java/lang/PublicMethods$Key
	java/nio/HeapCharBuffer java/nio/charset/CoderResult jdk/internal/misc/Blocker java/lang/Shutdown java/lang/Shutdown$Lock`)

// asciiClasses are those that a boot in the C locale adds, as in most containers. The snapshot may have been made in another.
var asciiClasses = strings.Fields(`
	sun/nio/cs/StandardCharsets$Aliases sun/nio/cs/StandardCharsets$Cache java/nio/charset/StandardCharsets sun/nio/cs/ISO_8859_1
	sun/nio/cs/UTF_16 sun/nio/cs/UTF_16BE sun/nio/cs/UTF_16LE sun/nio/cs/UTF_32 sun/nio/cs/UTF_32BE sun/nio/cs/UTF_32LE
	sun/nio/cs/US_ASCII sun/nio/cs/US_ASCII$Encoder sun/nio/cs/Surrogate sun/nio/cs/Surrogate$Parser`)

// WarmUp does, in a VM that has booted, what most programs would do first.
func WarmUp(vm *vm.VM, t *thread.Thread) error {
	defer t.CloseScope(t.OpenScope())
	for _, name := range slices.Concat(launcherClasses, asciiClasses) {
		if _, err := link(vm, t, name); err != nil {
			return err
		}
	}
	for _, sites := range commonSites {
		c, err := link(vm, t, sites.class)
		if err != nil {
			return err
		}
		for m := range c.Methods.All {
			if sites.methods == nil || slices.Contains(sites.methods, m.Name()) {
				if err := linkSites(vm, t, m); err != nil {
					return err
				}
			}
		}
	}
	for _, descriptor := range commonConcatenations {
		if err := linkConcatenation(vm, t, descriptor); err != nil {
			return err
		}
	}
	return nil
}

func link(vm *vm.VM, t *thread.Thread, name string) (*model.Class, error) {
	c, err := vm.Classes.Load(t, vm.Classes.Boot, name)
	if err != nil {
		return nil, err
	}
	return c, vm.Classes.Link(t, c)
}

func linkSites(vm *vm.VM, t *thread.Thread, m *model.Method) error {
	body, err := vm.Engine.Prepare(m)
	for i := int32(0); err == nil && i < body.Len(); i++ {
		if body.Op(i) == ir.LoadAppendix {
			_, err = vm.Classes.LinkSite(t, body, i)
		}
	}
	return err
}

// linkConcatenation makes the upcalls that a call site would. The JDK's own classes have none of this kind.
func linkConcatenation(vm *vm.VM, t *thread.Thread, descriptor string) error {
	const (
		natives             = "java/lang/invoke/MethodHandleNatives"
		object, class, text = objectType, "Ljava/lang/Class;", stringType
		methodType          = "Ljava/lang/invoke/MethodType;"
		bootstrap           = "(Ljava/lang/invoke/MethodHandles$Lookup;" + text + methodType + text + "[" + object + ")Ljava/lang/invoke/CallSite;"
	)
	defer t.CloseScope(t.OpenScope())
	b := vm.Build(t)
	call := func(class, name, descriptor string, args ...classloader.Argument) model.Handle {
		return b.Make(func() (model.Ref, error) {
			result, err := vm.Classes.CallStatic(t, class, name, descriptor, args...)
			return result.Ref(), err
		})
	}
	typeOf := func(descriptor string) model.Handle {
		return call("java/lang/invoke/MethodType", "fromMethodDescriptorString", "("+text+"Ljava/lang/ClassLoader;)"+methodType, b.String(descriptor), model.Handle(0))
	}
	caller, name, recipe := vm.Classes.Boot.Find("java/util/Objects"), b.Name("makeConcatWithConstants"), " "
	for range classfile.Parameters(descriptor) {
		recipe += "\x01"
	}
	handle := call(natives, "linkMethodHandleConstant", "("+class+"I"+class+text+object+")Ljava/lang/invoke/MethodHandle;",
		caller.MirrorRoot(), model.Int(classfile.RefInvokeStatic), b.Type(caller, "L"+concatFactory+";"), name, typeOf(bootstrap))
	arrayOf := func(element model.Handle) model.Handle {
		return b.Array("java/lang/Object", 1, func(int) model.Handle { return element })
	}
	_, err := b.Result(call(natives, "linkCallSite", "("+strings.Repeat(object, 5)+"["+object+")Ljava/lang/invoke/MemberName;",
		caller.MirrorRoot(), handle, name, typeOf(descriptor), arrayOf(b.Name(recipe)), arrayOf(0)))
	return err
}
