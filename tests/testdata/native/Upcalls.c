#include <jni.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef int (*step)(int);
typedef struct { step f; int calls; } job;
static long sum;

long call_loop(step f, int calls) {
    long own = 0;
    for (int i = 0; i < calls; i++) own += f(i);
    return sum = own;
}
long last_sum(void) { return sum; }

static void *run(void *e) { return (void *) call_loop(((job *) e)->f, ((job *) e)->calls); }

long loop_on_thread(step f, int calls, long stack_size) {
    pthread_attr_t attributes;
    pthread_t thread;
    void *result;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, stack_size) || pthread_create(&thread, &attributes, run, &(job){f, calls})) abort();
    pthread_join(thread, &result);
    return (long) result;
}

static step in_handler;
static void handle(int n) { sum += in_handler(n); }

void from_signal_handler(step f) {
    in_handler = f;
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
}

static JavaVM *vm;
static void attach(int n) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **) &env, NULL);
}

JNIEXPORT jint JNI_OnLoad(JavaVM *loading, void *reserved) {
    vm = loading;
    return JNI_VERSION_1_8;
}

void jni_in_signal_handler(void) {
    signal(SIGUSR1, attach);
    syscall(SYS_tgkill, getpid(), getpid(), SIGUSR1); /* the first thread is Go's */
    for (;;) pause();
}

static pthread_t worker;
static sem_t called, stop;
static step at_exit;

static void *work(void *unused) {
    at_exit(0);
    sem_post(&called);
    while (sem_wait(&stop)) {}
    return NULL;
}
static void join_worker(void) {
    sem_post(&stop);
    pthread_join(worker, NULL);
    printf("joined, and an upcall gives %d\n", at_exit(0));
}
void join_at_exit(step f) {
    at_exit = f;
    sem_init(&called, 0, 0);
    sem_init(&stop, 0, 0);
    pthread_create(&worker, NULL, work, NULL);
    while (sem_wait(&called)) {}
    atexit(join_worker);
}
