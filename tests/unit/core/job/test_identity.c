#include "common/core/base/mem.h"
#include "common/core/http/header.h"
#include "common/core/job/identity.h"
#include "common/core/settings/setting_edits.h"
#include "tests/unit/support/unit.h"

static struct job pushed(const char *text)
{
    struct job job;
    struct error err;
    job_init(&job);
    assert_ok(job_from_push(&job, str_of(text), "trawl", 0, &err), err);
    return job;
}

/* The settings of a crawl with a bearer token for `host` or, if that is "", for its seed. */
static struct settings *with_token(const char *host, const struct job *seed)
{
    struct error err;
    json_t *edits = json_object();
    json_t *origins = json_object();
    setting_edits_add_origin(origins, &seed->url, json_true());
    assert_ok(setting_edits_add(edits, host, STR("bearer-token"), STR("t"), &err), err);
    assert_ok(setting_edits_bind(edits, origins, &err), err);
    struct settings *settings = setting_edits_compile(NULL, edits, &err);
    assert_ok(settings, err);
    json_decref(origins);
    json_decref(edits);
    return settings;
}

enum way {
    LINK,
    REDIRECT
};

static bool gets_token(const char *host, const char *seed_url, enum way way, const char *target)
{
    struct job seed = pushed(seed_url);
    struct settings *settings = with_token(host, &seed);
    struct url url = {0};
    struct job next;
    assert_true(url_parse(&url, str_of(target), NULL));
    if (way == REDIRECT) {
        job_redirect(&next, &seed, &url, 302);
    } else {
        job_init(&next);
        url_parse(&next.url, str_of(target), NULL);
        next.parent = mem_strdup(seed_url);
        next.root = mem_strdup(seed.root);
        identity_pass_on(&seed, &next);
    }
    struct buf headers = {0};
    identity_add_headers(&next, settings, &url, &headers);
    bool gets = str_is(header_find(buf_str(&headers), "Authorization"), "Bearer t");
    buf_clear(&headers);
    url_clear(&url);
    job_clear(&next);
    job_clear(&seed);
    settings_release(settings);
    return gets;
}

TEST(a_credential_goes_only_where_it_was_sent)
{
    static const struct {
        const char *host, *seed, *target;
        bool by_link, by_redirect;
    } CASES[] = {
        {"", "https://h.test/", "https://h.test/a", true, true},
        {"", "https://h.test/", "http://h.test/", false, false},
        {"", "https://h.test/", "http://h.test:443/", false, false},
        {"", "https://h.test/", "https://h.test:8443/", false, false},
        {"", "https://h.test/", "https://www.h.test/", false, false},
        {"", "http://h.test/", "https://h.test/", true, true},
        {"", "http://h.test/", "http://h.test:8081/", false, false},
        {"h.test", "https://h.test/", "http://h.test/", false, false},
        {"h.test", "https://h.test/", "https://h.test:8443/", true, false},
        {"h.test", "http://h.test/", "http://h.test/a", true, true},
        {"h.test", "http://h.test/", "https://h.test/", true, true},
        {"h.test", "http://h.test/", "http://h.test:8081/", false, false},
        {"h.test", "http://other.test/", "http://h.test/", false, false},
        {"h.test", "http://other.test/", "https://h.test/", true, true},
        {"h.test:8081", "https://h.test/", "http://h.test:8081/", true, true},
        {"*", "https://h.test/", "http://other.test/", true, true},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        if (gets_token(CASES[i].host, CASES[i].seed, LINK, CASES[i].target) != CASES[i].by_link ||
            gets_token(CASES[i].host, CASES[i].seed, REDIRECT, CASES[i].target) !=
                CASES[i].by_redirect) {
            fail_msg("for \"%s\", from %s to %s", CASES[i].host, CASES[i].seed, CASES[i].target);
        }
    }
}

#define JOB(members) "{\"url\": \"https://h.test/\"" members "}"

TEST(the_jar_and_the_row_follow_from_who_asks)
{
    static const struct {
        const char *job;
        enum identity_jar jar;
        bool shares_row;
    } CASES[] = {
        {"https://h.test/", IDENTITY_CRAWL_JAR, true},
        {JOB(", \"jar\": \"crawl\", \"reply_to\": \"trawl:reply:a\""), IDENTITY_CRAWL_JAR, true},
        {JOB(", \"reply_to\": \"trawl:reply:a\""), IDENTITY_CHAIN_JAR, true},
        {JOB(", \"jar\": \"ann\""), IDENTITY_NAMED_JAR, false},
        {JOB(", \"headers\": {\"Range\": \"bytes=0-3\"}"), IDENTITY_CRAWL_JAR, false},
        {JOB(", \"headers\": {\"cookie\": \"a=b\"}"), IDENTITY_CHAIN_OVER_CRAWL_JAR, false},
        {"https://me:pw@h.test/", IDENTITY_CHAIN_OVER_CRAWL_JAR, false},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct job job = pushed(CASES[i].job);
        assert_int_equal(identity_jar(&job), CASES[i].jar);
        assert_int_equal(identity_row(&job) == 0, CASES[i].shares_row);
        assert_int_equal(identity_fingerprint(&job) == url_fingerprint(&job.url),
                         CASES[i].shares_row);
        job_clear(&job);
    }
}

TEST(a_caller_who_lacks_the_crawls_cookies_gets_a_row_of_its_own)
{
    struct job job = pushed(JOB(", \"reply_to\": \"trawl:reply:a\""));
    identity_note_cookies(&job, STR("h.test\tFALSE\t/\tFALSE\t0\tsid\ta\n"));
    assert_int_not_equal(identity_row(&job), 0);
    identity_note_cookies(&job, STR_NONE);
    assert_int_equal(identity_row(&job), 0);
    job_clear(&job);
}

TEST(a_secret_tells_jobs_apart_but_is_not_in_the_key_of_their_row)
{
    struct job ann = pushed(JOB(", \"headers\": {\"Authorization\": \"ann\"}"));
    struct job bob = pushed(JOB(", \"headers\": {\"Authorization\": \"bob\"}"));
    assert_int_not_equal(identity_fingerprint(&ann), identity_fingerprint(&bob));
    assert_int_equal(identity_row(&ann), identity_row(&bob));
    job_clear(&ann);
    job_clear(&bob);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_credential_goes_only_where_it_was_sent),
        cmocka_unit_test(the_jar_and_the_row_follow_from_who_asks),
        cmocka_unit_test(a_caller_who_lacks_the_crawls_cookies_gets_a_row_of_its_own),
        cmocka_unit_test(a_secret_tells_jobs_apart_but_is_not_in_the_key_of_their_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
