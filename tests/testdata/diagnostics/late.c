// A native agent that is loaded into a running VM, and returns the number that its options give.
#include <jvmti.h>
#include <stdlib.h>

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    jvmtiEnv *tool;
    jvmtiPhase phase;
    if ((*vm)->GetEnv(vm, (void **) &tool, JVMTI_VERSION_1_2) || (*tool)->GetPhase(tool, &phase) || phase != JVMTI_PHASE_LIVE) return -1;
    return atoi(options);
}
