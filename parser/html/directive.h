/* The small languages inside attribute values. Each takes a value whose character references are
 * decoded, and returns slices of it. */
#pragma once

#include <stdint.h>

#include "common/core/base/str.h"

/* Whether a list such as rel's has `word`, in any letter case. */
bool directive_has_word(struct str list, const char *word);

struct directive_refresh {
    int64_t delay_s;
    struct str url; /* absent if the page is only to be loaded again */
};

/* Reads an instruction such as "5; url=/next". If it is none, `refresh` is left as it was. */
bool directive_read_refresh(struct str content, struct directive_refresh *refresh);

/* Takes the next candidate off a srcset and returns its URL; absent when none is left. */
struct str directive_cut_srcset(struct str *rest);

/* Whether robots directives tell the agent "none", or `rule`, which is "nofollow" or "noindex". */
bool directive_forbids(struct str directives, struct str agent_token, const char *rule);
