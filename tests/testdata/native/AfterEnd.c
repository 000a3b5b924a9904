#include <jni.h>
#include <stdio.h>
#include <stdlib.h>

static void look(void) {
    JavaVM *vm;
    void *env;
    jsize count = -1;
    JavaVMInitArgs args = {JNI_VERSION_24};
    JNI_GetCreatedJavaVMs(&vm, 1, &count);
    printf("%d VMs, another %d\n", count, JNI_CreateJavaVM(&vm, &env, &args));
}

JNIEXPORT jint JNI_OnLoad(JavaVM *vm, void *reserved) {
    atexit(look);
    return JNI_VERSION_24;
}
