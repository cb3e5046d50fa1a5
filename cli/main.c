#include <signal.h>
#include <stdio.h>

#include "cli/commands.h"
#include "common/core/base/mem.h"
#include "common/core/base/suggest.h"
#include "common/io/help.h"

static const struct subcommand *const COMMANDS[] = {
    &COMMAND_CRAWL,  &COMMAND_RECRAWL, &COMMAND_PLAN,   &COMMAND_EXPORT, &COMMAND_REPARSE,
    &COMMAND_PUSH,   &COMMAND_CONFIG,  &COMMAND_STATUS, &COMMAND_WHY,    &COMMAND_WAIT,
    &COMMAND_SERVE,  &COMMAND_PAUSE,   &COMMAND_RESUME, &COMMAND_RETRY,  &COMMAND_ACCEPT,
    &COMMAND_CANCEL, &COMMAND_GET,     &COMMAND_PARSE,  &COMMAND_ROBOTS,
};

static void print_commands(FILE *out)
{
    fputs("Usage: trawl COMMAND [ARGUMENT...]\n\nA distributed web crawler. To begin:\n\n"
          "  trawl crawl https://example.org -o pages.jsonl\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        fprintf(out, "  %-9s %s\n", COMMANDS[i]->name, COMMANDS[i]->brief);
    }
    fputs("\ntrawl COMMAND --help says more, and trawl --version prints the version.\n", out);
}

static int run(const struct subcommand *command, int argc, char **argv)
{
    struct flags flags;
    int code;
    if (flags_parse(&flags, &command->usage, argc, argv, &code)) {
        log_narrow("updater"); /* or each page of trawl crawl would get three lines */
        code = command->run(&flags);
    }
    flags_clear(&flags);
    if (code == EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
        return exit_failed(&(struct error){"cannot write to standard output"});
    }
    return code;
}

int main(int argc, char **argv)
{
    struct str word = str_of(argv[argc > 0]);
    const char *names[COUNT_OF(COMMANDS)];
    struct error err;
    signal(SIGPIPE, SIG_IGN);
    if (!word.ptr || str_is(word, "--help") || str_is(word, "--help-all") || str_is(word, "-h") ||
        str_is(word, "help")) {
        print_commands(word.ptr ? stdout : stderr);
        return word.ptr ? EXIT_DONE : EXIT_USAGE;
    }
    if (str_is(word, "--version")) {
        help_print_version();
        return EXIT_DONE;
    }
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        names[i] = COMMANDS[i]->name;
        if (str_is(word, names[i])) {
            return run(COMMANDS[i], argc - 1, argv + 1);
        }
    }
    if (strpbrk(word.ptr, ".:")) {
        error_set(&err, "a command must come first, as in: trawl crawl URL");
    } else if (str_starts(word, "-")) {
        error_set(&err, "flags go after the command, as in: trawl status --redis URL");
    } else {
        suggest_error(&err, "command", word, names, COUNT_OF(names));
    }
    return exit_usage(&err);
}
