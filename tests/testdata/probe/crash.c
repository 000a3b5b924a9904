/* Built with optimization, and so without frame pointers. */
#include <jni.h>
#include <pthread.h>
#include <stdlib.h>

#define KEPT __attribute__((noipa))

static int *volatile nowhere = (int *)16;
static void (*volatile nothing)(void);
static volatile int calls, zero;

KEPT static void innermost(void) { *nowhere = 1; }

KEPT static void *middle(void *unused) {
    volatile char room[200];
    room[zero] = 0;
    innermost();
    calls += room[0];
    return unused;
}

KEPT static void recurse(void) {
    volatile char room[1000];
    room[0] = 1;
    if (!zero) recurse();
    calls += room[0];
}

JNIEXPORT void Java_Crash_fault(JNIEnv *env, jclass class, jint how) {
    pthread_t thread;
    switch (how) {
    case 0: middle(NULL); break;
    case 1: abort();
    case 2: calls /= zero; break;
    case 3: __asm__ volatile("ud2"); break;
    case 4: nothing(); break;
    case 5: recurse(); break;
    case 6: pthread_create(&thread, NULL, middle, NULL), pthread_join(thread, NULL); break;
    case 7: exit(3);
    }
    calls++;
}

JNIEXPORT void Java_Crash_callBack(JNIEnv *env, jclass class) {
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "calledBack", "()V"));
}
