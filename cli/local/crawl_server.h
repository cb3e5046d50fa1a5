/* The `trawl serve` that runs beside a `trawl crawl --listen`, as its child. */
#pragma once

#include "cli/local/crawl_dir.h"

/* Zero `pid` and set the rest. Without --listen among the flags, every function does nothing. */
struct crawl_server {
    const struct flags *flags;
    const struct crawl_dir *dir;
    const char *store_location;
    pid_t pid;
};

/* Checks --listen and --token, and that the address is free. Returns an exit code, having logged
 * any failure. */
int crawl_server_check(const struct flags *flags);

void crawl_server_start(struct crawl_server *server);

/* Starts it again if it was killed. If it gave up by itself, the crawl goes on without it. */
void crawl_server_tend(struct crawl_server *server);

void crawl_server_stop(struct crawl_server *server);
