/* The exit codes of all the programs. Users' scripts rely on the numbers. */
#pragma once

enum exit_code {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_BROKEN_LINKS = 3,
    EXIT_INCOMPLETE = 4,
    EXIT_INTERRUPTED = 130,
};
