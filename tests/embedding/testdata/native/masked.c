// A library whose thread starts with every signal blocked, as those of many thread pools do.
#include <jni.h>
#include <pthread.h>
#include <signal.h>

static JavaVM *vm;
static jclass class;
static jobject object;
static jint thrown;

static void *run(void *unused) {
	enum { calls = 1000 }; // enough for the last to go from C to Java without entering Go
	JNIEnv *env;
	(*vm)->AttachCurrentThread(vm, (void **) &env, NULL);
	jmethodID use = (*env)->GetStaticMethodID(env, class, "useInC", "(LFaults;)V");
	for (int left = calls; left >= 0; left--) {
		(*env)->CallStaticVoidMethod(env, class, use, left ? object : NULL);
		thrown += (*env)->ExceptionCheck(env);
	}
	(*env)->ExceptionClear(env);
	(*vm)->DetachCurrentThread(vm);
	return unused;
}

JNIEXPORT jint JNICALL Java_Faults_onMaskedThread(JNIEnv *env, jclass self, jobject given) {
	(*env)->GetJavaVM(env, &vm);
	class = (*env)->NewGlobalRef(env, self);
	object = (*env)->NewGlobalRef(env, given);
	sigset_t all, before;
	pthread_t thread;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_create(&thread, NULL, run, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_join(thread, NULL);
	return thrown;
}
