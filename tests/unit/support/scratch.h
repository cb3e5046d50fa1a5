/* A temporary folder for each test, which is its working directory, and files in it. */
#pragma once

#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "tests/unit/support/unit.h"

static inline int scratch_enter(void **state __attribute__((unused)))
{
    const char *parent = getenv("TMPDIR");
    char *path = mem_printf("%s/trawl-test-XXXXXX", parent ? parent : "/tmp");
    int result = mkdtemp(path) ? chdir(path) : -1;
    free(path);
    return result;
}

static inline int scratch_on_entry(const char *path, const struct stat *info, int type,
                                   struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static inline int scratch_leave(void **state __attribute__((unused)))
{
    char *path = getcwd(NULL, 0);
    int result = chdir("/") || nftw(path, scratch_on_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(path);
    return result;
}

#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

/* Replaces what `out` holds with the file's contents, and returns them. */
static inline const char *scratch_read(const char *path, struct buf *out)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        fail_msg("there is no file %s", path);
    }
    buf_truncate(out, 0);
    for (size_t n; (n = fread(buf_reserve(out, 65536), 1, 65536, file)) > 0;) {
        buf_commit(out, n);
    }
    fclose(file);
    return buf_text(out);
}

static inline void scratch_write(const char *path, struct str bytes)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes.ptr, 1, bytes.len, file), bytes.len);
    assert_int_equal(fclose(file), 0);
}

static inline size_t scratch_count(const char *pattern)
{
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

/* Stands in for a full disk: no file grows past `bytes`, until this is called with 0. */
static inline void scratch_limit_files(rlim_t bytes)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes ? bytes : limit.rlim_max;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
}
