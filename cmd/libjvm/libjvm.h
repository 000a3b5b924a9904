//go:build libjvm

// What main.go needs of invocation.c. launcher.Library says what each is for.

#include <signal.h>
#include <stdint.h>
#include <stdio.h>

typedef int vfprintf_hook(FILE *, const char *, __builtin_va_list);

extern char *library_path;
extern struct sigaction host_actions[_NSIG];
extern void *created_vm;
extern int java_stack_size;

const char *loader_path(void);
void bind_exports(void *generated);
void print_through_hook(vfprintf_hook *hook, int is_error, const char *text);
