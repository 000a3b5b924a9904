#include <jni.h>

static jint three(JNIEnv *env, jobject receiver) { return 3; }

JNIEXPORT void Java_Rebind_rebind(JNIEnv *env, jclass own, jclass type, jstring name) {
    JNINativeMethod method = {(char *) (*env)->GetStringUTFChars(env, name, NULL), "()I", three};
    (*env)->RegisterNatives(env, type, &method, 1);
    (*env)->ReleaseStringUTFChars(env, name, method.name);
}
