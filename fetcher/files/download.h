/* A download is an attempt whose body goes to a file and not into its capture. */
#pragma once

#include "fetcher/attempt/request.h"
#include "fetcher/files/saving.h"
#include "fetcher/files/writer.h"
#include "fetcher/http/transfer_hooks.h"

/* What a fetcher's downloads share. */
struct downloads {
    uv_loop_t *loop;
    char *folder;   /* absolute; NULL if the fetcher has none */
    size_t writing; /* how many have a writer */
};

/* `folder` may be NULL, and need not exist yet. */
void downloads_init(struct downloads *downloads, uv_loop_t *loop, const char *folder);
void downloads_clear(struct downloads *downloads);

struct download_hooks {
    void (*on_room)(void *context); /* after BODY_WAITS, the transfer may go on */
    void (*on_end)(void *context, struct result *result);
    void *context;
};

/* Returns NULL if the job's answer will not be saved in any case. Otherwise it may change what the
 * job and its request ask for. All that is passed must outlive the download. */
struct download *download_new(struct downloads *downloads, struct job *job, struct request *request,
                              const struct settings *settings, struct download_hooks hooks);

/* What it has got so far is kept for another attempt. Accepts NULL. */
void download_free(struct download *download);

/* Whether it must save a file, and the fetcher has no folder. */
bool download_lacks_folder(const struct download *download);

bool download_is_under_way(const struct download *download);

/* For the transfer's on_body(). */
enum body_use download_offer(struct download *download, struct result *result, int64_t length,
                             struct str more);

/* Takes over `ended`, the transfer's result, and gives it to on_end() once the disk is done, which
 * may be at once. By then the result says what became of the file. */
void download_end(struct download *download, struct result *ended);
