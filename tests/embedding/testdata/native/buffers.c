// The native methods of Resources.
#include <jni.h>
#include <malloc.h>

JNIEXPORT jlong JNICALL Java_Resources_mallocated(JNIEnv *env, jclass c) {
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

JNIEXPORT jlong JNICALL Java_Resources_addressByJNI(JNIEnv *env, jclass c, jobject buffer) {
    return (jlong) (*env)->GetDirectBufferAddress(env, buffer);
}

JNIEXPORT jlong JNICALL Java_Resources_addressByField(JNIEnv *env, jclass c, jobject buffer) {
    return (*env)->GetLongField(env, buffer, (*env)->GetFieldID(env, (*env)->GetObjectClass(env, buffer), "address", "J"));
}

JNIEXPORT jbyte JNICALL Java_Resources_peek(JNIEnv *env, jclass c, jlong address) { return *(jbyte *) address; }
