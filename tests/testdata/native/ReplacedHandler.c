#include <jni.h>
#include <signal.h>

JNIEXPORT void Java_ReplacedHandler_ignoreBusErrors(JNIEnv *env, jclass type) { signal(SIGBUS, SIG_IGN); }
