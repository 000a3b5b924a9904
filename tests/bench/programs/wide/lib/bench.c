/* The C side of Jni and Foreign. */
#include <jni.h>
#include <string.h>

#define NATIVE(result, name, ...) JNIEXPORT result JNICALL Java_Jni_##name(JNIEnv *env, jclass type, __VA_ARGS__)

static jclass row;
static jfieldID row_id, row_weight, row_name;
static jmethodID new_row, row_score;

NATIVE(void, link, jclass of) {
    row = (*env)->NewGlobalRef(env, of);
    row_id = (*env)->GetFieldID(env, row, "id", "J");
    row_weight = (*env)->GetFieldID(env, row, "weight", "I");
    row_name = (*env)->GetFieldID(env, row, "name", "Ljava/lang/String;");
    new_row = (*env)->GetMethodID(env, row, "<init>", "(JILjava/lang/String;)V");
    row_score = (*env)->GetMethodID(env, row, "score", "(Ljava/lang/String;)I");
}

NATIVE(jstring, echo, jstring text) {
    const char *chars = (*env)->GetStringUTFChars(env, text, NULL);
    jstring copy = (*env)->NewStringUTF(env, chars);
    (*env)->ReleaseStringUTFChars(env, text, chars);
    return copy;
}

NATIVE(jbyteArray, get, jbyteArray key, jint size) {
    jbyte value[65536];
    jsize length = (*env)->GetArrayLength(env, key);
    (*env)->GetByteArrayRegion(env, key, 0, length, value);
    memset(value + length, 7, size - length);
    jbyteArray result = (*env)->NewByteArray(env, size);
    if (result) (*env)->SetByteArrayRegion(env, result, 0, size, value);
    return result;
}

NATIVE(jint, elements, jintArray array, jint at) {
    jint *values = (*env)->GetIntArrayElements(env, array, NULL), value = values[at];
    (*env)->ReleaseIntArrayElements(env, array, values, JNI_ABORT);
    return value;
}

NATIVE(jint, critical, jintArray array, jint at) {
    jint *values = (*env)->GetPrimitiveArrayCritical(env, array, NULL), value = values[at];
    (*env)->ReleasePrimitiveArrayCritical(env, array, values, JNI_ABORT);
    return value;
}

NATIVE(jlong, fields, jobjectArray rows, jint at) {
    jobject one = (*env)->GetObjectArrayElement(env, rows, at), name = (*env)->GetObjectField(env, one, row_name);
    (*env)->SetIntField(env, one, row_weight, at);
    jlong sum = (*env)->GetLongField(env, one, row_id) + (*env)->GetIntField(env, one, row_weight) + (*env)->GetStringLength(env, name);
    (*env)->DeleteLocalRef(env, name);
    (*env)->DeleteLocalRef(env, one);
    return sum;
}

NATIVE(jint, objects, jstring name, jint id) {
    jobject one = (*env)->NewObject(env, row, new_row, (jlong) id, 3, name);
    return one && (*env)->IsInstanceOf(env, one, row) ? (*env)->CallIntMethod(env, one, row_score, name) : 0;
}

NATIVE(jint, lookUp, jobject one) {
    jclass found = (*env)->FindClass(env, "Jni$Row"), own = (*env)->GetObjectClass(env, one);
    return (*env)->GetMethodID(env, found, "score", "(Ljava/lang/String;)I") == row_score && (*env)->GetFieldID(env, own, "id", "J") == row_id;
}

NATIVE(jint, hold, jobject one) {
    jobject global = (*env)->NewGlobalRef(env, one);
    jint same = (*env)->IsSameObject(env, global, one);
    (*env)->DeleteGlobalRef(env, global);
    return same;
}

NATIVE(void, fail, jclass error) { (*env)->ThrowNew(env, error, "no such key"); }

NATIVE(jlong, direct, jobject buffer, jint at) {
    return ((char *) (*env)->GetDirectBufferAddress(env, buffer))[at] + (*env)->GetDirectBufferCapacity(env, buffer);
}
