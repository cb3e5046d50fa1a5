/* Where a subcommand finds its crawl: a fleet's Redis and store, or the folder of `trawl crawl`. */
#pragma once

#include "cli/local/crawl_dir.h"
#include "common/store/store.h"

extern const struct flag CRAWL_HANDLE_DIR_FLAGS[];
extern const struct flag CRAWL_HANDLE_STORE_FLAGS[];

enum crawl_handle_mode {
    CRAWL_HANDLE_READ,
    CRAWL_HANDLE_WRITE
};

/* Zeroed is closed. */
struct crawl_handle {
    struct control control;
    struct settings *settings;
    int64_t version;

    enum crawl_handle_mode mode;
    struct endpoint endpoint;
    struct crawl_dir dir;
    bool has_own_store; /* it is a stopped folder, whose pages.db has its settings too */
};

/* Returns an exit code, having logged any failure. Close it either way. */
int crawl_handle_open(struct crawl_handle *crawl, const struct flags *flags,
                      enum crawl_handle_mode mode);

/* Makes a change last if `code`, the command's exit code so far, is EXIT_DONE. Returns the final
 * one. */
int crawl_handle_close(struct crawl_handle *crawl, int code);

/* Opens the crawl, calls `act`, and closes. Returns an exit code. */
typedef int crawl_handle_fn(struct crawl_handle *crawl, const struct flags *flags);
int crawl_handle_run(const struct flags *flags, enum crawl_handle_mode mode, crawl_handle_fn *act);

/* Whether it is a folder whose crawl is not running. */
bool crawl_handle_is_stopped_folder(const struct crawl_handle *crawl);

/* Opens the store that the flags name. Returns an exit code, having logged any failure. */
int crawl_handle_open_store(const struct flags *flags, enum store_mode mode, struct store **store);
