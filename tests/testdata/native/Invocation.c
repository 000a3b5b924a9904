#define _GNU_SOURCE
#include <dlfcn.h>
#include <jni.h>
#include <stdio.h>

JNIEXPORT jstring Java_Invocation_describe(JNIEnv *env, jclass type) {
    JavaVM *own, *found = NULL, *made;
    JNIEnv *other;
    jsize count = 0;
    JavaVMInitArgs args = {JNI_VERSION_24};
    (*env)->GetJavaVM(env, &own);
    jint listed = JNI_GetCreatedJavaVMs(&found, 1, &count), defaults = JNI_GetDefaultJavaVMInitArgs(&args);
    char text[128];
    snprintf(text, sizeof text, "listed %d, %d VM, ours %d, defaults %d, by dlsym %d, another %d", listed, count, found == own, defaults,
        dlsym(RTLD_DEFAULT, "JNI_GetCreatedJavaVMs") != NULL, JNI_CreateJavaVM(&made, (void **) &other, &args));
    return (*env)->NewStringUTF(env, text);
}
