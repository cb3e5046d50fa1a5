/* Command lines. A table of flags yields their parsing, their environment variables and the help.
 */
#pragma once

#include <jansson.h>

#include "common/core/base/error.h"
#include "common/core/base/str.h"
#include "common/io/exit_code.h"
#include "common/io/log.h"
#include "common/io/usage.h"

struct flags {
    const struct usage *usage;
    json_t *values;   /* flag to array of strings */
    json_t *typed;    /* as keys: those that were on the command line */
    json_t *settings; /* changes, as setting_edits_add() notes them */
    const char **operands;
    size_t operand_count;
};

/* `argv[0]` is passed over. Returns false if the program is to exit with `*code`, having printed
 * the help, the version or what is wrong. Clear `flags` either way. */
bool flags_parse(struct flags *flags, const struct usage *usage, int argc, char **argv, int *code);
void flags_clear(struct flags *flags);

/* The last value given, or NULL. */
const char *flags_get(const struct flags *flags, const char *name);

/* Whether it was on the command line, rather than in the environment. */
bool flags_is_typed(const struct flags *flags, const char *name);

/* Every value given, as an array of strings, or NULL. */
const json_t *flags_all(const struct flags *flags, const char *name);

/* Reads a value, if one was given, with one of the parsers of units.h. */
bool flags_number(const struct flags *flags, const char *name,
                  bool (*parse)(struct str, int64_t *, struct error *), int64_t *value,
                  struct error *err);

/* Each logs `err` and returns its exit code. */
static inline int exit_usage(const struct error *err)
{
    log_error("%s", err->text);
    return EXIT_USAGE;
}

static inline int exit_failed(const struct error *err)
{
    log_error("%s", err->text);
    return EXIT_FAILED;
}
