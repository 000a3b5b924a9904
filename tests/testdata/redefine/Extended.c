#include <jni.h>
#include <pthread.h>

static JavaVM *vm;
static jobject shape;
static jmethodID removed, removedStatic, step, added;
static jfieldID old, oldStatic, id;
static pthread_t caller;
static int (*upcall)(void);
static _Atomic int stopping, last, wrong;

JNIEXPORT void JNICALL Java_Extended_remember(JNIEnv *env, jclass self, jclass c) {
    removed = (*env)->GetMethodID(env, c, "removed", "()Ljava/lang/String;");
    removedStatic = (*env)->GetStaticMethodID(env, c, "removedStatic", "()Ljava/lang/String;");
    step = (*env)->GetMethodID(env, c, "step", "()I");
    old = (*env)->GetFieldID(env, c, "old", "Ljava/lang/String;");
    oldStatic = (*env)->GetStaticFieldID(env, c, "oldStatic", "Ljava/lang/Object;");
    id = (*env)->GetFieldID(env, c, "id", "I");
}

JNIEXPORT jobject JNICALL Java_Extended_byId(JNIEnv *env, jclass self, jint which, jclass c, jobject o) {
    switch (which) {
    case 0: return (*env)->CallObjectMethod(env, o, removed);
    case 1: return (*env)->CallStaticObjectMethod(env, c, removedStatic);
    case 2: return (*env)->GetObjectField(env, o, old);
    case 3: return (*env)->GetStaticObjectField(env, c, oldStatic);
    }
    added = (*env)->GetMethodID(env, c, "added", "()Ljava/lang/String;");
    return added ? (*env)->CallObjectMethod(env, o, added) : NULL;
}

// Calls Java without pause, through JNI and through an upcall stub.
static void *call(void *unused) {
    JNIEnv *env;
    (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, NULL);
    while (!stopping) {
        int byJNI = (*env)->CallIntMethod(env, shape, step);
        if ((*env)->ExceptionCheck(env) || (*env)->GetIntField(env, shape, id) != 42) wrong = 1;
        if (upcall() == byJNI) last = byJNI;
    }
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

JNIEXPORT void JNICALL Java_Extended_startCaller(JNIEnv *env, jclass self, jobject o, jlong stub) {
    (*env)->GetJavaVM(env, &vm);
    shape = (*env)->NewGlobalRef(env, o);
    upcall = (int (*)(void))stub;
    pthread_create(&caller, NULL, call, NULL);
}

JNIEXPORT jint JNICALL Java_Extended_lastFromC(JNIEnv *env, jclass self) { return last; }

JNIEXPORT jboolean JNICALL Java_Extended_stopCaller(JNIEnv *env, jclass self) {
    stopping = 1;
    pthread_join(caller, NULL);
    return !wrong;
}
