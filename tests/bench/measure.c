/*
 * bench-measure PROGRAM ARGUMENT...: runs it, then prints its seconds and peak KiB to standard
 * error. A child of Python itself would report Python's memory as its own peak.
 */
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    double start = now();
    pid_t child;
    int status;
    struct rusage usage;
    if (argc < 2 || posix_spawnp(&child, argv[1], nullptr, nullptr, argv + 1, environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0) {
        fputs("the program could not be run\n", stderr);
        return 127;
    }
    fprintf(stderr, "\n%f %ld\n", now() - start, usage.ru_maxrss);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
