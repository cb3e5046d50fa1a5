#include "cli/serve/listener.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>
#include <uv.h>

#include "cli/serve/access.h"
#include "common/core/base/mem.h"
#include "common/io/log.h"

const struct flag LISTENER_FLAGS[] = {
    {"listen", 0, "ADDR:PORT", "where to listen; beyond loopback it needs --token", true},
    {"token", 0, "TOKEN", "what callers must send as Authorization: Bearer", true},
    {"make-token", 0, NULL, "without --token, make one for jobs and commands, and print it", false},
    {0},
};

bool listener_from_flags(struct listener *listener, const struct flags *flags, const char *fallback,
                         struct error *err)
{
    const char *given = flags_get(flags, "listen");
    struct str authority = str_of(given ? given : fallback);
    *listener = (struct listener){.token = flags_get(flags, "token")};
    if (!authority_parse(&listener->address, authority, err)) {
        return error_wrap(err, "--listen");
    }
    return access_check_setup(authority, listener->token, err);
}

void listener_make_token(struct listener *listener)
{
    uint64_t random[2];
    if (!listener->token) {
        if (uv_random(NULL, NULL, random, sizeof random, 0, NULL) != 0) {
            abort();
        }
        snprintf(listener->made_token, sizeof listener->made_token, "%016" PRIx64 "%016" PRIx64,
                 random[0], random[1]);
    }
}

/* Fills in the port, if that was 0. */
static int open_socket(union authority_address *address, struct error *err)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, &address->any, sizeof *address) == 0 && listen(fd, UINT16_MAX) == 0 &&
        getsockname(fd, &address->any, &(socklen_t){sizeof *address}) == 0) {
        return fd;
    }
    int cause = errno;
    char *name = authority_format(address);
    error_set(err, "listen on %s: %s", name, strerror(cause));
    free(name);
    if (fd >= 0) {
        close(fd);
    }
    return -1;
}

bool listener_try(const struct listener *listener, struct error *err)
{
    union authority_address address = listener->address;
    int fd = open_socket(&address, err);
    if (fd >= 0) {
        close(fd);
    }
    return fd >= 0;
}

int listener_open(const struct listener *listener, struct error *err)
{
    union authority_address address = listener->address;
    int fd = open_socket(&address, err);
    if (fd >= 0) {
        char *name = authority_format(&address);
        log_info("listening on http://%s", name);
        if (*listener->made_token) {
            log_info("jobs, commands and results need a token; the dashboard with it is "
                     "http://%s/#token=%s",
                     name, listener->made_token);
        }
        free(name);
    }
    return fd;
}
