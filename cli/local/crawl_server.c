#include "cli/local/crawl_server.h"

#include <errno.h>
#include <limits.h>
#include <sys/wait.h>

#include "cli/local/child.h"
#include "cli/serve/listener.h"
#include "common/io/service.h"

enum {
    STOP_PATIENCE_MS = 5000,
    STOP_LOOK_MS = 5
};

int crawl_server_check(const struct flags *flags)
{
    struct listener listener;
    struct error err;
    if (!flags_get(flags, "listen")) {
        return flags_is_typed(flags, "token")
                   ? exit_usage(&(struct error){"--token needs --listen"})
                   : EXIT_DONE;
    }
    if (!listener_from_flags(&listener, flags, NULL, &err)) {
        return exit_usage(&err);
    }
    return listener_try(&listener, &err) ? EXIT_DONE : exit_failed(&err);
}

void crawl_server_start(struct crawl_server *server)
{
    const struct flags *flags = server->flags;
    char self[PATH_MAX] = "";
    if (!flags_get(flags, "listen")) {
        return;
    }
    uv_exepath(self, &(size_t){sizeof self});
    /* A token from the environment is inherited, and so stays out of ps. */
    const char *argv[] = {self,
                          "serve",
                          "--dir",
                          server->dir->path,
                          "--name",
                          server->dir->endpoint.name,
                          "--store",
                          server->store_location,
                          "--listen",
                          flags_get(flags, "listen"),
                          "--make-token",
                          flags_is_typed(flags, "token") ? "--token" : NULL,
                          flags_get(flags, "token"),
                          NULL};
    server->pid = child_start(&(struct child_options){.argv = argv, .death_signal = SIGKILL});
    if (!server->pid) {
        log_warn("cannot run %s for the dashboard: %s", self, strerror(errno));
    }
}

void crawl_server_tend(struct crawl_server *server)
{
    int status;
    if (!child_has_ended(&server->pid, &status)) {
        return;
    }
    if (WIFSIGNALED(status)) {
        log_warn("the dashboard died; starting it again");
        crawl_server_start(server);
    } else {
        log_warn("the dashboard has stopped; the crawl goes on without it");
    }
}

/* Left alone it would wait for its callers' jobs, which no daemon is left to do. */
void crawl_server_stop(struct crawl_server *server)
{
    int64_t until_ms = service_now_ms() + STOP_PATIENCE_MS;
    child_signal(server->pid, SIGTERM);
    while (server->pid && !child_has_ended(&server->pid, &(int){0}) &&
           service_now_ms() < until_ms) {
        uv_sleep(STOP_LOOK_MS);
    }
    child_stop(&server->pid, SIGKILL);
}
