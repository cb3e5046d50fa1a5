/* The web-platform-tests cases for URLs and for host names. */
#include "tests/unit/support/unit.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/url/url.h"

/* libidn2 refuses these labels; docs/urls.md says why. */
static const char *const KNOWN_HOST_FAILURES[] = {
    "a\u2020--",
    "-\u2020",
    "x01234567890123456789012345678901234567890123456789012345678901\u2020",
};

/* A string member, which may hold NULs, decoded into `out`; absent if it is null or missing. */
static struct str member(struct str object, const char *key, struct buf *out)
{
    buf_truncate(out, 0);
    return json_text_unquote(out, json_text_get(object, key)) ? buf_str(out) : STR_NONE;
}

static bool is_http(struct str href)
{
    return str_starts_nocase(href, "http:") || str_starts_nocase(href, "https:");
}

static bool has_part(struct str object, const char *key, struct str actual)
{
    struct buf text = {0};
    bool same = str_equal(member(object, key, &text), actual);
    buf_clear(&text);
    return same;
}

static bool matches_case(const struct url *url, struct str object, struct str href)
{
    return str_equal(url_href(url), str_cut(&href, '#')) &&
           has_part(object, "hostname", url_host(url)) &&
           has_part(object, "pathname", url_path(url));
}

TEST(every_web_platform_url_case_passes)
{
    struct buf file = {0}, input = {0}, base_text = {0}, href_text = {0};
    struct url url = {0}, base = {0};
    size_t applicable = 0, failed = 0;
    conformance_read("url/urltestdata.json", &file);
    for (struct str rest = buf_str(&file), object; json_text_element(&rest, &object);) {
        struct str base_href = member(object, "base", &base_text);
        if (object.ptr[0] != '{' || (base_href.ptr && !is_http(base_href))) {
            continue;
        }
        struct str href = member(object, "href", &href_text);
        assert_true(!base_href.ptr || url_parse(&base, base_href, NULL));
        bool parsed =
            url_parse(&url, member(object, "input", &input), base_href.ptr ? &base : NULL);
        applicable += !href.ptr || is_http(href);
        /* Valid URLs of other schemes are not scored, but they too must yield no link. */
        if (is_http(href) ? !matches_case(&url, object, href) : parsed) {
            print_message("%s gave \"%s\"\n", buf_text(&input), buf_text(&url.text));
            failed++;
        }
    }
    print_message("%zu applicable cases, %zu failed\n", applicable, failed);
    assert_true(applicable > 400);
    assert_int_equal(failed, 0);
    url_clear(&url);
    url_clear(&base);
    buf_clear(&file);
    buf_clear(&input);
    buf_clear(&base_text);
    buf_clear(&href_text);
}

static bool is_known_failure(struct str host)
{
    for (size_t i = 0; i < COUNT_OF(KNOWN_HOST_FAILURES); i++) {
        if (str_is(host, KNOWN_HOST_FAILURES[i])) {
            return true;
        }
    }
    return false;
}

TEST(every_web_platform_host_case_passes_except_the_known_failures)
{
    struct buf file = {0}, input = {0}, text = {0};
    struct url url = {0};
    size_t cases = 0, failed = 0, unexpected = 0;
    conformance_read("url/toascii.json", &file);
    for (struct str rest = buf_str(&file), object; json_text_element(&rest, &object);) {
        if (object.ptr[0] != '{') {
            continue;
        }
        struct str host = member(object, "input", &input);
        buf_truncate(&text, 0);
        buf_printf(&text, "https://%.*s/x", STR_ARG(host));
        bool parsed = url_parse(&url, buf_str(&text), NULL);
        cases++;
        if (!has_part(object, "output", url_host(&url))) {
            print_message("%s gave \"%s\"\n", buf_text(&input), buf_text(&url.text));
            failed++;
            unexpected += parsed || !is_known_failure(host);
        }
    }
    print_message("%zu cases, %zu failed\n", cases, failed);
    assert_true(cases > 80);
    assert_int_equal(unexpected, 0);
    url_clear(&url);
    buf_clear(&file);
    buf_clear(&input);
    buf_clear(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_web_platform_url_case_passes),
        cmocka_unit_test(every_web_platform_host_case_passes_except_the_known_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
