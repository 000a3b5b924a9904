/* measure FILE COMMAND...: runs the command, and writes its wall time (ns) and peak RSS (KB) to FILE.
 * Linux starts a child's peak RSS at its parent's, so the parent has to be smaller than the runner. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc < 3) return 125;
    long long start = now();
    pid_t child = fork();
    if (child == 0) {
        execv(argv[2], argv + 2);
        perror(argv[2]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) return perror("measure"), 125;
    long long wall = now() - start;
    FILE *out = fopen(argv[1], "w");
    if (!out) return perror(argv[1]), 125;
    fprintf(out, "%lld %ld\n", wall, usage.ru_maxrss);
    fclose(out);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
