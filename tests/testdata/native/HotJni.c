#include <jni.h>
#include <stdarg.h>
#include <string.h>

#define J (*env)->
#define MIX "(ZBCSIJFDLjava/lang/Object;Ljava/lang/Object;FDFDFDFDJLjava/lang/String;)D"
#define CHECKED(call) ({ __auto_type result = call; if (J ExceptionCheck(env)) return 0; result; })

static jdouble through_list(JNIEnv *env, jclass type, jmethodID m, ...) {
    va_list args;
    va_start(args, m);
    jdouble result = J CallStaticDoubleMethodV(env, type, m, args);
    va_end(args);
    return result;
}

JNIEXPORT jdouble Java_HotJni_wide(JNIEnv *env, jclass type, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f, jdouble d,
        jobject o, jobject none, jfloat f2, jdouble d2, jfloat f3, jdouble d3, jfloat f4, jdouble d4, jfloat f5, jdouble d5, jlong j2, jstring last) {
    jmethodID m = J GetStaticMethodID(env, type, "mix", MIX);
    jvalue all[] = {{.z = z}, {.b = b}, {.c = c}, {.s = s}, {.i = i}, {.j = j}, {.f = f}, {.d = d}, {.l = o}, {.l = none},
        {.f = f2}, {.d = d2}, {.f = f3}, {.d = d3}, {.f = f4}, {.d = d4}, {.f = f5}, {.d = d5}, {.j = j2}, {.l = last}};
    jdouble sum = CHECKED(J CallStaticDoubleMethod(env, type, m, z, b, c, s, i, j, f, d, o, none, f2, d2, f3, d3, f4, d4, f5, d5, j2, last));
    sum += 2 * CHECKED(through_list(env, type, m, z, b, c, s, i, j, f, d, o, none, f2, d2, f3, d3, f4, d4, f5, d5, j2, last));
    return sum + 4 * J CallStaticDoubleMethodA(env, type, m, all) + (none == NULL);
}

/* These leave bits above the result's own. */
JNIEXPORT jint Java_HotJni_narrow(JNIEnv *env, jclass type, jint value) { return value * 77; }
JNIEXPORT jint Java_HotJni_truth(JNIEnv *env, jclass type, jint value) { return value * 64; }

JNIEXPORT jobject Java_HotJni_pick(JNIEnv *env, jobject self, jobject a, jobject b, jboolean first) { return first ? a : b; }

JNIEXPORT void Java_HotJni_fields(JNIEnv *env, jobject self, jobject value) {
    jclass type = J GetObjectClass(env, self);
    jfieldID id;
#define STEP(T, name, descriptor, change) \
    id = J GetFieldID(env, type, name, descriptor); \
    J Set##T##Field(env, self, id, J Get##T##Field(env, self, id) change)
    STEP(Boolean, "z", "Z", ^ 1); STEP(Byte, "b", "B", - 3); STEP(Char, "c", "C", - 5); STEP(Short, "s", "S", - 7);
    STEP(Int, "i", "I", - 11); STEP(Long, "j", "J", - (1L << 35)); STEP(Float, "f", "F", + 0.5f); STEP(Double, "d", "D", + 0.25);
    STEP(Long, "counted", "J", + 1);
    id = J GetFieldID(env, type, "o", "Ljava/lang/Object;");
    jobject old = J GetObjectField(env, self, id);
    J SetObjectField(env, self, id, value ? value : old);
    J DeleteLocalRef(env, old);
}

JNIEXPORT jlong Java_HotJni_regions(JNIEnv *env, jclass type, jintArray ints, jdoubleArray doubles, jint start, jint length) {
    jint some[4] = {0};
    J GetIntArrayRegion(env, ints, start, length, some);
    if (J ExceptionOccurred(env)) return 0;
    jdouble halves[4];
    for (int i = 0; i < 4; i++) halves[i] = (some[i] += i + start) / 2.0;
    J SetIntArrayRegion(env, ints, start, length, some);
    J SetDoubleArrayRegion(env, doubles, start, length, halves);
    return some[0] + J GetArrayLength(env, doubles);
}

JNIEXPORT jlong Java_HotJni_critical(JNIEnv *env, jclass type, jbyteArray from, jbyteArray to) {
    jbyte *in = J GetPrimitiveArrayCritical(env, from, NULL), *out = J GetPrimitiveArrayCritical(env, to, NULL);
    jlong sum = 0;
    for (int i = 0; i < 100; i++) sum += out[i] += in[i];
    J ReleasePrimitiveArrayCritical(env, to, out, 0);
    J ReleasePrimitiveArrayCritical(env, from, in, JNI_ABORT);
    return sum;
}

JNIEXPORT jdouble Java_HotJni_calls(JNIEnv *env, jclass type, jobject target, jint n) {
    jmethodID scale = J GetMethodID(env, type, "scale", "(F)F");
    jmethodID apply = J GetMethodID(env, J FindClass(env, "java/util/function/IntUnaryOperator"), "applyAsInt", "(I)I");
    jdouble sum = CHECKED(J CallFloatMethod(env, target, scale, n / 2.0f));
    sum += 3 * CHECKED(J CallNonvirtualFloatMethod(env, target, type, scale, n / 4.0f));
    sum += 5 * CHECKED(J CallIntMethodA(env, target, apply, &(jvalue){.i = n}));
    jstring name = CHECKED(J CallObjectMethod(env, target, J GetMethodID(env, type, "name", "(I)Ljava/lang/String;"), n));
    return sum + (name ? J GetStringLength(env, name) : -1);
}

/* Never deletes the newest reference, so the slots below it must be used again. */
JNIEXPORT jint Java_HotJni_walk(JNIEnv *env, jclass type, jobject node, jint laps) {
    jfieldID next = J GetFieldID(env, type, "next", "LHotJni;");
    jint steps = 0;
    for (jobject kept = J NewLocalRef(env, node); steps < laps; steps++) {
        jobject following = J GetObjectField(env, kept, next), another = J NewLocalRef(env, following);
        J DeleteLocalRef(env, kept);
        J DeleteLocalRef(env, following);
        kept = another;
    }
    return steps;
}

JNIEXPORT jint Java_HotJni_fail(JNIEnv *env, jclass type, jint n) {
    return J CallStaticIntMethod(env, type, J GetStaticMethodID(env, type, "thrower", "(I)I"), n);
}

static jint one(JNIEnv *env, jclass type) { return 1; }
static jint two(JNIEnv *env, jclass type) { return 2; }
JNIEXPORT jint Java_HotJni_rebound(JNIEnv *env, jclass type) { return 1000; }
JNIEXPORT void Java_HotJni_rebind(JNIEnv *env, jclass type, jint which) {
    if (which == 2) J UnregisterNatives(env, type);
    else J RegisterNatives(env, type, &(JNINativeMethod){"rebound", "()I", which ? one : two}, 1);
}

static jint descend(JNIEnv *env, jclass type, const char *name, jint depth) {
    volatile char ballast[8 << 10];
    ballast[0] = ballast[sizeof ballast - 1] = 1;
    return J CallStaticIntMethod(env, type, J GetStaticMethodID(env, type, name, "(I)I"), depth + 1) + ballast[0];
}
JNIEXPORT jint Java_HotJni_recurse(JNIEnv *env, jclass type, jint depth) { return descend(env, type, "recurse", depth); }
JNIEXPORT jint Java_HotJni_recurseLocked(JNIEnv *env, jclass type, jint depth) { return descend(env, type, "recurseLocked", depth); }

JNIEXPORT jstring Java_HotJni_echo(JNIEnv *env, jclass type, jstring text) {
    jboolean copied = JNI_FALSE;
    const char *chars = J GetStringUTFChars(env, text, &copied);
    jstring copy = J NewStringUTF(env, chars);
    J ReleaseStringUTFChars(env, text, chars);
    return copied && J GetStringLength(env, copy) == J GetStringLength(env, text) ? copy : NULL;
}

JNIEXPORT jlongArray Java_HotJni_doubled(JNIEnv *env, jclass type, jshortArray from, jint length, jint mode) {
    jlongArray to = CHECKED(J NewLongArray(env, length));
    jshort *in = J GetShortArrayElements(env, from, NULL);
    jlong *out = J GetLongArrayElements(env, to, NULL);
    for (int i = 0; i < length; i++) out[i] += 2 * in[i]++;
    J ReleaseLongArrayElements(env, to, out, 0);
    J ReleaseShortArrayElements(env, from, in, mode);
    if (mode == JNI_COMMIT) J ReleaseShortArrayElements(env, from, in, JNI_ABORT);
    return to;
}

JNIEXPORT jobject Java_HotJni_exchange(JNIEnv *env, jclass type, jobjectArray array, jint from, jint to, jobject value) {
    jobject old = CHECKED(J GetObjectArrayElement(env, array, from));
    J SetObjectArrayElement(env, array, to, value);
    return old;
}

JNIEXPORT jobject Java_HotJni_make(JNIEnv *env, jclass type, jclass of, jint n) {
    jmethodID constructor = J GetMethodID(env, of, "<init>", "(IDLjava/lang/Object;)V");
    return n % 2 ? J NewObject(env, of, constructor, n, n / 2.0, of) : J NewObjectA(env, of, constructor, (jvalue[]){{.i = n}, {.d = 1}, {.l = NULL}});
}

JNIEXPORT jlong Java_HotJni_ask(JNIEnv *env, jclass type, jobject object, jclass of) {
    char *address = object ? J GetDirectBufferAddress(env, object) : NULL;
    jobject label = J GetStaticObjectField(env, type, J GetStaticFieldID(env, type, "label", "Ljava/lang/String;"));
    return J IsInstanceOf(env, object, of) + 2 * J IsSameObject(env, object, label) + 4 * J IsSameObject(env, object, NULL)
        + 8 * (object ? J GetDirectBufferCapacity(env, object) : 0) + (address ? address[1] : 0) + J EnsureLocalCapacity(env, 30)
        + J GetStaticShortField(env, type, J GetStaticFieldID(env, type, "level", "S"));
}

/* Makes and deletes global references in runs that are longer than a thread's spare slots. Each returns what an earlier call left. */
JNIEXPORT jobject Java_HotJni_remember(JNIEnv *env, jclass type, jobject object, jint n) {
    static jobject held[100];
    jobject *slot = &held[n % 100], old = J NewLocalRef(env, *slot);
    if (*slot) J DeleteGlobalRef(env, *slot);
    *slot = n / 100 % 3 == 2 ? NULL : J NewGlobalRef(env, object);
    return old;
}
