#include <jni.h>
#include <pthread.h>
#include <string.h>

#define J (*env)->
#define WHEN(name) if (!strcmp(which, name))

static void *borrow(void *borrowed) {
    JNIEnv *env = borrowed;
    return J FindClass(env, "CheckJni");
}

JNIEXPORT jobject Java_CheckJni_mistake(JNIEnv *env, jclass type, jstring name, jobject any) {
    static jobject kept;
    const char *which = J GetStringUTFChars(env, name, NULL);
    WHEN("keep") kept = any;
    WHEN("stale") J GetObjectClass(env, kept);
    WHEN("stale result") return kept;
    WHEN("deleted local") {
        jobject gone = J NewLocalRef(env, any);
        J DeleteLocalRef(env, gone);
        J NewLocalRef(env, name);
        J GetObjectClass(env, gone);
    }
    WHEN("popped") {
        J PushLocalFrame(env, 1);
        jobject gone = J NewLocalRef(env, any);
        J PopLocalFrame(env, gone);
        J NewLocalRef(env, name);
        J GetObjectClass(env, gone);
    }
    WHEN("deleted global") {
        jobject gone = J NewGlobalRef(env, any);
        J DeleteGlobalRef(env, gone);
        J NewGlobalRef(env, name);
        J GetObjectClass(env, gone);
    }
    WHEN("local as global") J DeleteGlobalRef(env, any);
    WHEN("leak") for (int i = 0; i < 100; i++) J NewStringUTF(env, "leaked");
    WHEN("huge string") J GetStringUTFLength(env, any);
    WHEN("capacity") {
        J EnsureLocalCapacity(env, 100);
        for (int i = 0; i < 100; i++) J NewStringUTF(env, "announced");
        for (int i = 0; i < 1000; i++) J DeleteLocalRef(env, J NewStringUTF(env, "deleted"));
    }
    WHEN("pending") {
        J CallStaticVoidMethod(env, type, J GetStaticMethodID(env, type, "thrower", "()V"));
        J FindClass(env, "CheckJni");
        J ExceptionClear(env);
    }
    WHEN("thread") {
        pthread_t other;
        pthread_create(&other, NULL, borrow, env);
        pthread_join(other, NULL);
    }
    WHEN("not a string") J GetStringLength(env, any);
    WHEN("not a class") J GetMethodID(env, any, "thrower", "()V");
    WHEN("array type") J GetIntArrayElements(env, J NewByteArray(env, 4), NULL);
    WHEN("field type") J GetIntField(env, any, J GetFieldID(env, type, "wide", "J"));
    WHEN("static as instance") J CallVoidMethod(env, any, J GetStaticMethodID(env, type, "thrower", "()V"));
    WHEN("argument type") J CallStaticVoidMethod(env, type, J GetStaticMethodID(env, type, "takesString", "(Ljava/lang/String;)V"), any);
    WHEN("critical") {
        jarray array = J NewByteArray(env, 4);
        void *elements = J GetPrimitiveArrayCritical(env, array, NULL);
        J GetArrayLength(env, array);
        J ReleasePrimitiveArrayCritical(env, array, elements, 0);
    }
    return NULL;
}
