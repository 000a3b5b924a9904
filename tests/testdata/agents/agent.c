// The native half of Tool.java.
#include <jvmti.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define J(f, ...) (*env)->f(env __VA_OPT__(,) __VA_ARGS__)
#define TRY(f, ...) (*ti)->f(ti, ##__VA_ARGS__)
#define T(f, ...) check(TRY(f, ##__VA_ARGS__), #f)
#define SAY(...) (printf(__VA_ARGS__), putchar('\n'), fflush(stdout))
#define ADD(text, ...) snprintf(text + strlen(text), sizeof text - strlen(text), __VA_ARGS__)
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Tool_##name(JNIEnv *env, jclass tool, ##__VA_ARGS__)

static jvmtiEnv *ti;
static _Atomic long counts[JVMTI_MAX_EVENT_TYPE_VAL + 1];

static void check(jvmtiError error, const char *what) { if (error) SAY("%s: error %d", what, error); }
static char *name_of(jmethodID m) { char *name = "none"; if (m) T(GetMethodName, m, &name, NULL, NULL); return name; }
static char *signature_of(jclass c) { char *name; T(GetClassSignature, c, &name, NULL); return name; }
static char *class_of(JNIEnv *env, jobject o) { return o ? signature_of(J(GetObjectClass, o)) : "null"; }
static char *thread_name(jthread t) { jvmtiThreadInfo info = {"none"}; if (t) T(GetThreadInfo, t, &info); return info.name; }
static int is_subject(const char *signature) { return !strncmp(signature, "LSubject", 8); }
static int ours(jmethodID m) { jclass c; T(GetMethodDeclaringClass, m, &c); return is_subject(signature_of(c)); }
static jlong tag_of(jlong *tag) { return tag ? *tag : 0; }

static void on_step(jvmtiEnv *ti, JNIEnv *env, jthread t, jmethodID m, jlocation at) { if (ours(m)) SAY("step %s %ld", name_of(m), at); }
static void on_entry(jvmtiEnv *ti, JNIEnv *env, jthread t, jmethodID m) { if (ours(m)) SAY("enter %s", name_of(m)); }
static void on_exit_(jvmtiEnv *ti, JNIEnv *env, jthread t, jmethodID m, jboolean thrown, jvalue v) {
    char *descriptor;
    if (!ours(m)) return;
    T(GetMethodName, m, NULL, &descriptor, NULL);
    switch (thrown ? 0 : strchr(descriptor, ')')[1]) {
    case 0: SAY("exit %s by an exception", name_of(m)); break;
    case 'I': SAY("exit %s with %d", name_of(m), v.i); break;
    case 'D': SAY("exit %s with %g", name_of(m), v.d); break;
    case 'L': SAY("exit %s with a %s", name_of(m), class_of(env, v.l)); break;
    default: SAY("exit %s", name_of(m));
    }
}
static void on_pop(jvmtiEnv *ti, JNIEnv *env, jthread t, jmethodID m, jboolean thrown) { SAY("pop %s, thrown %d", name_of(m), thrown); }
static void on_throw(jvmtiEnv *ti, JNIEnv *env, jthread t, jmethodID m, jlocation at, jobject e, jmethodID catcher, jlocation handler) {
    counts[JVMTI_EVENT_EXCEPTION]++;
    if (ours(m) || is_subject(class_of(env, e))) SAY("throw %s in %s %ld, for %s %ld", class_of(env, e), name_of(m), at, name_of(catcher), handler);
}
static void on_catch(jvmtiEnv *ti, JNIEnv *env, jthread t, jmethodID m, jlocation at, jobject e) { if (ours(m)) SAY("catch in %s %ld", name_of(m), at); }
static void on_breakpoint(jvmtiEnv *ti, JNIEnv *env, jthread t, jmethodID m, jlocation at) {
    jclass tool = J(FindClass, "Tool");
    jobject action = J(GetStaticObjectField, tool, J(GetStaticFieldID, tool, "atBreakpoint", "Ljava/lang/Runnable;"));
    SAY("breakpoint %s %ld on %s", name_of(m), at, thread_name(t));
    if (action) J(CallVoidMethod, action, J(GetMethodID, J(GetObjectClass, action), "run", "()V"));
    else T(SuspendThread, t);
}
static void on_access(jvmtiEnv *ti, JNIEnv *env, jthread t, jmethodID m, jlocation at, jclass c, jobject o, jfieldID f) {
    char *name;
    T(GetFieldName, c, f, &name, NULL, NULL);
    SAY("read %s of %s in %s %ld", name, class_of(env, o), name_of(m), at);
}
static void on_write(jvmtiEnv *ti, JNIEnv *env, jthread t, jmethodID m, jlocation at, jclass c, jobject o, jfieldID f, char type, jvalue v) {
    if (type == 'L') SAY("write a %s in %s %ld", class_of(env, v.l), name_of(m), at);
    else SAY("write %c %ld in %s %ld", type, type == 'J' ? v.j : v.i, name_of(m), at);
}
static void monitor_event(JNIEnv *env, jobject o, const char *what, long detail) { if (is_subject(class_of(env, o))) SAY("%s %ld", what, detail); }
static void on_wait(jvmtiEnv *ti, JNIEnv *env, jthread t, jobject o, jlong timeout) { monitor_event(env, o, "wait", timeout); }
static void on_waited(jvmtiEnv *ti, JNIEnv *env, jthread t, jobject o, jboolean late) { monitor_event(env, o, "waited", late); }
static long wants(JNIEnv *env, jobject o) { jobject wanted; T(GetCurrentContendedMonitor, NULL, &wanted); return J(IsSameObject, o, wanted); }
static void on_contending(jvmtiEnv *ti, JNIEnv *env, jthread t, jobject o) { monitor_event(env, o, "contending", wants(env, o)); counts[JVMTI_EVENT_MONITOR_CONTENDED_ENTER]++; }
static void on_contended(jvmtiEnv *ti, JNIEnv *env, jthread t, jobject o) {
    jint count; jobject *owned;
    T(GetOwnedMonitorInfo, t, &count, &owned);
    monitor_event(env, o, "contended", wants(env, o));
    monitor_event(env, o, "owning", count);
}
static void on_virtual_start(jvmtiEnv *ti, JNIEnv *env, jthread t) { SAY("virtual thread %s starts", thread_name(t)); }
static void on_virtual_end(jvmtiEnv *ti, JNIEnv *env, jthread t) { SAY("virtual thread %s ends", thread_name(t)); }
static void on_prepare(jvmtiEnv *ti, JNIEnv *env, jthread t, jclass c) { if (is_subject(signature_of(c))) T(SuspendThread, t); }
static void on_free(jvmtiEnv *ti, jlong tag) { counts[JVMTI_EVENT_OBJECT_FREE] += tag; }
static void on_compiled(jvmtiEnv *ti, jmethodID m, jint size, const void *code, jint length, const jvmtiAddrLocationMap *map, const void *info) {
    if (size > 0 && code && ours(m)) counts[JVMTI_EVENT_COMPILED_METHOD_LOAD]++;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    if (options && !strcmp(options, "refuse")) return 7;
    (*vm)->GetEnv(vm, (void **)&ti, JVMTI_VERSION);
    jvmtiCapabilities all;
    T(GetPotentialCapabilities, &all);
    all.can_generate_early_vmstart = all.can_generate_early_class_hook_events = all.can_generate_sampled_object_alloc_events = 0;
    T(AddCapabilities, &all);
    jvmtiEventCallbacks callbacks = {
        .SingleStep = on_step, .MethodEntry = on_entry, .MethodExit = on_exit_, .FramePop = on_pop, .Exception = on_throw, .ExceptionCatch = on_catch,
        .Breakpoint = on_breakpoint, .FieldAccess = on_access, .FieldModification = on_write, .MonitorWait = on_wait, .MonitorWaited = on_waited,
        .MonitorContendedEnter = on_contending, .MonitorContendedEntered = on_contended, .VirtualThreadStart = on_virtual_start,
        .VirtualThreadEnd = on_virtual_end, .ClassPrepare = on_prepare, .ObjectFree = on_free, .CompiledMethodLoad = on_compiled};
    T(SetEventCallbacks, &callbacks, sizeof callbacks);
    return 0;
}

NATIVE(jint, enable, jint event, jboolean on, jthread t) { return TRY(SetEventNotificationMode, on, event, t); }
NATIVE(jlong, count, jint event) { return counts[event]; }
NATIVE(jint, notifyFramePop, jthread t, jint depth) { return TRY(NotifyFramePop, t, depth); }
NATIVE(jint, suspend, jthread t, jboolean on) { return on ? TRY(SuspendThread, t) : TRY(ResumeThread, t); }
NATIVE(jint, suspendVirtuals, jboolean on, jthread t) { return on ? TRY(SuspendAllVirtualThreads, !!t, &t) : TRY(ResumeAllVirtualThreads, !!t, &t); }
NATIVE(jint, state, jthread t) { jint state; T(GetThreadState, t, &state); return state; }
NATIVE(jint, stop, jthread t, jobject e) { return TRY(StopThread, t, e); }
NATIVE(jint, popFrame, jthread t) { return TRY(PopFrame, t); }
NATIVE(jint, returnEarly, jthread t, jint value) { return TRY(ForceEarlyReturnInt, t, value); }
NATIVE(jint, setInt, jthread t, jint depth, jint slot, jint value) { return TRY(SetLocalInt, t, depth, slot, value); }
NATIVE(jint, setObject, jthread t, jint depth, jint slot, jobject value) { return TRY(SetLocalObject, t, depth, slot, value); }
NATIVE(void, tag, jobject o, jlong tag) { T(SetTag, o, tag); }
NATIVE(jint, countFields, jclass c) { jint count; jfieldID *fields; T(GetClassFields, c, &count, &fields); return count; }
NATIVE(void, collect) { T(ForceGarbageCollection); }

NATIVE(jint, breakpoint, jobject method, jint line, jboolean on) {
    jmethodID m = J(FromReflectedMethod, method);
    jint count; jvmtiLineNumberEntry *lines;
    T(GetLineNumberTable, m, &count, &lines);
    return on ? TRY(SetBreakpoint, m, lines[line].start_location) : TRY(ClearBreakpoint, m, lines[line].start_location);
}

NATIVE(jint, watch, jobject field, jboolean on) {
    jfieldID f = J(FromReflectedField, field);
    jclass c = J(CallObjectMethod, field, J(GetMethodID, J(GetObjectClass, field), "getDeclaringClass", "()Ljava/lang/Class;"));
    if (on) return TRY(SetFieldAccessWatch, c, f) | TRY(SetFieldModificationWatch, c, f);
    return TRY(ClearFieldAccessWatch, c, f) | TRY(ClearFieldModificationWatch, c, f);
}

NATIVE(jint, redefine, jclass c, jbyteArray bytes) {
    return TRY(RedefineClasses, 1, &(jvmtiClassDefinition){c, J(GetArrayLength, bytes), (unsigned char *)J(GetByteArrayElements, bytes, NULL)});
}

NATIVE(jstring, stack, jthread t) {
    char text[8000] = "";
    jvmtiFrameInfo frames[100];
    jint count = 0; jboolean obsolete;
    T(GetStackTrace, t, 0, 100, frames, &count);
    for (int i = 0; i < count; i++) {
        T(IsMethodObsolete, frames[i].method, &obsolete);
        ADD(text, "%s@%ld%s ", name_of(frames[i].method), frames[i].location, obsolete ? "*" : "");
    }
    return J(NewStringUTF, text);
}

NATIVE(jstring, local, jthread t, jint depth, jint slot, jchar kind) {
    char text[200] = "";
    jvalue v; jvmtiError error = 0;
    if (kind == 'I' && !(error = TRY(GetLocalInt, t, depth, slot, &v.i))) ADD(text, "%d", v.i);
    if (kind == 'J' && !(error = TRY(GetLocalLong, t, depth, slot, &v.j))) ADD(text, "%ld", v.j);
    if (kind == 'D' && !(error = TRY(GetLocalDouble, t, depth, slot, &v.d))) ADD(text, "%g", v.d);
    if (kind == 'L' && !(error = TRY(GetLocalObject, t, depth, slot, &v.l))) ADD(text, "%s", class_of(env, v.l));
    if (kind == 'T' && !(error = TRY(GetLocalInstance, t, depth, &v.l))) ADD(text, "%s", class_of(env, v.l));
    if (error) ADD(text, "error %d", error);
    return J(NewStringUTF, text);
}

NATIVE(jstring, monitors, jthread t) {
    char text[1000] = "";
    jint count; jvmtiMonitorStackDepthInfo *owned; jobject wanted;
    T(GetOwnedMonitorStackDepthInfo, t, &count, &owned);
    for (int i = 0; i < count; i++) {
        jmethodID m; jlocation at;
        T(GetFrameLocation, t, owned[i].stack_depth, &m, &at);
        ADD(text, "owns %s in %s, ", class_of(env, owned[i].monitor), name_of(m));
    }
    T(GetCurrentContendedMonitor, t, &wanted);
    ADD(text, "wants %s", class_of(env, wanted));
    return J(NewStringUTF, text);
}

NATIVE(jstring, usage, jobject o) {
    char text[1000] = "";
    jvmtiMonitorUsage u;
    T(GetObjectMonitorUsage, o, &u);
    ADD(text, "held by %s %d times", thread_name(u.owner), u.entry_count);
    for (int i = 0; i < u.waiter_count; i++) ADD(text, ", %s enters", thread_name(u.waiters[i]));
    for (int i = 0; i < u.notify_waiter_count; i++) ADD(text, ", %s waits", thread_name(u.notify_waiters[i]));
    return J(NewStringUTF, text);
}

NATIVE(jstring, describe, jthread t) {
    char text[1000] = "";
    jvmtiThreadInfo info; jvmtiThreadGroupInfo group;
    T(GetThreadInfo, t, &info);
    ADD(text, "%s priority %d daemon %d", info.name, info.priority, info.is_daemon);
    for (jthreadGroup g = info.thread_group; g; g = group.parent) {
        T(GetThreadGroupInfo, g, &group);
        ADD(text, " in %s", group.name);
    }
    return J(NewStringUTF, text);
}

static int by_text(const void *a, const void *b) { return strcmp(a, b); }
static char lines[200][200];
static int line_count;
#define NOTE(...) snprintf(lines[line_count++], sizeof *lines, __VA_ARGS__)
static void print_notes(void) {
    qsort(lines, line_count, sizeof *lines, by_text);
    for (int i = 0; i < line_count; i++) SAY("  %s", lines[i]);
    line_count = 0;
}

NATIVE(void, printClass, jclass c) {
    char *name, *descriptor, *generic, *extension;
    jint status, modifiers, count, minor = 0, major = 0; jboolean modifiable, synthetic;
    jclass *interfaces; jmethodID *methods; jfieldID *fields;
    T(GetClassSignature, c, &name, &generic); T(GetClassStatus, c, &status); T(GetClassModifiers, c, &modifiers); T(IsModifiableClass, c, &modifiable);
    T(GetImplementedInterfaces, c, &count, &interfaces);
    jvmtiError versions = TRY(GetClassVersionNumbers, c, &minor, &major);
    SAY("%s %s status %d modifiers %x modifiable %d, %d interfaces, version %d (%d), extension %d", name, generic ? generic : "-", status, modifiers,
        modifiable, count, major, versions, TRY(GetSourceDebugExtension, c, &extension));
    T(GetClassFields, c, &count, &fields);
    for (int i = 0; i < count; i++) {
        T(GetFieldName, c, fields[i], &name, &descriptor, &generic); T(GetFieldModifiers, c, fields[i], &modifiers); T(IsFieldSynthetic, c, fields[i], &synthetic);
        SAY("  %s %s %s %x %d", name, descriptor, generic ? generic : "-", modifiers, synthetic);
    }
    T(GetClassMethods, c, &count, &methods);
    for (int i = 0; i < count; i++) {
        jint locals = 0, arguments = 0, entries = 0; jlocation first = 0, last = 0; jvmtiLocalVariableEntry *table;
        T(GetMethodName, methods[i], &name, &descriptor, &generic); T(GetMethodModifiers, methods[i], &modifiers); T(IsMethodSynthetic, methods[i], &synthetic);
        TRY(GetMaxLocals, methods[i], &locals); TRY(GetArgumentsSize, methods[i], &arguments); TRY(GetMethodLocation, methods[i], &first, &last);
        jvmtiError error = TRY(GetLocalVariableTable, methods[i], &entries, &table);
        SAY("  %s%s %s %x %d, slots %d of %d, code %ld to %ld, variables %d (%d)", name, descriptor, generic ? generic : "-", modifiers, synthetic,
            arguments, locals, first, last, entries, error);
    }
}

NATIVE(void, printErrors) {
    jint n; jlong big; char *text; jvmtiFrameInfo frame; jmethodID m; jlocation at; JavaVM *vm; jvmtiEnv *second;
    jobject string = J(NewStringUTF, "");
    jmethodID method = J(GetStaticMethodID, tool, "say", "(Ljava/lang/Object;)V");
#define SHOW(...) SAY("%s: %d", #__VA_ARGS__, TRY(__VA_ARGS__))
    SHOW(GetClassStatus, string, &n);
    SHOW(GetClassStatus, tool, NULL);
    SHOW(GetThreadState, string, &n);
    SHOW(GetObjectSize, NULL, &big);
    SHOW(GetMethodModifiers, NULL, &n);
    SHOW(GetStackTrace, NULL, 1000, 1, &frame, &n);
    SHOW(GetStackTrace, NULL, -1000, 1, &frame, &n);
    SHOW(GetFrameLocation, NULL, 1000, &m, &at);
    SHOW(GetFrameLocation, NULL, -1, &m, &at);
    SHOW(GetLocalInt, NULL, 0, 0, &n);
    SHOW(SetBreakpoint, method, 5000);
    SHOW(ClearBreakpoint, method, 0);
    SHOW(SetEventNotificationMode, JVMTI_ENABLE, 72 + 30, NULL);
    SHOW(SetSystemProperty, "java.class.path", "");
    SHOW(GetSystemProperty, "absent", &text);
    SHOW(RawMonitorEnter, NULL);
    jobject module = J(GetModule, tool);
    SHOW(AddModuleUses, module, NULL);
    SHOW(AddModuleProvides, module, tool, NULL);
    SHOW(AddModuleProvides, module, string, tool);
    SHOW(AddToBootstrapClassLoaderSearch, "absent.jar");
    SHOW(RetransformClasses, 1, &(jclass){J(FindClass, "[I")});
    SHOW(Allocate, -1, (unsigned char **)&text);
    T(GetErrorName, JVMTI_ERROR_OPAQUE_FRAME, &text);
    J(GetJavaVM, &vm);
    SAY("%s; version 99: %d", text, (*vm)->GetEnv(vm, (void **)&second, 0x30630000));
    (*vm)->GetEnv(vm, (void **)&second, JVMTI_VERSION_1_2);
    SAY("a second environment: suspend %d, without tags %d", (*second)->AddCapabilities(second, &(jvmtiCapabilities){.can_suspend = 1}), (*second)->SetTag(second, tool, 1));
    (*second)->DisposeEnvironment(second);
}

static jrawMonitorID raw;
static int turn;
static void answer(jvmtiEnv *ti, JNIEnv *env, void *rounds) {
    T(RawMonitorEnter, raw);
    for (long i = 0; i < (long)rounds; i++) {
        while (turn % 2 == 0) T(RawMonitorWait, raw, 0);
        turn++;
        T(RawMonitorNotifyAll, raw);
    }
    T(RawMonitorExit, raw);
}

NATIVE(void, printRawMonitors, jthread other) {
    jthread self;
    T(CreateRawMonitor, "raw", &raw);
    SAY("not the owner: %d %d %d", TRY(RawMonitorExit, raw), TRY(RawMonitorWait, raw, 1), TRY(RawMonitorNotify, raw));
    T(RunAgentThread, other, answer, (void *)100, JVMTI_THREAD_NORM_PRIORITY);
    T(RawMonitorEnter, raw); T(RawMonitorEnter, raw);
    for (int i = 0; i < 100; i++) {
        turn++;
        T(RawMonitorNotify, raw);
        while (turn % 2 == 1) T(RawMonitorWait, raw, 0);
    }
    T(GetCurrentThread, &self); T(InterruptThread, self);
    jvmtiError interrupted = TRY(RawMonitorWait, raw, 0);
    SAY("%d turns, interrupted %d, timed %d", turn, interrupted, TRY(RawMonitorWait, raw, 1));
    T(RawMonitorExit, raw); T(RawMonitorExit, raw);
}

static jint reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag, jlong referrer_class_tag, jlong size, jlong *tag,
        jlong *referrer, jint length, void *data) {
    if (!*tag) return 0;
    if (kind != JVMTI_HEAP_REFERENCE_CONSTANT_POOL) NOTE("%ld to %ld, kind %d, index %d, length %d", tag_of(referrer), *tag, kind, info ? info->field.index : -1, length);
    return JVMTI_VISIT_OBJECTS;
}
static jint primitive(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag, jlong *tag, jvalue v, jvmtiPrimitiveType type, void *data) {
    NOTE("%ld has %c %d, kind %d, index %d", *tag, type, v.i, kind, info->field.index);
    return 0;
}
static jint elements(jlong class_tag, jlong size, jlong *tag, jint count, jvmtiPrimitiveType type, const void *at, void *data) {
    NOTE("%ld has %d of %c, first %d", *tag, count, type, *(jint *)at);
    return 0;
}
static jint characters(jlong class_tag, jlong size, jlong *tag, const jchar *at, jint count, void *data) {
    NOTE("%ld has %d characters, first %c", *tag, count, *at);
    return 0;
}
static jint retag(jlong class_tag, jlong size, jlong *tag, jint length, void *data) { NOTE("object %ld of class %ld", *tag, class_tag); *tag += 1000; return 0; }
static jvmtiIterationControl tagged(jlong class_tag, jlong size, jlong *tag, void *data) { NOTE("tagged %ld", *tag); return JVMTI_ITERATION_CONTINUE; }

NATIVE(void, printReferences, jobject start) {
    T(FollowReferences, 0, NULL, start, &(jvmtiHeapCallbacks){.heap_reference_callback = reference, .array_primitive_value_callback = elements,
        .string_primitive_value_callback = characters}, NULL);
    print_notes();
}

NATIVE(void, printHeap, jclass only) {
    T(IterateThroughHeap, 0, only, &(jvmtiHeapCallbacks){.heap_iteration_callback = retag, .primitive_field_callback = primitive}, NULL);
    T(IterateOverHeap, JVMTI_HEAP_OBJECT_TAGGED, tagged, NULL);
    print_notes();
}

static jint root(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag, jlong referrer_class_tag, jlong size, jlong *tag,
        jlong *referrer, jint length, void *data) {
    if (*tag == ((jlong *)data)[0]) ((jlong *)data)[1] |= 1 << kind;
    return JVMTI_VISIT_OBJECTS;
}

NATIVE(jint, rootKinds, jlong tag) {
    jlong data[] = {tag, 0};
    T(FollowReferences, JVMTI_HEAP_FILTER_UNTAGGED, NULL, NULL, &(jvmtiHeapCallbacks){.heap_reference_callback = root}, data);
    return data[1];
}
