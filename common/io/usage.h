/* What a command accepts. flags.h parses a command line by this description, and help.h prints it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A table of them ends with a zeroed row. */
struct flag {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* what stands for the value in the help; NULL for a switch */
    const char *help;
    bool from_environment; /* also read from TRAWL_<NAME> */
};

/* Every program takes these, and flags_parse() puts them into effect. */
extern const struct flag FLAGS_OF_LOG[];

struct usage {
    const char *synopsis; /* such as "trawl push [URL...]" */
    const char *summary;
    const struct flag *tables[8];
    /* For a command whose flags overflow a screen: the few that --help shows. Or NULL. */
    const struct flag *common_flags;
    bool takes_settings;      /* crawl settings are flags too */
    void (*print_more)(void); /* ends the full help; may be NULL */
    size_t least_operands, most_operands;
};
