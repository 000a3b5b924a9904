#include <jni.h>

JNIEXPORT void JNICALL Java_JniMonitor_enter(JNIEnv *env, jclass class, jobject object) { (*env)->MonitorEnter(env, object); }

JNIEXPORT void JNICALL Java_JniMonitor_exit(JNIEnv *env, jclass class, jobject object) { (*env)->MonitorExit(env, object); }
