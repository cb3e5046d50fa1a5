/* Preloaded into a daemon, it dies on meeting one particular page: a parser on the character set
 * KOI8-U, and an updater on the title "poison". */
#include <dlfcn.h>
#include <iconv.h>
#include <signal.h>
#include <sqlite3.h>
#include <string.h>

iconv_t iconv_open(const char *tocode, const char *fromcode)
{
    __typeof__(iconv_open) *real = dlsym(RTLD_NEXT, "iconv_open");
    if (strcmp(fromcode, "KOI8-U") == 0) {
        raise(SIGKILL);
    }
    return real(tocode, fromcode);
}

int sqlite3_bind_text64(sqlite3_stmt *statement, int index, const char *text, sqlite3_uint64 length,
                        void (*release)(void *), unsigned char encoding)
{
    __typeof__(sqlite3_bind_text64) *real = dlsym(RTLD_NEXT, "sqlite3_bind_text64");
    if (length == strlen("poison") && memcmp(text, "poison", length) == 0) {
        raise(SIGKILL);
    }
    return real(statement, index, text, length, release, encoding);
}
