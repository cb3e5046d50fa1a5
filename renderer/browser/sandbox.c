#include "renderer/browser/sandbox.h"

#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/core/base/str.h"

/* Interception misses WebSocket, WebRTC and preconnects, so only the namespace keeps those in. The
 * limit on data bounds what a page allocates outside V8's heap. A page lives too briefly to repay
 * V8's optimizing compilers.
 *
 * Frames on demand (--enable-begin-frame-control) are sound only with one tab. The GPU process
 * takes one tab's frame for another's, and exits with "Got overlapping IssueExternalBeginFrame". */
#define CHROMIUM                                                                                   \
    "--", "prlimit", "--data=2147483648", "--core=0", "--", SANDBOX_PROGRAM,                       \
        "--remote-debugging-pipe", "--disable-dev-shm-usage", "--disable-gpu",                     \
        "--disable-software-rasterizer", "--block-new-web-contents", "--mute-audio",               \
        "--disable-features=RenderDocument,BackForwardCache,SpareRendererForSitePerProcess",       \
        "--blink-settings=imagesEnabled=false", "--disable-remote-fonts",                          \
        "--js-flags=--max-old-space-size=512 --no-turbofan --no-maglev --no-flush-bytecode", NULL

/* Chromium's sandbox refuses root, who therefore makes the namespace and then becomes nobody. */
static const char *const AS_ROOT[] = {"unshare", "--net", "--setuid=65534", "--setgid=65534",
                                      CHROMIUM};
static const char *const AS_USER[] = {"unshare", "--net", "--user", "--map-current-user", CHROMIUM};

bool sandbox_finds_program(struct error *err)
{
    bool is_found = false;
    for (struct str rest = str_of(getenv("PATH")); rest.ptr && !is_found;) {
        struct str folder = str_cut(&rest, ':');
        char *path = mem_printf("%.*s/" SANDBOX_PROGRAM, STR_ARG(folder));
        is_found = access(path, X_OK) == 0;
        free(path);
    }
    return is_found || error_set(err, "rendering needs Chromium, which is not installed; run: "
                                      "sudo apt install " SANDBOX_PROGRAM);
}

static uv_stdio_container_t pipe_end(uv_pipe_t *pipe, uv_stdio_flags direction)
{
    return (uv_stdio_container_t){UV_CREATE_PIPE | direction, {.stream = (uv_stream_t *)pipe}};
}

bool sandbox_spawn(uv_process_t *process, struct sandbox_pipes *pipes, uv_exit_cb on_exit,
                   struct error *err)
{
    uv_stdio_container_t stdio[] = {
        {UV_IGNORE, {0}},
        {UV_IGNORE, {0}},
        pipe_end(&pipes->complaints, UV_WRITABLE_PIPE),
        pipe_end(&pipes->commands, UV_READABLE_PIPE),
        pipe_end(&pipes->messages, UV_WRITABLE_PIPE),
    };
    /* The daemon's environment may hold Redis's password. One time zone and one language make a
     * page the same on every machine. */
    char *path = mem_printf("PATH=%s", getenv("PATH") ? getenv("PATH") : "");
    const char *environment[] = {path, "HOME=/nonexistent", "TZ=UTC", "LANG=C.UTF-8", NULL};
    int status = uv_spawn(pipes->commands.loop, process,
                          &(uv_process_options_t){
                              .exit_cb = on_exit,
                              .file = "unshare",
                              .args = (char **)(geteuid() == 0 ? AS_ROOT : AS_USER),
                              .env = (char **)environment,
                              .cwd = "/",
                              .flags = UV_PROCESS_DETACHED,
                              .stdio_count = COUNT_OF(stdio),
                              .stdio = stdio,
                          });
    free(path);
    return status == 0 ||
           error_set(err, "cannot run unshare, of util-linux: %s", uv_strerror(status));
}

void sandbox_explain(struct error *err, const char *complaint)
{
    error_set(err,
              "Chromium cannot start in its sandbox (%.260s); Trawl renders only in a network "
              "namespace of its own, so the system must allow user namespaces: see rendering.md in "
              "the manual",
              *complaint ? complaint : "it gave no reason");
}
