#include "common/io/help.h"

#include <errno.h>
#include <stdio.h>

#include "common/core/base/mem.h"
#include "common/core/settings/setting_table.h"

enum {
    HELP_COLUMN = 30,
    LONGEST_DEFAULT = 16
};

static void print_from_column(int column, const char *text)
{
    if (column >= HELP_COLUMN - 1) {
        putchar('\n');
        column = 0;
    }
    printf("%*s%s", HELP_COLUMN - column, "", text);
}

static void print_flag(const struct flag *flag)
{
    int column = flag->letter ? printf("  -%c, ", flag->letter) : printf("  ");
    column +=
        printf("--%s%s%s", flag->name, flag->value ? " " : "", flag->value ? flag->value : "");
    print_from_column(column, flag->help);
    putchar('\n');
}

void help_print_settings(const char *prefix, const char *separator)
{
    for (size_t i = 0; i < SETTING_TABLE_SIZE; i++) {
        const struct setting *setting = &SETTING_TABLE[i];
        print_from_column(printf("  %s%s%s%s", prefix, setting->name, separator, setting->value),
                          setting->help);
        if (*setting->initial && strlen(setting->initial) <= LONGEST_DEFAULT) {
            printf(" (%s)", setting->initial);
        }
        putchar('\n');
    }
}

static void print_flags(const struct flag *table)
{
    for (const struct flag *flag = table; flag->name; flag++) {
        print_flag(flag);
    }
}

void help_print(const struct usage *usage)
{
    if (!usage->common_flags) {
        help_print_all(usage);
        return;
    }
    printf("Usage: %s\n\n%s\n\nCommon options:\n", usage->synopsis, usage->summary);
    print_flags(usage->common_flags);
    puts("\n--help-all lists every option and setting, as the man page does.");
}

void help_print_all(const struct usage *usage)
{
    printf("Usage: %s\n\n%s\n\nOptions:\n", usage->synopsis, usage->summary);
    for (size_t i = 0; i < COUNT_OF(usage->tables) && usage->tables[i]; i++) {
        print_flags(usage->tables[i]);
    }
    print_flags(FLAGS_OF_LOG);
    if (usage->common_flags) {
        print_flag(
            &(struct flag){.name = "help", .letter = 'h', .help = "print the common options"});
        print_flag(&(struct flag){.name = "help-all", .help = "print this"});
    } else {
        print_flag(&(struct flag){.name = "help", .letter = 'h', .help = "print this"});
    }
    print_flag(&(struct flag){.name = "version", .help = "print the version"});
    if (usage->print_more) {
        usage->print_more();
    } else if (usage->takes_settings) {
        puts("\nCrawl settings are flags too, such as --field name=h1; see trawl config --help.");
    }
}

void help_print_version(void)
{
    printf("%s %s\n", program_invocation_short_name, TRAWL_VERSION);
}
