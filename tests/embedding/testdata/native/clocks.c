// The calling thread, as the tool interface and the kernel know it.
#define _GNU_SOURCE
#include <jvmti.h>
#include <unistd.h>

static jvmtiEnv *tool;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
	jvmtiCapabilities wanted = {.can_get_current_thread_cpu_time = 1};
	if ((*vm)->GetEnv(vm, (void **)&tool, JVMTI_VERSION) || (*tool)->AddCapabilities(tool, &wanted)) return JNI_ERR;
	return JNI_VERSION_1_8;
}

JNIEXPORT jlong JNICALL Java_Clocks_toolTime(JNIEnv *env, jclass self) {
	jlong nanos = -1;
	(*tool)->GetCurrentThreadCpuTime(tool, &nanos);
	return nanos;
}

JNIEXPORT jint JNICALL Java_Clocks_osThread(JNIEnv *env, jclass self) { return gettid(); }
