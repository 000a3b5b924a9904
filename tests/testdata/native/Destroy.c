#include <jni.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

static JavaVM *vm;
static pthread_t destroyer;
static sem_t attached;

static void *destroy(void *unused) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **) &env, NULL);
    sem_post(&attached);
    printf("destroyed %d\n", (*vm)->DestroyJavaVM(vm));
    return unused;
}

static void join(void) { pthread_join(destroyer, NULL); }

JNIEXPORT jint Java_Destroy_start(JNIEnv *env, jclass type) {
    (*env)->GetJavaVM(env, &vm);
    sem_init(&attached, 0, 0);
    pthread_create(&destroyer, NULL, destroy, NULL);
    atexit(join);
    sem_wait(&attached);
    return (*vm)->DestroyJavaVM(vm);
}
