/* Alerts to a program, as JSON on its standard input. */
#include "audit/channel.h"
#include "base/clock.h"
#include "base/json.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static ingest_status check(const ingest_log_options *options, ingest_error *err)
{
    if (options->argv && options->argv[0] && *options->argv[0])
        return INGEST_OK;
    return ingest_fail(err, INGEST_ERR_CONFIG,
                       "a command alert needs \"argv\": the program, then its arguments");
}

static void compose(const ingest_log_options *, const ig_notice *notice, const char *text,
                    ingest_buffer *message)
{
    ig_buffer_char(message, '{');
    ig_notice_members(notice, message);
    ig_json_text(message, "text", text);
    ig_buffer_text(message, "}\n");
}

/* These give 0 or an errno value. Standard output is the host's own, and may be JSON. */
static int prepare_files(posix_spawn_file_actions_t *actions, int input, const char *base)
{
    int code = posix_spawn_file_actions_adddup2(actions, input, STDIN_FILENO);
    if (!code)
        code = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    return code || !base ? code : posix_spawn_file_actions_addchdir_np(actions, base);
}

/* In a process group of its own, so that its children can be stopped with it. */
static int spawn(const char *const *argv, const char *base, int input, pid_t *child)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int code = prepare_files(&actions, input, base);
    if (!code)
        code = posix_spawnp(child, argv[0], &actions, &attributes, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return code;
}

static ingest_status await(pid_t child, const char *program, int64_t patience, ingest_error *err)
{
    int64_t start = ig_steady_now();
    /* Where the host reaps children itself, the status is lost, and it stays a success. */
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int64_t waited = ig_steady_now() - start;
        if (waited > patience) {
            kill(-child, SIGKILL);
            kill(child, SIGKILL);
            while (waitpid(child, nullptr, 0) < 0 && errno == EINTR)
                continue;
            return ingest_fail(err, INGEST_ERR_IO,
                               "the alert command %s took too long, and was stopped", program);
        }
        ig_sleep(IG_MILLISECOND + waited / 16);
    }
    if (WIFSIGNALED(status))
        return ingest_fail(err, INGEST_ERR_IO, "the alert command %s died of signal %d", program,
                           WTERMSIG(status));
    if (WEXITSTATUS(status))
        return ingest_fail(err, INGEST_ERR_IO, "the alert command %s exited with status %d",
                           program, WEXITSTATUS(status));
    return INGEST_OK;
}

static ingest_status run(const ingest_log_options *options, const char *base,
                         const ingest_buffer *message, int64_t patience, ingest_error *err)
{
    /* Unlike a pipe, a file cannot block or raise SIGPIPE when the program does not read it. */
    int input = memfd_create("alert", MFD_CLOEXEC);
    if (input < 0)
        return ig_fail_errno(err, errno, "run the alert command", options->argv[0]);
    pid_t child = 0;
    ssize_t wrote = pwrite(input, message->data, message->size, 0);
    int code = wrote < 0 ? errno : ENOSPC;
    if (wrote == (ssize_t)message->size)
        code = spawn(options->argv, base, input, &child);
    close(input);
    if (code || !child)
        return ig_fail_errno(err, code, "run the alert command", options->argv[0]);
    return await(child, options->argv[0], patience, err);
}

const ig_channel ig_command_channel = {check, compose, run};
