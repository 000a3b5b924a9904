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
