/* "host:port", as --listen and the Host header have it. Pure: no name is ever looked up. */
#pragma once

#include <netinet/in.h>

#include "common/core/base/error.h"
#include "common/core/base/str.h"

union authority_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Reads "127.0.0.1:80", "[::1]:80" or "localhost:80", which stands for the first. */
bool authority_parse(union authority_address *address, struct str text, struct error *err);

/* Whether `text`, with or without a port, is localhost or a loopback address. */
bool authority_is_loopback(struct str text);

/* For free(). */
char *authority_format(const union authority_address *address);
