// A C program that hosts a VM. Usage: host LIBRARY SCENARIO [OPTION...]
// LIBRARY is a libjvm.so for dlopen, after "global:" for RTLD_GLOBAL. It is not used if this is built with -DLINKED -ljvm.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <jni.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static jint (*create_vm)(JavaVM **, void **, void *), (*created_vms)(JavaVM **, jsize, jsize *), (*default_args)(void *);
static JavaVMOption options[32];
static int option_count;
static JavaVM *vm;
static JNIEnv *env;

static void add(char *text, void *extra) { options[option_count++] = (JavaVMOption){text, extra}; }

static jint try_create(jint version, jboolean ignore) {
    JavaVMInitArgs args = {version, option_count, options, ignore};
    return create_vm(&vm, (void **)&env, &args);
}

static jint twice(JNIEnv *env, jclass class, jint n) { return 2 * n; }

static void create(void) {
    jint status = try_create(JNI_VERSION_21, JNI_FALSE);
    if (status != JNI_OK) {
        printf("no VM: %d\n", status);
        exit(9);
    }
    JNINativeMethod method = {"twice", "(I)I", twice};
    (*env)->RegisterNatives(env, (*env)->FindClass(env, "Hosted"), &method, 1);
}

static jint call(JNIEnv *env, const char *name, jint argument) {
    jclass class = (*env)->FindClass(env, "Hosted");
    return (*env)->CallStaticIntMethod(env, class, (*env)->GetStaticMethodID(env, class, name, "(I)I"), argument);
}

static void count_vms(const char *when) {
    JavaVM *found = NULL;
    jsize count = -1;
    jint status = created_vms(&found, 1, &count);
    printf("%s: status %d, %d VMs, ours %d\n", when, status, count, found && found == vm);
}

static void on_thread(void *(*body)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, body, NULL);
    pthread_join(thread, NULL);
}

static void *visit(void *unused) {
    JNIEnv *env;
    JavaVMAttachArgs args = {JNI_VERSION_21, "visitor"};
    printf("GetEnv before attaching: %d\n", (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_21));
    printf("attach: %d\n", (*vm)->AttachCurrentThread(vm, (void **)&env, &args));
    call(env, "describeThread", 0);
    printf("work: %d\n", call(env, "work", 1000));
    printf("detach: %d\n", (*vm)->DetachCurrentThread(vm));
    return NULL;
}

static void *destroy(void *unused) {
    printf("destroy: %d\n", (*vm)->DestroyJavaVM(vm));
    return NULL;
}

static void *lifecycle(void *unused) {
    count_vms("before");
    create();
    count_vms("created");
    call(env, "describeThread", 0);
    printf("work: %d\n", call(env, "work", 200000));
    printf("overflow is caught: %d\n", call(env, "overflow", 0) <= 0 && !(*env)->ExceptionCheck(env));
    printf("child: %d\n", call(env, "spawn", 0));
    call(env, "fail", 0);
    printf("exception: %d\n", (*env)->ExceptionCheck(env));
    (*env)->ExceptionClear(env);
    on_thread(visit);

    JavaVM *second;
    JNIEnv *second_env;
    JavaVMInitArgs args = {JNI_VERSION_21};
    printf("a second VM: %d\n", create_vm(&second, (void **)&second_env, &args));
    call(env, "leaveWork", 0);
    destroy(NULL);
    count_vms("destroyed");
    printf("GetEnv afterwards: %d\n", (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_21));
    printf("attach afterwards: %d\n", (*vm)->AttachCurrentThread(vm, (void **)&env, NULL));
    printf("a VM afterwards: %d\n", create_vm(&second, (void **)&second_env, &args));
    return NULL;
}

static void *create_and_leave(void *unused) {
    create();
    printf("the creator detaches: %d\n", (*vm)->DetachCurrentThread(vm));
    return NULL;
}

static void errors(void) {
    jint versions[] = {JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_24, 0x7fff0000, 0};
    for (int i = 0; i < 5; i++) {
        char room[256] = {0}; // HotSpot writes a structure of JNI 1.1
        *(jint *)room = versions[i];
        printf("defaults of %#x: %d\n", versions[i], default_args(room));
        printf("version %#x, Java stack %d\n", *(jint *)room, ((jint *)room)[6]);
    }
    printf("a bad version: %d\n", try_create(0x7fff0000, JNI_FALSE));
    char *bad[] = {"-Xabsent", "-absent", "-XX:+Absent", "-Xmxlots", "-cp", "-version"};
    for (int i = 0; i < 6; i++) {
        if (fork() == 0) { // HotSpot cannot always try again
            add(bad[i], NULL);
            printf("%s: %d\n", bad[i], try_create(JNI_VERSION_21, JNI_FALSE));
            count_vms("refused");
            _exit(0);
        }
        wait(NULL);
    }
}

static void ignoring(void) {
    add("-Xabsent", NULL), add("_absent", NULL), add("-XX:+Absent", NULL);
    printf("ignoring: %d\n", try_create(JNI_VERSION_1_8, JNI_TRUE));
}

// retry gives up the last option after each failure.
static void retry(void) {
    for (jint status; (status = try_create(JNI_VERSION_21, JNI_FALSE)) != JNI_OK && option_count > 1; option_count--)
        printf("%s: %d\n", options[option_count - 1].optionString, status);
    count_vms("at last");
}

static jint JNICALL print_hook(FILE *stream, const char *format, va_list args) {
    char text[4096];
    vsnprintf(text, sizeof text, format, args);
    if (strstr(text, "Hosted source:")) puts("the vfprintf hook has the log");
    return 0;
}

static void JNICALL exit_hook(jint status) { printf("exit hook: %d\n", status); }
static void JNICALL abort_hook(void) {
    puts("abort hook");
    _exit(11);
}
static void exit_handler(void) { puts("exit handler"); }

static void add_hooks(void) {
    add("vfprintf", print_hook), add("exit", exit_hook), add("abort", abort_hook);
    atexit(exit_handler);
}

static sigjmp_buf recovery;
static volatile sig_atomic_t seen[NSIG];

static void note(int sig) { seen[sig]++; }
static void recover(int sig) { siglongjmp(recovery, 1); }

static void *fault(void *unused) {
    if (!sigsetjmp(recovery, 1)) *(volatile int *)16 = 0;
    puts("the host has recovered from its fault");
    return NULL;
}

static void signals(void) {
    int kept[] = {SIGUSR1, SIGCHLD, SIGALRM, SIGWINCH, SIGURG, SIGPIPE, SIGPROF, SIGABRT};
    for (int i = 0; i < 8; i++) signal(kept[i], note);
    signal(SIGSEGV, recover);
    create();
    printf("work: %d\n", call(env, "work", 200000));
    fault(NULL);
    on_thread(fault);
    for (int i = 0; i < 8; i++) {
        raise(kept[i]);
        printf("signal %d: %d\n", kept[i], seen[kept[i]] > 0);
    }
}

static void broken_pipe(void) {
    int ends[2];
    create();
    if (pipe(ends) == 0 && close(ends[0]) == 0) printf("EPIPE: %d\n", write(ends[1], "x", 1) < 0 && errno == EPIPE);
    call(env, "addHook", 0);
    raise(SIGTERM);
    for (;;) pause();
}

// daemonize does, between loading the library and creating a VM, what a server does as it starts.
static void daemonize(void) {
    int status;
    count_vms("before");
    setenv("JAVA_TOOL_OPTIONS", "-Dp=variable -Dq=variable", 1);
    if (chdir("/") != 0) exit(8);
    if (fork() == 0) {
        add("-Dq=option", NULL);
        create();
        call(env, "showOptions", 0);
        destroy(NULL);
        exit(4);
    }
    wait(&status);
    printf("the child: %d\n", WEXITSTATUS(status));
}

// share loads a JNI library and sets its state before Java loads it too, as JPype does.
static void share(const char *option) {
    *(jint *)dlsym(dlopen(strchr(option, '=') + 1, RTLD_NOW), "state") = 42;
    create();
    printf("Java sees %d\n", call(env, "loadShared", 0));
}

static void load(const char *path) {
#ifdef LINKED
    create_vm = JNI_CreateJavaVM, created_vms = JNI_GetCreatedJavaVMs, default_args = JNI_GetDefaultJavaVMInitArgs;
#else
    int global = strncmp(path, "global:", 7) == 0;
    void *library = dlopen(global ? path + 7 : path, RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL));
    if (!library) {
        puts(dlerror());
        exit(8);
    }
    create_vm = dlsym(library, "JNI_CreateJavaVM");
    created_vms = dlsym(library, "JNI_GetCreatedJavaVMs");
    default_args = dlsym(library, "JNI_GetDefaultJavaVMInitArgs");
#endif
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc < 3 || argv[1][0] == '-') { // as the maker of a snapshot would run it
        fclose(fopen(getenv("HOST_WAS_RUN"), "w"));
        return 8;
    }
    load(argv[1]);
    for (int i = 3; i < argc; i++) add(argv[i], NULL);
#define SCENARIO(name) else if (strcmp(argv[2], name) == 0)
    if (0) {}
    SCENARIO("lifecycle") lifecycle(NULL);
    SCENARIO("thread") on_thread(lifecycle);
    SCENARIO("handover") on_thread(create_and_leave), on_thread(visit), on_thread(destroy);
    SCENARIO("errors") errors();
    SCENARIO("ignoring") ignoring();
    SCENARIO("retry") retry();
    SCENARIO("exit") add_hooks(), add("-verbose:class", NULL), create(), call(env, "exit", 5);
    SCENARIO("fatal") add_hooks(), create(), (*env)->FatalError(env, "on purpose");
    SCENARIO("crash") add_hooks(), create(), fault(NULL);
    SCENARIO("signals") signals();
    SCENARIO("pipe") broken_pipe();
    SCENARIO("daemonize") daemonize();
    SCENARIO("share") share(argv[argc - 1]);
    SCENARIO("whereabouts") create(), call(env, "whereabouts", 0);
    else return 8;
    return 0;
}
