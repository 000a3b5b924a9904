// A JNI library that keeps IDs in statics, as most do.
#include <jni.h>

JNIEXPORT jint JNICALL Java_Lib_viaC(JNIEnv *env, jclass self, jint x) {
	static jclass class;
	static jmethodID square;
	if (!square) {
		class = (*env)->NewGlobalRef(env, self);
		square = (*env)->GetStaticMethodID(env, class, "square", "(I)I");
	}
	return (*env)->CallStaticIntMethod(env, class, square, x);
}
