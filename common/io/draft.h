/* A downloaded file on its way to its name. It lies hidden at the top of the folder of files:
 *
 *   .trawl-ID.part                what has come so far; locked by the fetcher that writes it
 *   .trawl-ID.head                the head of its response, if the rest can be asked for
 *   .trawl-ID-SHA256-PUSH.whole   all of it, until an updater stores its record
 *
 * ID is a digest of the name, and PUSH the job's push_id, since two jobs may have one URL. The last
 * step is the updater's, because only a parser can tell the file from a wall's page. Where no error
 * is passed, errno says what failed. */
#pragma once

#include "common/core/base/buf.h"

/* Zeroed is closed. */
struct draft {
    char *stem; /* its paths without their endings; NULL while it is closed */
    int fd;
    char *part;    /* its path */
    bool is_spare; /* another fetcher has the usual path, so this one cannot be taken up again */
};

/* Takes up what an earlier attempt has left, and appends its head. Returns its size, or else 0 and
 * stays closed. */
int64_t draft_take_up(struct draft *draft, const char *folder, const char *name, struct buf *head);

/* Makes the draft empty, and opens it and the folder if need be. `head` may be absent. */
bool draft_begin(struct draft *draft, const char *folder, const char *name, struct str head);

/* Makes it whole and durable, and closes it. After a failure it is still open. */
bool draft_complete(struct draft *draft, const char *sha256, int64_t push_id);

void draft_close(struct draft *draft);
void draft_drop(struct draft *draft);

/* The path of a whole draft, for free(). */
char *draft_whole_path(const char *folder, const char *name, struct str sha256, int64_t push_id);

/* Moves a whole draft to its name, durably, following no link within the folder. It is true also
 * if that has been done before. */
bool draft_publish(const char *whole_path, const char *folder, const char *name);

/* Removes the drafts that nothing has touched for two weeks. */
void draft_sweep(const char *folder);
