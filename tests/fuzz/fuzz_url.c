/* The input is a link, and after a NUL, if there is one, its base. */
#include <stdlib.h>

#include "common/core/base/mem.h"
#include "common/core/url/domain.h"
#include "common/core/url/url.h"

static const char *const ENCODINGS[] = {NULL, "WINDOWS-1252", "CP932", "ISO-2022-JP"};

static void require_canonical(const struct url *url)
{
    struct url again = {0};
    if (!url_parse(&again, url_href(url), NULL) || !str_equal(url_href(&again), url_href(url)) ||
        !str_equal(url_host(&again), url_host(url)) ||
        !str_equal(url_path(&again), url_path(url)) || again.port != url->port) {
        abort();
    }
    url_clear(&again);
}

static void exercise(struct url *url)
{
    require_canonical(url);
    uint64_t fingerprint = url_fingerprint(url);
    url_drop_userinfo(url);
    if (url_fingerprint(url) != fingerprint || !domain_registered(url_host(url)).len) {
        abort();
    }
    url_strip_params(url, STR("a, b*,sid"));
    require_canonical(url);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str whole = {(const char *)data, size};
    struct str base_text = whole;
    struct str link = str_cut(&base_text, '\0');
    struct url url = {0}, base = {0};
    struct error err;
    url_parse(&base, base_text.ptr ? base_text : STR("http://u:p@a.test:81/d/p?q"), NULL);
    if (url_parse_in(&url, link, &base, ENCODINGS[size % COUNT_OF(ENCODINGS)])) {
        exercise(&url);
    }
    if (url_parse_seed(&url, whole, &err)) {
        exercise(&url);
    }
    url_clear(&url);
    url_clear(&base);
    return 0;
}
