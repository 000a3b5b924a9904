/* Threads that call Java until they are stopped: half through an upcall stub, and half through JNI. */
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static JavaVM *vm;
static jclass soak;
static jmethodID method;
static int (*stub)(int);
static _Atomic int stopping, running;

static void require(int ok, const char *what) {
    if (ok) return;
    fprintf(stderr, "%s failed\n", what);
    abort();
}

static void start(long number);

/* Each thread hands over to a new one after some seconds, so attaching and detaching are soaked too. */
static void *call(void *argument) {
    long number = (long)argument;
    JNIEnv *env = NULL;
    if (number % 2) require((*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, NULL) == JNI_OK, "attaching");
    for (int burst = 0; burst < 100 + number; burst++) {
        for (int i = 0; i < 50; i++) {
            int answer = env ? (*env)->CallStaticIntMethod(env, soak, method, i) : stub(i);
            require(answer == i + 1 && !(env && (*env)->ExceptionCheck(env)), "an upcall");
        }
        usleep(20000);
    }
    if (env) require((*vm)->DetachCurrentThread(vm) == JNI_OK, "detaching");
    if (!stopping) start(number);
    running--;
    return NULL;
}

static void start(long number) {
    pthread_t thread;
    running++;
    require(!pthread_create(&thread, NULL, call, (void *)number) && !pthread_detach(thread), "starting a thread");
}

JNIEXPORT void Java_Soak_startCallers(JNIEnv *env, jclass class, jlong address, jint threads) {
    (*env)->GetJavaVM(env, &vm);
    soak = (*env)->NewGlobalRef(env, class);
    method = (*env)->GetStaticMethodID(env, class, "successor", "(I)I");
    stub = (int (*)(int))address;
    for (long number = 0; number < threads; number++) start(number);
}

JNIEXPORT void Java_Soak_stopCallers(JNIEnv *env, jclass class) {
    for (stopping = 1; running; ) usleep(10000);
}
