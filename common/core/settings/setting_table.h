/* The crawl settings as a table: one row yields a setting's flag, key, default, check and help. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/core/base/error.h"
#include "common/core/base/str.h"

enum setting_type {
    /* The types up to SETTING_KEEP fill an int64_t. A setting whose default is "none" also accepts
     * that word, as SETTING_NONE. */
    SETTING_COUNT,
    SETTING_DURATION,
    SETTING_SIZE,
    SETTING_RATE,
    SETTING_SWITCH,
    SETTING_CHOICE, /* the index among the words of `value` */
    SETTING_KEEP,   /* RECORD_BIT()s */
    SETTING_TEXT,   /* a const char *, NULL if empty */
    SETTING_LIST,   /* repeatable: a json_t array of strings, NULL if empty */
};

enum setting_trait {
    SETTING_PER_HOST = 1,
    SETTING_BOUND = 2,  /* is a credential, so it must name its host */
    SETTING_SECRET = 4, /* not printed */
};

struct setting {
    const char *name;
    enum setting_type type;
    unsigned traits;
    size_t offset;       /* of its member in struct settings */
    const char *initial; /* the default, as a user would write it */
    const char *value;   /* what stands for the value in the help */
    const char *help;
    int64_t least; /* the smallest value of a numeric setting */
    bool (*check)(struct str value, struct error *err); /* of a text or list value; or NULL */
};

extern const struct setting SETTING_TABLE[];
extern const size_t SETTING_TABLE_SIZE;

/* Returns NULL if no setting has that name; the error then suggests the nearest name. */
const struct setting *setting_find(struct str name, struct error *err);

/* Checks one value. For the types that fill an int64_t, also stores the value in `*number`. */
bool setting_parse(const struct setting *setting, struct str text, int64_t *number,
                   struct error *err);
