// The C side of the gate's tests.
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>

typedef long (*callback)(long);

// Weighs each of its (long, double) pairs by position, so that their order counts.
double weigh(long pairs, ...) {
    va_list ap;
    va_start(ap, pairs);
    double sum = 0;
    for (long i = 1; i <= pairs; i++) {
        sum += i * va_arg(ap, long);
        sum += i * va_arg(ap, double);
    }
    va_end(ap);
    return sum;
}

long misalignment(void) { return (uintptr_t)__builtin_frame_address(0) % 16; }

double as_va_list(double (*fn)(long, va_list), long pairs, ...) {
    va_list ap;
    va_start(ap, pairs);
    double result = fn(pairs, ap);
    va_end(ap);
    return result;
}

long repeat(callback fn, long calls) {
    long sum = 0;
    for (long i = 0; i < calls; i++) sum += fn(i);
    return sum;
}

struct job { callback fn; long calls, sum; pthread_t thread; };

static void *work(void *arg) {
    struct job *job = arg;
    job->sum = repeat(job->fn, job->calls);
    return 0;
}

long repeat_on_threads(callback fn, long calls, long threads) {
    struct job jobs[threads];
    long sum = 0;
    for (long i = 0; i < threads; i++) {
        jobs[i] = (struct job){fn, calls};
        pthread_create(&jobs[i].thread, 0, work, &jobs[i]);
    }
    for (long i = 0; i < threads; i++) {
        pthread_join(jobs[i].thread, 0);
        sum += jobs[i].sum;
    }
    return sum;
}
