/* The subcommands of `trawl`, one a file in commands/. */
#pragma once

#include "common/io/flags.h"

struct subcommand {
    const char *name;
    const char *brief;
    struct usage usage;
    int (*run)(const struct flags *flags); /* returns the exit code */
};

extern const struct subcommand COMMAND_ACCEPT, COMMAND_CANCEL, COMMAND_CONFIG, COMMAND_CRAWL,
    COMMAND_EXPORT, COMMAND_GET, COMMAND_PARSE, COMMAND_PAUSE, COMMAND_PLAN, COMMAND_PUSH,
    COMMAND_RECRAWL, COMMAND_REPARSE, COMMAND_RESUME, COMMAND_RETRY, COMMAND_ROBOTS, COMMAND_SERVE,
    COMMAND_STATUS, COMMAND_WAIT, COMMAND_WHY;
