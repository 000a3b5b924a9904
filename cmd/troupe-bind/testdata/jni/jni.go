// Package jni calls HotSpot through cgo, as quickly as a Go program can from any goroutine. Classes and
// methods are looked up once, each OS thread is attached once and keeps its JNIEnv, and each call
// crosses into C once, checks for an exception there, and allocates nothing in Go.
package jni

/*
#cgo CFLAGS: -O2
#cgo noescape length
#cgo nocallback length
#cgo nocallback add
#cgo nocallback plus
#include <jni.h>
#include <string.h>

static JavaVM *vm;
static jclass class;
static jobject instance;
static jmethodID addID, plusID, lengthID;
static __thread JNIEnv *attached;

typedef struct { jint value; jboolean failed; } result;

static JNIEnv *environment(void) {
	if (!attached) (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&attached, NULL);
	return attached;
}

static result finish(JNIEnv *env, jint value) {
	result r = {value, (*env)->ExceptionCheck(env)};
	if (r.failed) (*env)->ExceptionClear(env);
	return r;
}

static int start(char *classPath) {
	JavaVMOption options[] = {{classPath}, {"-Xrs"}, {"-XX:-UsePerfData"}};
	JavaVMInitArgs args = {JNI_VERSION_21, 3, options};
	if (JNI_CreateJavaVM(&vm, (void **)&attached, &args) != JNI_OK) return 0;
	JNIEnv *env = attached;
	if (!(class = (*env)->NewGlobalRef(env, (*env)->FindClass(env, "zoo/Zoo")))) return 0;
	addID = (*env)->GetStaticMethodID(env, class, "add", "(II)I");
	plusID = (*env)->GetMethodID(env, class, "plus", "(II)I");
	lengthID = (*env)->GetStaticMethodID(env, class, "length", "(Ljava/lang/String;)I");
	instance = (*env)->NewGlobalRef(env, (*env)->NewObject(env, class, (*env)->GetMethodID(env, class, "<init>", "()V")));
	return !(*env)->ExceptionCheck(env);
}

static result add(jint a, jint b) {
	JNIEnv *env = environment();
	jvalue args[] = {{.i = a}, {.i = b}};
	return finish(env, (*env)->CallStaticIntMethodA(env, class, addID, args));
}

static result plus(jint a, jint b) {
	JNIEnv *env = environment();
	jvalue args[] = {{.i = a}, {.i = b}};
	return finish(env, (*env)->CallIntMethodA(env, instance, plusID, args));
}

// The text is short, and ASCII.
static result length(_GoString_ text) {
	JNIEnv *env = environment();
	char terminated[text.n + 1];
	memcpy(terminated, text.p, text.n);
	terminated[text.n] = 0;
	jvalue args[] = {{.l = (*env)->NewStringUTF(env, terminated)}};
	result r = finish(env, args[0].l ? (*env)->CallStaticIntMethodA(env, class, lengthID, args) : 0);
	(*env)->DeleteLocalRef(env, args[0].l);
	return r;
}
*/
import "C"

import "errors"

var errThrown = errors.New("Java has thrown an exception")

// Start creates the VM.
func Start(classPath string) error {
	if C.start(C.CString("-Djava.class.path="+classPath)) == 0 {
		return errors.New("HotSpot has not started")
	}
	return nil
}

func unpack(r C.result) (int32, error) {
	if r.failed != 0 {
		return 0, errThrown
	}
	return int32(r.value), nil
}

// Add calls a static method.
func Add(a, b int32) (int32, error) { return unpack(C.add(C.jint(a), C.jint(b))) }

// Plus calls an instance method.
func Plus(a, b int32) (int32, error) { return unpack(C.plus(C.jint(a), C.jint(b))) }

// Length passes a string.
func Length(text string) (int32, error) { return unpack(C.length(text)) }
