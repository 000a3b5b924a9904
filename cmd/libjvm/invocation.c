//go:build libjvm

// A Go library usually starts its runtime as it is loaded. This one waits for JNI_CreateJavaVM,
// because a host may be linked with -ljvm and do any of these first, as it can with HotSpot:
//
//	fork        the child would have none of Go's threads
//	setenv      Go reads the environment once, as it starts
//	sigaction   the host's handler for SIGSEGV would replace Go's, instead of coming behind it
//
// So link.ld moves Go's constructor out of the dynamic loader's sight, and start_go calls it.
// Everything in this file works before then. It does without jni.h, so that building needs no JDK.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "_cgo_export.h"

#define COUNT(array) (sizeof array / sizeof *array)

enum { JNI_OK = 0, JNI_ERR = -1, JNI_EVERSION = -3, JNI_ENOMEM = -4, JNI_EEXIST = -5, JNI_EINVAL = -6 };

typedef int create_function(void **vm, void **env, void *args);
typedef int list_function(void **vms, int room, int *count);

char *library_path;
struct sigaction host_actions[_NSIG];
void *created_vm;
int java_stack_size = 1 << 20; // the default of -Xss, until there is a VM

static int argument_count;
static char **arguments;

// remember runs at load time, since the host may change its directory afterwards.
__attribute__((constructor)) static void remember(int argc, char **argv) {
	Dl_info self;
	argument_count = argc, arguments = argv;
	if (!library_path && dladdr(remember, &self)) {
		char *resolved = realpath(self.dli_fname, NULL);
		library_path = resolved ? resolved : strdup(self.dli_fname);
	}
}

const char *loader_path(void) {
	struct link_map *loader = dlopen(LD_SO, RTLD_LAZY | RTLD_NOLOAD);
	return loader ? loader->l_name : "";
}

// Starting Go.

extern void (*const go_constructor)(int argc, char **argv); // from link.ld

static char **append_copies(char **to, char **strings, size_t count) {
	for (size_t i = 0; i < count; i++) {
		char *copy = strings[i] ? strdup(strings[i]) : NULL; // a host that sets its title clears them
		*to++ = copy ? copy : "";
	}
	*to++ = NULL;
	return to;
}

// start_go gives the runtime what the kernel gives a new program: the arguments,
// the environment and the auxiliary vector, one after another. The runtime keeps them.
static int start_go(void) {
	static const unsigned long wanted[] = {AT_PAGESZ, AT_SECURE, AT_SYSINFO_EHDR, AT_HWCAP, AT_HWCAP2, AT_NULL};
	size_t variables = 0;
	while (environ && environ[variables]) variables++;
	char **block = calloc(argument_count + 1 + variables + 1 + 2 * COUNT(wanted), sizeof *block);
	if (!block) return JNI_ENOMEM;
	unsigned long *vector = (unsigned long *)append_copies(append_copies(block, arguments, argument_count), environ, variables);
	for (size_t i = 0; i < COUNT(wanted); i++) {
		*vector++ = wanted[i];
		*vector++ = getauxval(wanted[i]);
	}
	for (int sig = 1; sig < _NSIG; sig++) sigaction(sig, NULL, &host_actions[sig]);
	go_constructor(argument_count, block);
	return JNI_OK;
}

// run_as_program is the main function of the process that makes a snapshot for the shared class cache.
int run_as_program(int argc, char **argv) {
	remember(argc, argv); // an older C library runs no constructor of ours here
	return start_go() == JNI_OK ? goMain() : EXIT_FAILURE;
}

// The exports of exports_amd64.S.

extern struct export { const char *name; void *target; } exports[];

void bind_exports(void *generated) {
	for (struct export *e = exports; e->name; e++) {
		void *target = dlsym(generated, e->name);
		if (target) e->target = target;
	}
}

void unbound_export(struct export *e) {
	fprintf(stderr, "Error: %s was called, but this libjvm.so has no VM that provides it\n", e->name);
	abort();
}

static void call_hook(vfprintf_hook *hook, FILE *stream, const char *format, ...) {
	va_list args;
	va_start(args, format);
	hook(stream, format, args);
	va_end(args);
}

void print_through_hook(vfprintf_hook *hook, int is_error, const char *text) {
	call_hook(hook, is_error ? stderr : stdout, "%s", text);
}

// The invocation API.

// takes_init_args reports whether a version of JNI has JavaVMInitArgs, which came with 1.2.
static int takes_init_args(int version) {
	static const int versions[] = {0x10002, 0x10004, 0x10006, 0x10008, 0x90000, 0xa0000, 0x130000, 0x140000, 0x150000, 0x180000};
	for (size_t i = 0; i < COUNT(versions); i++) {
		if (version == versions[i]) return 1;
	}
	return 0;
}

// init_args_1_1 is the start of JDK1_1InitArgs.
struct init_args_1_1 {
	int version;
	char **properties;
	int check_source, native_stack_size, java_stack_size;
};

// JNI 1.1 is refused, but its structure is filled in: that is how the JDK's launcher learns what stack to give the main thread.
int JNI_GetDefaultJavaVMInitArgs(int *version) {
	if (version && *version == 0x10001) {
		struct init_args_1_1 *args = (struct init_args_1_1 *)version;
		args->version = 0x10002;
		args->java_stack_size = __atomic_load_n(&java_stack_size, __ATOMIC_RELAXED);
		return JNI_ERR;
	}
	return version && takes_init_args(*version) ? JNI_OK : JNI_ERR;
}

list_function JNI_GetCreatedJavaVMs;

// other_library returns the JNI_GetCreatedJavaVMs of a libjvm.so that was loaded before this one, or NULL.
// The JDK's libraries link against that one. The troupe command generates one, and so does a VM in a Go program.
static list_function *other_library(void) {
	void *first = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
	if (!first) return NULL;
	list_function *list = dlsym(first, "JNI_GetCreatedJavaVMs");
	dlclose(first);
	return list == JNI_GetCreatedJavaVMs ? NULL : list;
}

int JNI_GetCreatedJavaVMs(void **vms, int room, int *count) {
	void *vm = __atomic_load_n(&created_vm, __ATOMIC_ACQUIRE);
	list_function *other = vm ? NULL : other_library();
	if (other) return other(vms, room, count);
	if (vm && room > 0) *vms = vm;
	if (count) *count = vm != NULL;
	return JNI_OK;
}

static create_function *create_in_go;
static pid_t go_process;

static void prepare_create(void) {
	go_process = getpid();
	if (start_go() == JNI_OK) create_in_go = (create_function *)goCreateFunction();
}

int JNI_CreateJavaVM(void **vm, void **env, int *args) {
	static pthread_once_t prepared = PTHREAD_ONCE_INIT;
	int count = 0;
	JNI_GetCreatedJavaVMs(NULL, 0, &count);
	if (count > 0) return JNI_EEXIST;
	if (!vm || !env || !args) return JNI_EINVAL;
	*vm = *env = NULL;
	if (!takes_init_args(*args)) return JNI_EVERSION;
	if (other_library()) {
		fprintf(stderr, "Error: %s cannot create a VM, since this process has loaded another libjvm.so first\n", library_path);
		return JNI_ERR;
	}
	pthread_once(&prepared, prepare_create);
	if (go_process != getpid()) {
		fputs("Error: a VM cannot be created here, since this process was forked from one that had called JNI_CreateJavaVM\n", stderr);
		return JNI_ERR;
	}
	return create_in_go ? create_in_go(vm, env, args) : JNI_ERR;
}
