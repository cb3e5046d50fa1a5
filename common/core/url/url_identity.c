/* Which URLs count as one. */
#include <endian.h>
#include <openssl/sha.h>
#include <xxhash.h>

#include "common/core/base/token.h"
#include "common/core/url/url.h"
#include "common/core/url/url_internal.h"

static bool is_listed(struct str parameter, struct str names)
{
    struct str name = str_cut(&parameter, '=');
    while (name.len && names.ptr) {
        struct str listed = str_trim(str_cut(&names, ','));
        bool is_prefix = listed.len && listed.ptr[listed.len - 1] == '*';
        bool needs_token = listed.len && listed.ptr[listed.len - 1] == '?';
        listed.len -= is_prefix || needs_token;
        if (str_equal_nocase(is_prefix ? str_head(name, listed.len) : name, listed) &&
            (!needs_token || token_is_in(parameter))) {
            return true;
        }
    }
    return false;
}

/* The text is closed up in place: `to` never passes what is still to be read. */
static char *keep(char *to, struct str bytes)
{
    memmove(to, bytes.ptr, bytes.len);
    return to + bytes.len;
}

static char *strip_segment(char *to, struct str segment, struct str names)
{
    struct str rest = segment;
    struct str name = str_cut(&rest, ';');
    /* Stripped bare, "..;sid=1" would name another folder. */
    if (url_segment_dots(name)) {
        return keep(to, segment);
    }
    to = keep(to, name);
    while (rest.ptr) {
        struct str parameter = str_cut(&rest, ';');
        if (str_find(parameter, '=') == parameter.len || !is_listed(parameter, names)) {
            *to++ = ';';
            to = keep(to, parameter);
        }
    }
    return to;
}

static char *strip_path(char *to, struct str path, struct str names)
{
    if (str_find(path, ';') == path.len) {
        return to + path.len;
    }
    for (struct str rest = str_skip(path, 1); rest.ptr;) {
        *to++ = '/';
        to = strip_segment(to, str_cut(&rest, '/'), names);
    }
    return to;
}

static char *strip_query(char *to, struct str query, struct str names)
{
    for (char separator = '?'; query.ptr;) {
        struct str parameter = str_cut(&query, '&');
        if (!is_listed(parameter, names)) {
            *to++ = separator;
            to = keep(to, parameter);
            separator = '&';
        }
    }
    return to;
}

void url_strip_params(struct url *url, struct str names)
{
    if (!url->text.len) {
        return;
    }
    struct str query = url_query(url);
    struct str route = url_route(url);
    char *end = strip_path(url->text.ptr + url->path_at, url_path(url), names);
    url->path_end = (size_t)(end - url->text.ptr);
    end = keep(strip_query(end, query, names), route);
    buf_truncate(&url->text, (size_t)(end - url->text.ptr));
}

uint64_t url_fingerprint(const struct url *url)
{
    if (!url_userinfo(url).ptr && url_is_normalized(url_target(url))) {
        return XXH3_64bits(buf_text(&url->text), url->text.len);
    }
    struct buf identity = {0};
    buf_add_text(&identity, url->https ? "https://" : "http://");
    buf_add(&identity, str_skip(url_origin(url), url->host_at));
    url_add_normalized(&identity, url_target(url), "");
    buf_add(&identity, url_route(url));
    uint64_t fingerprint = XXH3_64bits(identity.ptr, identity.len);
    buf_clear(&identity);
    return fingerprint;
}

/* SHA-1, since scripts in Redis need the same answer and have no other hash. */
uint32_t url_host_shard(struct str host, uint32_t shards)
{
    unsigned char sum[SHA_DIGEST_LENGTH];
    uint32_t head;
    SHA1((const unsigned char *)host.ptr, host.len, sum);
    memcpy(&head, sum, sizeof head);
    return be32toh(head) % shards;
}
