/* Prints how fast the scanner reads the given HTML files, which it holds in memory.
 *
 *     scanner_speed [--assets] [--rounds N] FILE...
 */
#include <getopt.h>
#include <stdio.h>
#include <time.h>

#include "common/core/base/mem.h"
#include "parser/html/scanner.h"

static void read_file(const char *path, struct buf *out)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(1);
    }
    for (size_t n; (n = fread(buf_reserve(out, BUFSIZ), 1, BUFSIZ, file)) > 0;) {
        buf_commit(out, n);
    }
    fclose(file);
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const struct buf *pages, size_t count, size_t rounds, bool assets)
{
    struct scanner scanner = {0};
    double *seconds = mem_new(rounds * sizeof *seconds);
    size_t bytes = 0;
    size_t links = 0;
    for (size_t round = 0; round < rounds; round++) {
        double start = cpu_seconds();
        bytes = links = 0;
        for (size_t i = 0; i < count; i++) {
            scanner_read(&scanner, buf_str(&pages[i]), assets, STR("trawl"));
            bytes += pages[i].len;
            links += scanner.count;
        }
        seconds[round] = cpu_seconds() - start;
    }
    qsort(seconds, rounds, sizeof *seconds, compare_doubles);
    double gigabytes = (double)bytes / 1e9;
    double median = seconds[rounds / 2];
    printf("%zu pages, %zu bytes, %zu links\n", count, bytes, links);
    printf("%.2f GB/s (%.2f to %.2f over %zu rounds), %.1f us a page\n", gigabytes / median,
           gigabytes / seconds[rounds - 1], gigabytes / seconds[0], rounds,
           median * 1e6 / (double)count);
    free(seconds);
    scanner_clear(&scanner);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"assets", no_argument, NULL, 'a'}, {"rounds", required_argument, NULL, 'r'}, {0}};
    bool assets = false;
    bool valid = true;
    int64_t rounds = 21;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        assets |= option == 'a';
        valid &= option == 'a' || (option == 'r' && str_to_int(str_of(optarg), &rounds));
    }
    if (!valid || rounds < 1 || rounds > 1000000 || optind == argc) {
        fputs("usage: scanner_speed [--assets] [--rounds N] FILE...\n", stderr);
        return 2;
    }
    size_t count = (size_t)(argc - optind);
    struct buf *pages = mem_new(count * sizeof *pages);
    for (size_t i = 0; i < count; i++) {
        read_file(argv[(size_t)optind + i], &pages[i]);
    }
    measure(pages, count, (size_t)rounds, assets);
    for (size_t i = 0; i < count; i++) {
        buf_clear(&pages[i]);
    }
    free(pages);
    return 0;
}
