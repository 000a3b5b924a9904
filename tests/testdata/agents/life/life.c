// An agent that is also the JNI library of Life.java. It follows the start of the VM, and the lives of threads and classes.
#include <jvmti.h>
#include <stdio.h>
#include <string.h>

#define TRY(ti, f, ...) (*ti)->f(ti, ##__VA_ARGS__)
#define T(ti, f, ...) check(TRY(ti, f, ##__VA_ARGS__), #f)
#define SAY(...) (printf(__VA_ARGS__), putchar('\n'), fflush(stdout))
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Life_##name(JNIEnv *env, jclass life, ##__VA_ARGS__)

static jvmtiEnv *early, *late;
static _Atomic int saw_class[2], saw_thread[2], unloaded;
static jvmtiExtensionFunction virtual_of, carrier_of;
static jint mount_event, unmount_event;

static void check(jvmtiError error, const char *what) { if (error) SAY("%s: error %d", what, error); }
static jvmtiPhase phase_of(jvmtiEnv *ti) { jvmtiPhase phase; T(ti, GetPhase, &phase); return phase; }

static void on_vm_start(jvmtiEnv *ti, JNIEnv *env) {
    SAY("the %s start, in the phases %d and %d", ti == early ? "early" : "late", phase_of(early), phase_of(late));
}

static void on_prepare(jvmtiEnv *ti, JNIEnv *env, jthread t, jclass c) {
    char *name;
    T(ti, GetClassSignature, c, &name, NULL);
    if (!strcmp(name, "Ljava/util/Collections;")) saw_class[ti == late] = 1;
}

static void on_thread_start(jvmtiEnv *ti, JNIEnv *env, jthread t) { if (phase_of(ti) == JVMTI_PHASE_START) saw_thread[ti == late] = 1; }

static void on_exhausted(jvmtiEnv *ti, JNIEnv *env, jint flags, const void *reserved, const char *text) { SAY("exhausted %d: %s", flags, text); }
static void on_unload(jvmtiEnv *ti, JNIEnv *env, const char *name) { if (!strcmp(name, "Life$Brief")) unloaded++; }

static void report(JNIEnv *env, jthread t, const char *what) {
    jvmtiThreadInfo info;
    jmethodID top;
    jlocation at;
    jthread carrier, carried;
    char *method;
    T(late, GetThreadInfo, t, &info);
    if (strcmp(info.name, "subject")) return;
    T(late, GetFrameLocation, t, 0, &top, &at);
    T(late, GetMethodName, top, &method, NULL, NULL);
    check(carrier_of(late, t, &carrier), "GetCarrierThread");
    check(virtual_of(late, carrier, &carried), "GetVirtualThread");
    SAY("%s in %s, carried %d", what, method, (*env)->IsSameObject(env, t, carried));
}

static void on_start(jvmtiEnv *ti, JNIEnv *env, jthread t) { report(env, t, "start"); }
static void on_end(jvmtiEnv *ti, JNIEnv *env, jthread t) { report(env, t, "end"); }
static void on_mount(jvmtiEnv *ti, JNIEnv *env, jthread t) { report(env, t, "mount"); }
static void on_unmount(jvmtiEnv *ti, JNIEnv *env, jthread t) { report(env, t, "unmount"); }

static jvmtiExtensionFunction function(const char *id) {
    jint count;
    jvmtiExtensionFunctionInfo *all;
    T(late, GetExtensionFunctions, &count, &all);
    while (count--) if (!strcmp(all[count].id, id)) return all[count].func;
    return NULL;
}

static jint listen(const char *id, void *callback) {
    jint count;
    jvmtiExtensionEventInfo *all;
    T(late, GetExtensionEvents, &count, &all);
    while (count-- && strcmp(all[count].id, id)) {}
    T(late, SetExtensionEventCallback, all[count].extension_event_index, callback);
    SAY("%s is %d, with %d parameters", id, all[count].extension_event_index, all[count].param_count);
    return all[count].extension_event_index;
}

static jvmtiEnv *new_env(JavaVM *vm, jvmtiCapabilities wanted) {
    jvmtiEnv *ti;
    (*vm)->GetEnv(vm, (void **)&ti, JVMTI_VERSION);
    T(ti, AddCapabilities, &wanted);
    jvmtiEventCallbacks callbacks = {.VMStart = on_vm_start, .ClassPrepare = on_prepare, .ThreadStart = on_thread_start,
        .ResourceExhausted = on_exhausted, .VirtualThreadStart = on_start, .VirtualThreadEnd = on_end};
    T(ti, SetEventCallbacks, &callbacks, sizeof callbacks);
    T(ti, SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_START, NULL);
    T(ti, SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, NULL);
    T(ti, SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_THREAD_START, NULL);
    return ti;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    late = new_env(vm, (jvmtiCapabilities){
        .can_support_virtual_threads = 1, .can_get_owned_monitor_info = 1, .can_generate_resource_exhaustion_threads_events = 1});
    early = new_env(vm, (jvmtiCapabilities){.can_generate_early_vmstart = 1});
    T(late, SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_RESOURCE_EXHAUSTED, NULL);
    virtual_of = function("com.sun.hotspot.functions.GetVirtualThread");
    carrier_of = function("com.sun.hotspot.functions.GetCarrierThread");
    mount_event = listen("com.sun.hotspot.events.VirtualThreadMount", on_mount);
    unmount_event = listen("com.sun.hotspot.events.VirtualThreadUnmount", on_unmount);
    T(late, SetEventNotificationMode, JVMTI_ENABLE, listen("com.sun.hotspot.events.ClassUnload", on_unload), NULL);
    return 0;
}

NATIVE(void, printStart, jthread platform, jthread unstarted) {
    jboolean unloads;
    jthread t;
    SAY("Collections seen by %d and %d, a thread by %d and %d", saw_class[0], saw_class[1], saw_thread[0], saw_thread[1]);
    check(function("com.sun.hotspot.functions.IsClassUnloadingEnabled")(late, &unloads), "IsClassUnloadingEnabled");
    SAY("unloads %d, errors %d %d %d %d", unloads, carrier_of(late, platform, &t), virtual_of(late, unstarted, &t), carrier_of(early, unstarted, &t),
        TRY(late, SetExtensionEventCallback, JVMTI_EVENT_VM_INIT, NULL));
}

NATIVE(void, follow, jboolean on) {
    jint events[] = {mount_event, unmount_event, JVMTI_EVENT_VIRTUAL_THREAD_START, JVMTI_EVENT_VIRTUAL_THREAD_END};
    for (int i = 0; i < 4; i++) T(late, SetEventNotificationMode, on, events[i], NULL);
}

NATIVE(void, suspend, jthread t, jboolean on) {
    T(late, AddCapabilities, &(jvmtiCapabilities){.can_suspend = 1});
    if (on) T(late, SuspendThread, t);
    else T(late, ResumeThread, t);
}

NATIVE(void, printStates, jthread mounted) {
    jthread carrier;
    jint own, carriers;
    check(carrier_of(late, mounted, &carrier), "GetCarrierThread");
    T(late, GetThreadState, mounted, &own);
    T(late, GetThreadState, carrier, &carriers);
    SAY("state %x on a carrier in state %x", own, carriers);
}

NATIVE(jint, unloaded) { return unloaded; }

NATIVE(jint, raw, jboolean enter) {
    static jrawMonitorID monitor;
    if (!monitor) T(late, CreateRawMonitor, "raw", &monitor);
    return enter ? TRY(late, RawMonitorEnter, monitor) : TRY(late, RawMonitorExit, monitor);
}

NATIVE(jint, owned) {
    jint count;
    jobject *monitors;
    T(late, GetOwnedMonitorInfo, NULL, &count, &monitors);
    return count;
}
