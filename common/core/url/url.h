/* http and https URLs, by the WHATWG URL standard. The canonical text, the fingerprint and the
 * shard of a host are stored formats. Everything here takes time linear in its input. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

/* A URL that is longer, as written or in canonical form, is invalid. */
#define URL_MAX_BYTES 65536

/* Zeroed, it is empty and ready for use. Parsing into it again reuses its memory. */
struct url {
    struct buf text; /* canonical; its only fragment is a route */
    bool https;
    uint16_t port; /* 80 or 443 unless the URL names another */

    /* Offsets into the text, and the length of the route that ends it. */
    size_t host_at, host_end, path_at, path_end, route_len;
};

/* Resolves `input` against `base`, which may be NULL or `url` itself. Returns false, and leaves
 * `url` empty, if the result is invalid or neither http nor https. Bytes that are not UTF-8 are
 * percent-encoded as they are. */
bool url_parse(struct url *url, struct str input, const struct url *base);

/* The same for a link in a page whose character set has the iconv name `encoding`. `input` is
 * still UTF-8, but its query is sent in that character set. NULL and UTF-16 mean UTF-8. */
bool url_parse_in(struct url *url, struct str input, const struct url *base, const char *encoding);

/* A URL as an operator types it: without a scheme it is https. The error is safe to print, and
 * quotes the input without any credentials. */
bool url_parse_seed(struct url *url, struct str input, struct error *err);

/* A route is a fragment that begins with "#/" or "#!" and has more, by which an application in the
 * browser names one of its pages. Parsing drops it like any fragment. It is never requested, but it
 * is part of the URL's identity. */
struct str url_route_in(struct str input);             /* absent if `input` has none */
void url_add_route(struct url *url, struct str input); /* which `url` was parsed from */
void url_drop_route(struct url *url);
struct str url_route(const struct url *url); /* empty if none */

/* Parses what url_href() gave, with its route. */
bool url_parse_stored(struct url *url, struct str href);

void url_clear(struct url *url);

/* `to` is zeroed or in use. */
void url_copy(struct url *to, const struct url *from);

/* Views of the text, valid until the URL next changes. */
struct str url_href(const struct url *url);
struct str url_userinfo(const struct url *url); /* "user:pass", still encoded; absent if none */
struct str url_host(const struct url *url);     /* without the port; IPv6 in brackets */
struct str url_path(const struct url *url);
struct str url_query(const struct url *url);  /* without the '?'; absent if none */
struct str url_target(const struct url *url); /* path and query */
struct str url_origin(const struct url *url); /* "https://host[:port]"; drop any userinfo first */

bool url_host_is_address(const struct url *url);

void url_drop_userinfo(struct url *url);

/* Removes the query parameters and the ";name=value" path parameters that `names` lists, and no
 * other byte. The names are comma-separated, in any letter case; a final '*' matches any ending,
 * and a final '?' lists the name only where its value looks like a token. */
void url_strip_params(struct url *url, struct str names);

/* Appends `encoded` with its percent-escapes undone. */
void url_add_decoded(struct buf *out, struct str encoded);

/* Appends `bytes` as a name or value of application/x-www-form-urlencoded. */
void url_add_form_encoded(struct buf *out, struct str bytes);

/* Appends part of a path or query in a form for comparing, never for requesting: "%7e" becomes
 * "~", "%2f" becomes "%2F" and "|" becomes "%7C". A delimiter and its escape stay distinct, unless
 * `merged` lists it. */
void url_add_normalized(struct buf *out, struct str encoded, const char *merged);

/* XXH3-64 of the URL without its userinfo and with its target normalized. A stored format: seen
 * sets keep it, and the canonical form of a URL is the key of its row. */
uint64_t url_fingerprint(const struct url *url);

/* Which of `shards`, at least one, has the state of `host`, a url_host(). A stored format. */
uint32_t url_host_shard(struct str host, uint32_t shards);
