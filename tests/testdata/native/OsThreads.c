#define _GNU_SOURCE
#include <jni.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

static JavaVM *vm;
static pthread_key_t key;
static atomic_int destroyed, detached;
static __thread JNIEnv *cached;

static void destroy(void *unused) {
    JNIEnv *env;
    detached += (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8) == JNI_EDETACHED;
    destroyed++;
}

JNIEXPORT jint JNI_OnLoad(JavaVM *loading, void *reserved) {
    vm = loading;
    pthread_key_create(&key, destroy);
    return JNI_VERSION_1_8;
}

/* Reports whether nothing is left of an earlier thread, and leaves all that it can. */
JNIEXPORT jboolean JNICALL Java_OsThreads_isFresh(JNIEnv *env, jclass class) {
    int fresh = !cached && !pthread_getspecific(key) && getpriority(PRIO_PROCESS, gettid()) == getpriority(PRIO_PROCESS, getpid());
    cached = env;
    pthread_setspecific(key, &key);
    setpriority(PRIO_PROCESS, gettid(), 19);
    return fresh;
}

JNIEXPORT jint JNICALL Java_OsThreads_destroyed(JNIEnv *env, jclass class) { return destroyed; }
JNIEXPORT jint JNICALL Java_OsThreads_detached(JNIEnv *env, jclass class) { return detached; }

static __attribute__((noinline)) int descend(int n) {
    volatile char frame[1000];
    frame[0] = frame[999] = 1;
    return n == 0 ? 0 : descend(n - 1) + frame[0];
}

JNIEXPORT jint JNICALL Java_OsThreads_recurse(JNIEnv *env, jclass class, jint kibibytes) { return descend(kibibytes); }

JNIEXPORT void JNICALL Java_OsThreads_stayOnThisProcessor(JNIEnv *env, jclass class) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}
