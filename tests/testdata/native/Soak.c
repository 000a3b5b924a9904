#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

static long (*next)(long);
static atomic_long wrong;
static atomic_int stopped;

static void *member(void *id) {
    long calls = 0;
    do {
        if (next((long) id) != (long) id * 31 + calls++) wrong++;
    } while (!stopped || calls < 2);
    return NULL;
}

static void start(pthread_t *threads, long count) {
    for (long i = 0; i < count; i++) if (pthread_create(&threads[i], NULL, member, (void *) i)) abort();
}
static void join(pthread_t *threads, long count) {
    for (long i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

long crowd(long (*f)(long), int count, long millis) {
    pthread_t threads[count];
    next = f, wrong = 0, stopped = 0;
    start(threads, count);
    struct timespec left = {millis / 1000, millis % 1000 * 1000000};
    while (nanosleep(&left, &left)) {}
    stopped = 1;
    join(threads, count);
    return wrong;
}

long churn(long (*f)(long), int lives) {
    pthread_t threads[10];
    next = f, wrong = 0, stopped = 1;
    for (; lives > 0; lives -= 10) start(threads, 10), join(threads, 10);
    return wrong;
}
