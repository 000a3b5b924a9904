#include <jni.h>
#include <stdio.h>

static jclass slow;
static jmethodID hello;

JNIEXPORT jstring JNICALL Java_HalfMade_describeBareString(JNIEnv *env, jclass c) {
    jstring bare = (*env)->AllocObject(env, (*env)->FindClass(env, "java/lang/String"));
    char text[100];
    snprintf(text, sizeof text, "lengths %d %d, characters %d %d", (*env)->GetStringLength(env, bare), (*env)->GetStringUTFLength(env, bare),
             (*env)->GetStringChars(env, bare, NULL) != NULL, (*env)->GetStringUTFChars(env, bare, NULL) != NULL);
    return (*env)->NewStringUTF(env, text);
}

JNIEXPORT void JNICALL Java_HalfMade_remember(JNIEnv *env, jclass c, jclass initializing) {
    slow = (*env)->NewGlobalRef(env, initializing);
    hello = (*env)->GetStaticMethodID(env, slow, "hello", "()V");
}

JNIEXPORT void JNICALL Java_HalfMade_callRemembered(JNIEnv *env, jclass c) { (*env)->CallStaticVoidMethod(env, slow, hello); }
