/* Takes the settings that a user gives in crawl.yaml and on the command line to a crawl's Redis. */
#pragma once

#include "cli/input/seeds.h"
#include "common/core/settings/setting_edits.h"
#include "common/queue/control/control.h"

/* The flag --file. */
extern const struct flag USER_SETTINGS_FLAGS[];

/* Returns the edits of --file, overridden by those of the flags, for json_decref(); NULL on
 * failure. The file's seeds are added to `seeds`, unless that is NULL. */
json_t *user_settings_gather(const struct flags *flags, struct seeds *seeds, struct error *err);

/* Returns the settings of the flags and --file for a command that reads one page with no crawl, for
 * settings_release(); NULL on failure. Credentials are bound to the host of `url`, and `also_keep`,
 * unless NULL, is added to `keep`. */
struct settings *user_settings_for_page(const struct flags *flags, const struct url *url,
                                        const char *also_keep, struct error *err);

/* Applies `edits` to the settings in Redis, and imports the cookies-file if they name one. Releases
 * `*settings` and replaces it with the settings then in force. Returns an exit code, having logged
 * any failure. */
int user_settings_commit(struct control *control, const json_t *edits, struct settings **settings);
