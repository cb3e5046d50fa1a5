/* The socket that a server listens on, and the flags that name it. */
#pragma once

#include "cli/serve/authority.h"
#include "common/io/flags.h"

/* --listen, --token and --make-token. */
extern const struct flag LISTENER_FLAGS[];

struct listener {
    union authority_address address;
    const char *token;   /* borrowed from the flags; or NULL */
    char made_token[33]; /* empty unless listener_make_token() made one */
};

/* `fallback` stands in for --listen. Refuses an address that needs a token and has none. */
bool listener_from_flags(struct listener *listener, const struct flags *flags, const char *fallback,
                         struct error *err);

/* Makes a token, unless the flags gave one. It guards only jobs and commands, so that monitoring
 * which was set up without a token goes on reading. */
void listener_make_token(struct listener *listener);

/* Whether the address could be listened on just now. */
bool listener_try(const struct listener *listener, struct error *err);

/* Returns the listening socket, having logged its URL, or -1. */
int listener_open(const struct listener *listener, struct error *err);
