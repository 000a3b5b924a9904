#include <jni.h>
#include <xmmintrin.h>

enum { CONTROL = 0xffc0 };

/* As in a library that was linked with -ffast-math. */
__attribute__((constructor)) static void flush_to_zero(void) { _mm_setcsr(_mm_getcsr() | 0x8040); }

int swap_mode(int mode) {
    int old = _mm_getcsr() & CONTROL;
    _mm_setcsr(mode);
    return old;
}

JNIEXPORT jint JNICALL Java_FloatMode_swapMode(JNIEnv *env, jclass class, jint mode) { return swap_mode(mode); }

/* Each returns the mode that it has after its call, or 0 if Java's arithmetic was wrong. */
int upcall_in(int mode, _Bool (*is_exact)(void)) {
    int old = swap_mode(mode), exact = is_exact();
    return swap_mode(old) * exact;
}

JNIEXPORT jint JNICALL Java_FloatMode_callbackIn(JNIEnv *env, jclass class, jint mode) {
    jmethodID is_exact = (*env)->GetStaticMethodID(env, class, "isExact", "(F)Z");
    int old = swap_mode(mode), exact = (*env)->CallStaticBooleanMethod(env, class, is_exact, 0x1p-149);
    return swap_mode(old) * exact;
}
