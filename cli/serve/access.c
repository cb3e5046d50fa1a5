#include "cli/serve/access.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "cli/serve/authority.h"

static bool fits_in_a_header(const char *token)
{
    const char *at = token;
    while (*at > ' ' && *at <= '~') {
        at++;
    }
    return at > token && !*at;
}

bool access_check_setup(struct str authority, const char *token, struct error *err)
{
    if (token) {
        return fits_in_a_header(token) ||
               error_set(err, "--token must be printable ASCII without spaces, and not empty");
    }
    return authority_is_loopback(authority) ||
           error_set(err, "other machines can reach %.*s, so give a --token or TRAWL_TOKEN",
                     STR_ARG(authority));
}

/* Digests are compared, so that the time gives away neither the token's bytes nor its length. */
static bool bears_token(struct str authorization, const char *token)
{
    unsigned char given[SHA256_DIGEST_LENGTH];
    unsigned char wanted[SHA256_DIGEST_LENGTH];
    if (!str_starts_nocase(authorization, "Bearer ")) {
        return false;
    }
    struct str credentials = str_trim(str_skip(authorization, strlen("Bearer ")));
    return SHA256((const unsigned char *)credentials.ptr, credentials.len, given) &&
           SHA256((const unsigned char *)token, strlen(token), wanted) &&
           CRYPTO_memcmp(given, wanted, sizeof given) == 0;
}

/* Browsers set both headers themselves, and at least Origin on anything but GET and HEAD. */
static bool is_from_another_site(const struct access_request *request)
{
    struct str authority = request->origin;
    str_cut(&authority, ':');
    bool is_own_origin =
        str_starts(authority, "//") && str_equal_nocase(str_skip(authority, 2), request->host);
    return (request->origin.ptr && !is_own_origin) ||
           (request->sec_fetch_site.ptr && !str_is(request->sec_fetch_site, "same-origin"));
}

bool access_only_reads(const struct access_request *request)
{
    return str_is(request->method, "GET") || str_is(request->method, "HEAD");
}

enum access_decision access_decide(const struct access_request *request, const char *token,
                                   struct error *why)
{
    /* Any page may link here: that changes nothing, and the browser keeps the answer from it. */
    if (!access_only_reads(request) && is_from_another_site(request)) {
        error_set(why, "requests from web pages are refused");
        return ACCESS_FORBIDDEN;
    }
    /* A page whose name has been rebound to this machine counts as same-origin, but has to send
     * that name. It cannot know a token, so with one any name will do. */
    if (!token && request->host.ptr && !authority_is_loopback(request->host)) {
        error_set(why, "without --token, the Host header must be localhost or a loopback address");
        return ACCESS_FORBIDDEN;
    }
    if (token && !bears_token(request->authorization, token)) {
        error_set(why, "send the server's token in the header Authorization: Bearer TOKEN");
        return ACCESS_UNAUTHORIZED;
    }
    return ACCESS_GRANTED;
}
