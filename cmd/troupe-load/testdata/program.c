#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { THREADS = 3, CALLS = 100 };

static JavaVM *vm;
static jobject listener;
static jmethodID accept;
static void (*stub)(int);

static void *work(void *unused) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **)&env, NULL);
    for (int i = 0; i < CALLS; i++) {
        (*env)->CallVoidMethod(env, listener, accept, i);
        (*env)->ExceptionClear(env);
        stub(i);
    }
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

JNIEXPORT void Java_Program_fire(JNIEnv *env, jclass self, jobject given, jlong address) {
    (*env)->GetJavaVM(env, &vm);
    listener = (*env)->NewGlobalRef(env, given);
    accept = (*env)->GetMethodID(env, (*env)->FindClass(env, "java/util/function/IntConsumer"), "accept", "(I)V");
    stub = (void (*)(int))address;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

/* Ends the process at once, and leaves no core or crash report behind. */
JNIEXPORT void Java_Program_die(JNIEnv *env, jclass self) { kill(getpid(), SIGKILL); }
