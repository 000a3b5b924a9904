package jni

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// function is one entry of the JNIEnv table.
type function struct {
	name string
	// parameters has a letter for each one after the JNIEnv, which says what -Xcheck:jni expects of it.
	parameters string
	traits     trait
	run        body
	// kind is the type in the function's name, if there is one.
	kind layout.Kind
	call *callShape // of a Call function
}

type body func(e *Env, args arguments) (model.Value, error)

type trait uint8

const (
	// direct functions hold no objects, and see the pending exception. One that fails
	// has had no effect, and is run again in a handle scope, like the others, to throw.
	direct trait = 1 << iota
	// returnsRef functions return a Ref, of which C gets a local reference.
	returnsRef
	// returnsStatus functions return JNI_ERR when they throw. Others return zero.
	returnsStatus
	// whilePending functions may be called while an exception is pending.
	whilePending
	// whileCritical functions may be called in a critical region.
	whileCritical
)

// The letters of function.parameters.
const (
	plainParameter     = '-'
	nullableParameter  = '?'
	objectParameter    = 'o'
	classParameter     = 'c'
	stringParameter    = 's'
	throwableParameter = 't'
	arrayParameter     = 'a' // of any type
	primitiveArray     = 'p' // of any primitive type
	kindArray          = 'k' // of the function's kind
	methodParameter    = 'm' // of the object or class that comes first
	staticMethod       = 'M'
	fieldParameter     = 'f'
	staticField        = 'F'
	localParameter     = 'l'
	globalParameter    = 'g'
	weakParameter      = 'w'
)

// The status codes of jni.h.
const (
	statusOK         = 0
	statusError      = -1
	statusDetached   = -2
	statusBadVersion = -3
	statusExists     = -5
)

// arguments are those of a JNI function. Number 0 is the JNIEnv.
type arguments struct{ *gate.Frame }

func (a arguments) addr(i int) mem.Addr       { return mem.Addr(a.Arg(i)) }
func (a arguments) int(i int) int32           { return int32(a.Arg(i)) }
func (a arguments) text(i int) string         { return a.addr(i).CString() }
func (a arguments) handle(i int) model.Handle { return model.Handle(a.Arg(i)) }
func (a arguments) ref(i int) model.Ref       { return a.handle(i).Get() }

func (e *Env) class(args arguments, i int) *model.Class { return e.t.Space.Mirrored(args.ref(i)) }

// typeName is how a Java type appears in the names of functions.
type typeName struct {
	name string
	kind layout.Kind
}

// typeNames is in the table's order.
var typeNames = [...]typeName{
	{"Object", layout.Ref}, {"Boolean", layout.Boolean}, {"Byte", layout.Byte}, {"Char", layout.Char},
	{"Short", layout.Short}, {"Int", layout.Int}, {"Long", layout.Long}, {"Float", layout.Float},
	{"Double", layout.Double}, {"Void", layout.Void},
}

type tableBuilder []function

func (t *tableBuilder) add(name, parameters string, traits trait, run body) {
	*t = append(*t, function{name, parameters, traits, run, layout.Ref, nil})
}

// typed adds a function for each of types. Only that for Object keeps returnsRef.
func (t *tableBuilder) typed(types []typeName, prefix, suffix, parameters string, traits trait, run func(layout.Kind) body) {
	for _, typ := range types {
		own := traits
		if typ.kind != layout.Ref {
			own &^= returnsRef
		}
		*t = append(*t, function{prefix + typ.name + suffix, parameters, own, run(typ.kind), typ.kind, nil})
	}
}

// calls adds the three forms of a call for each type of result.
func (t *tableBuilder) calls(prefix, parameters string, how dispatch) {
	for _, typ := range typeNames {
		for form, suffix := range formSuffixes {
			shape := &callShape{how, argumentForm(form), typ.kind == layout.Ref}
			fn := function{prefix + typ.name + "Method" + suffix, parameters, 0, shape.run, typ.kind, shape}
			if shape.returnsRef {
				fn.traits = returnsRef
			}
			*t = append(*t, fn)
		}
	}
}

// envFunctions lists the JNIEnv table, in the order of jni.h.
func envFunctions() []function {
	const reserved = 4
	t := make(tableBuilder, reserved, envSlots)
	variables, primitives := typeNames[:len(typeNames)-1], typeNames[1:len(typeNames)-1]

	t.add("GetVersion", "", direct, (*Env).getVersion)
	t.add("DefineClass", "-?", returnsRef, (*Env).defineClass)
	t.add("FindClass", "", returnsRef, (*Env).findClass)
	t.add("FromReflectedMethod", "o", 0, (*Env).fromReflectedMethod)
	t.add("FromReflectedField", "o", 0, (*Env).fromReflectedField)
	t.add("ToReflectedMethod", "c", returnsRef, (*Env).toReflectedMethod)
	t.add("GetSuperclass", "c", direct|returnsRef, (*Env).getSuperclass)
	t.add("IsAssignableFrom", "cc", direct, (*Env).isAssignableFrom)
	t.add("ToReflectedField", "c", returnsRef, (*Env).toReflectedField)

	t.add("Throw", "t", direct, (*Env).throw)
	t.add("ThrowNew", "c", returnsStatus, (*Env).throwNew)
	t.add("ExceptionOccurred", "", direct|returnsRef|whilePending, (*Env).exceptionOccurred)
	t.add("ExceptionDescribe", "", direct|whilePending, (*Env).exceptionDescribe)
	t.add("ExceptionClear", "", direct|whilePending, (*Env).exceptionClear)
	t.add("FatalError", "", direct|whilePending, (*Env).fatalError)

	t.add("PushLocalFrame", "", direct|whilePending, (*Env).pushLocalFrame)
	t.add("PopLocalFrame", "?", direct|returnsRef|whilePending, (*Env).popLocalFrame)
	t.add("NewGlobalRef", "?", 0, (*Env).newGlobalRef)
	t.add("DeleteGlobalRef", "g", direct|whilePending, (*Env).deleteGlobalRef)
	t.add("DeleteLocalRef", "l", direct|whilePending, (*Env).deleteLocalRef)
	t.add("IsSameObject", "??", direct|whilePending, (*Env).isSameObject)
	t.add("NewLocalRef", "?", direct|returnsRef, (*Env).newLocalRef)
	t.add("EnsureLocalCapacity", "", direct, (*Env).ensureLocalCapacity)

	t.add("AllocObject", "c", returnsRef, (*Env).allocObject)
	for form, suffix := range formSuffixes {
		shape := &callShape{how: constructorCall, form: argumentForm(form)}
		t = append(t, function{"NewObject" + suffix, "cm", returnsRef, newObject(shape.form), layout.Ref, shape})
	}
	t.add("GetObjectClass", "o", direct|returnsRef, (*Env).getObjectClass)
	t.add("IsInstanceOf", "?c", direct, (*Env).isInstanceOf)

	t.add("GetMethodID", "c", 0, remembering(lookupKind{}, getMethodID(false)))
	t.calls("Call", "om", virtualCall)
	t.calls("CallNonvirtual", "ocm", nonvirtualCall)
	t.add("GetFieldID", "c", 0, remembering(lookupKind{field: true}, getFieldID(false)))
	t.typed(variables, "Get", "Field", "of", direct|returnsRef, getField)
	t.typed(variables, "Set", "Field", "of", direct, setField)
	t.add("GetStaticMethodID", "c", 0, remembering(lookupKind{static: true}, getMethodID(true)))
	t.calls("CallStatic", "cM", staticCall)
	t.add("GetStaticFieldID", "c", 0, remembering(lookupKind{field: true, static: true}, getFieldID(true)))
	t.typed(variables, "GetStatic", "Field", "cF", direct|returnsRef, getField)
	t.typed(variables, "SetStatic", "Field", "cF", direct, setField)

	t.add("NewString", "", returnsRef, (*Env).newString)
	t.add("GetStringLength", "s", direct, (*Env).getStringLength)
	t.add("GetStringChars", "s", 0, (*Env).getStringChars)
	t.add("ReleaseStringChars", "s", direct|whilePending, (*Env).releaseString)
	t.add("NewStringUTF", "", returnsRef, (*Env).newStringUTF)
	t.add("GetStringUTFLength", "s", direct, (*Env).getStringUTFLength)
	t.add("GetStringUTFChars", "s", 0, (*Env).getStringUTFChars)
	t.add("ReleaseStringUTFChars", "s", direct|whilePending, (*Env).releaseString)

	t.add("GetArrayLength", "a", direct, (*Env).getArrayLength)
	t.add("NewObjectArray", "-c?", returnsRef, (*Env).newObjectArray)
	t.add("GetObjectArrayElement", "k", returnsRef, (*Env).getObjectArrayElement)
	t.add("SetObjectArrayElement", "k-?", 0, (*Env).setObjectArrayElement)
	for _, typ := range primitives {
		t = append(t, function{"New" + typ.name + "Array", "", returnsRef, newArray(typ.kind), typ.kind, nil})
	}
	t.typed(primitives, "Get", "ArrayElements", "k", 0, getArrayElements)
	t.typed(primitives, "Release", "ArrayElements", "k", direct|whilePending, releaseArrayElements)
	t.typed(primitives, "Get", "ArrayRegion", "k", 0, getArrayRegion)
	t.typed(primitives, "Set", "ArrayRegion", "k", 0, setArrayRegion)

	t.add("RegisterNatives", "c", returnsStatus, (*Env).registerNatives)
	t.add("UnregisterNatives", "c", returnsStatus, (*Env).unregisterNatives)
	t.add("MonitorEnter", "o", returnsStatus, (*Env).monitorEnter)
	t.add("MonitorExit", "o", returnsStatus|whilePending, (*Env).monitorExit)
	t.add("GetJavaVM", "", direct, (*Env).getJavaVM)
	t.add("GetStringRegion", "s", 0, (*Env).getStringRegion)
	t.add("GetStringUTFRegion", "s", 0, (*Env).getStringUTFRegion)
	t.add("GetPrimitiveArrayCritical", "p", direct|whileCritical, (*Env).getPrimitiveArrayCritical)
	t.add("ReleasePrimitiveArrayCritical", "p", direct|whileCritical|whilePending, (*Env).releasePrimitiveArrayCritical)
	t.add("GetStringCritical", "s", whileCritical, (*Env).getStringChars)
	t.add("ReleaseStringCritical", "s", direct|whileCritical|whilePending, (*Env).releaseString)
	t.add("NewWeakGlobalRef", "?", 0, (*Env).newWeakGlobalRef)
	t.add("DeleteWeakGlobalRef", "w", direct|whilePending, (*Env).deleteWeakGlobalRef)
	t.add("ExceptionCheck", "", direct|whilePending, (*Env).exceptionCheck)
	t.add("NewDirectByteBuffer", "", returnsRef, (*Env).newDirectByteBuffer)
	t.add("GetDirectBufferAddress", "?", 0, (*Env).getDirectBufferAddress)
	t.add("GetDirectBufferCapacity", "?", 0, (*Env).getDirectBufferCapacity)
	t.add("GetObjectRefType", "", direct, (*Env).getObjectRefType)
	t.add("GetModule", "?", returnsRef, (*Env).getModule)
	t.add("IsVirtualThread", "?", 0, (*Env).isVirtualThread)
	t.add("GetStringUTFLengthAsLong", "s", direct, (*Env).getStringUTFLengthAsLong)
	return t
}
