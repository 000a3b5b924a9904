// A library whose thread goes on calling an upcall stub after its VM has closed.
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static int (*tick)(void);
static pthread_t ticker;
static atomic_int calls, stopping;

static void *run(void *unused) {
	for (; !stopping; calls++) tick();
	return unused;
}

void start_ticking(int (*callback)(void)) {
	tick = callback;
	stopping = 0;
	pthread_create(&ticker, NULL, run, NULL);
}

int stop_ticking(void) {
	for (int seen = calls; calls == seen;) usleep(100);
	stopping = 1;
	pthread_join(ticker, NULL);
	return tick();
}

static void *tick_once(void *unused) {
	tick();
	return unused;
}

// Calls back from a new thread, which has to attach.
void tick_on_thread(int (*callback)(void), long stack_size) {
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_size);
	tick = callback;
	pthread_create(&ticker, &attributes, tick_once, NULL);
	pthread_join(ticker, NULL);
}
