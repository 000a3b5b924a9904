#include <jni.h>

JNIEXPORT void JNICALL Java_WrittenFinals_write(JNIEnv *env, jclass unused, jclass holder, jboolean really) {
    if (!really) return;
    jfieldID most = (*env)->GetStaticFieldID(env, holder, "MOST", "I");
    if (most) {
        (*env)->SetStaticIntField(env, holder, most, 50);
        return;
    }
    (*env)->ExceptionClear(env);
    jfieldID first = (*env)->GetStaticFieldID(env, holder, "FIRST", "Ljava/lang/String;");
    (*env)->SetStaticObjectField(env, holder, first, (*env)->NewStringUTF(env, "one"));
}
