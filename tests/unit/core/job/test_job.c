#include "common/core/job/job.h"

#include "common/core/base/mem.h"
#include "tests/unit/support/job_round_trip.h"
#include "tests/unit/support/unit.h"

static struct job pushed(const char *text)
{
    struct job job;
    struct error err;
    job_init(&job);
    if (!job_from_push(&job, str_of(text), "trawl", 1, &err)) {
        fail_msg("%s: %s", text, err.text);
    }
    return job;
}

TEST(a_bare_url_is_a_seed_whose_credentials_are_set_apart)
{
    struct job job = pushed("\xEF\xBB\xBF HTTP://me:pw@A.test:80/d/p#top\r\n");
    assert_str(url_href(&job.url), "http://a.test/d/p");
    assert_string_equal(job.root, "http://a.test/d/");
    assert_contains(job.given, "me:pw@");
    assert_true(job_survives(&job));
    job_clear(&job);
}

TEST(a_whole_number_may_end_in_point_zero)
{
    struct job job = pushed("{\"url\":\"a.test\",\"priority\":-50.0}");
    assert_int_equal(job.spec.priority, -50);
    job_clear(&job);
}

TEST(a_refusal_names_what_is_wrong)
{
    static const char *const CASES[][2] = {
        {"lamp", "not a URL"},
        {"{}", "url"},
        {"{\"url\":\"ftp://a.test/\"}", "\"url\""},
        {"{\"url\":\"a.test\",\"folow\":true}", "folow"},
        {"{\"url\":\"a.test\",\"priority\":\"5\"}", "priority"},
        {"{\"url\":\"a.test\",\"priority\":5.5}", "priority"},
        {"{\"url\":\"a.test\",\"reply_to\":\"trawl:fetch\"}", "trawl:reply:"},
        {"{\"url\":\"a.test\",\"headers\":[[\"A\",\"1\\r\\nB: 2\"]]}", "headers"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct job job;
        struct error err;
        job_init(&job);
        assert_false(job_from_push(&job, str_of(CASES[i][0]), "trawl", 1, &err));
        assert_contains(err.text, CASES[i][1]);
        job_clear(&job);
    }
}

TEST(a_redirect_changes_the_method_as_browsers_do_and_a_restart_undoes_it)
{
    static const struct {
        const char *method;
        int64_t status;
        const char *next;
    } CASES[] = {
        {"POST", 301, "GET"}, {"POST", 307, "POST"}, {"PUT", 302, "PUT"},
        {"PUT", 303, "GET"},  {"HEAD", 303, "HEAD"},
    };
    struct job target = pushed("b.test");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *text = mem_printf("{\"url\":\"a.test\",\"method\":\"%s\"}", CASES[i].method);
        struct job job = pushed(text);
        struct job hop;
        job_redirect(&hop, &job, &target.url, CASES[i].status);
        assert_string_equal(job_method(&hop), CASES[i].next);
        assert_true(hop.flags & JOB_CROSS_ORIGIN && job_chain_has(&hop, &job.url));
        job_restart(&hop);
        assert_true(jobs_agree(&hop, &job));
        job_clear(&hop);
        job_clear(&job);
        free(text);
    }
    job_clear(&target);
}

static const char *const URLS[] = {
    "http://a.test",        "https://a.test:80/d/p?q={1}", "http://a.test/d/a%20b/",
    "http://[::1]:8/d/p:1", "https://b\303\274cher.test/", "http://a.test/d/p?x=/",
};

static void add_seeded_job(struct buf *text, uint64_t *seed)
{
    static const char *const MEMBERS[] = {
        "\"id\":\"a {b}\"",  "\"meta\":{\"url\":[1.50,\"\\u00e9\\\"\"]}",
        "\"follow\":true",   "\"headers\":[[\"A\",\"1\"],[\"A\",\"2\"]]",
        "\"body\":\"a\\n\"", "\"hosts\":[\"m.test:81\",\"[::2]\"]",
        "\"retries\":2",     "\"reply_to\":\"trawl:reply:a\"",
    };
    buf_truncate(text, 0);
    buf_printf(text, "{\"url\": \"%s\"", URLS[seeded_below(seed, COUNT_OF(URLS))]);
    for (size_t i = 0; i < COUNT_OF(MEMBERS); i++) {
        if (seeded_below(seed, 2)) {
            buf_printf(text, ", %s", MEMBERS[i]);
        }
    }
    buf_add_char(text, '}');
}

TEST(seeded_jobs_come_back_from_their_stored_forms)
{
    struct buf text = {0};
    uint64_t seed = 5;
    for (int i = 0; i < 1000; i++) {
        add_seeded_job(&text, &seed);
        struct job job = pushed(buf_text(&text));
        struct job other = pushed(URLS[seeded_below(&seed, COUNT_OF(URLS))]);
        job.parent = str_dup(url_href(&other.url));
        job.depth = (int64_t)seeded_below(&seed, 3);
        job.series = (int64_t)seeded_below(&seed, 3);
        job.attempts = (int64_t)seeded_below(&seed, 3);
        assert_true(job_survives(&job));
        job_clear(&other);
        job_clear(&job);
    }
    buf_clear(&text);
}

TEST(a_damaged_job_is_refused_with_a_cause_or_else_is_sound)
{
    struct buf text = {0};
    uint64_t seed = 6;
    int refused = 0;
    for (int i = 0; i < 3000; i++) {
        struct job job;
        struct error err = {0};
        add_seeded_job(&text, &seed);
        size_t at = seeded_below(&seed, text.len);
        text.ptr[at] = (char)seeded_below(&seed, 256);
        job_init(&job);
        bool is_valid = job_from_push(&job, buf_str(&text), "trawl", i, &err);
        assert_true(is_valid ? job_survives(&job) : err.text[0] != 0);
        refused += !is_valid;
        job_clear(&job);
    }
    assert_in_range(refused, 1000, 2900);
    buf_clear(&text);
}

static void a_raw_nul_is_refused_wherever_it_stands(void **state)
{
    static const char WHOLE[] = "{\"url\":\"http://a.test/\",\"meta\":[18,true,null,1.5]}";
    struct buf text = {0};
    (void)state;
    for (size_t at = 1; at < sizeof WHOLE - 1; at++) {
        struct job job;
        struct error err = {0};
        buf_truncate(&text, 0);
        buf_add(&text, str_head(str_of(WHOLE), at));
        buf_add_char(&text, '\0');
        buf_add_text(&text, WHOLE + at);
        job_init(&job);
        assert_false(job_from_push(&job, buf_str(&text), "trawl", 1, &err));
        assert_non_null(strstr(err.text, "a NUL at byte"));
        job_clear(&job);
    }
    buf_clear(&text);
}

static void a_host_that_ends_in_a_blank_is_refused(void **state)
{
    static const char *const JOBS[] = {
        "{\"url\":\"http://a.test/\",\"hosts\":[\"b.test:66 \"]}",
        "{\"url\":\"http://a.test/\",\"hosts\":[\"b.test \"]}",
        "{\"url\":\"http://a.test/\",\"hosts\":[\"b.test\\u0001\"]}",
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(JOBS); i++) {
        struct job job;
        struct error err = {0};
        job_init(&job);
        assert_false(job_from_push(&job, str_of(JOBS[i]), "trawl", 1, &err));
        assert_non_null(strstr(err.text, "host:port"));
        job_clear(&job);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bare_url_is_a_seed_whose_credentials_are_set_apart),
        cmocka_unit_test(a_whole_number_may_end_in_point_zero),
        cmocka_unit_test(a_refusal_names_what_is_wrong),
        cmocka_unit_test(a_redirect_changes_the_method_as_browsers_do_and_a_restart_undoes_it),
        cmocka_unit_test(seeded_jobs_come_back_from_their_stored_forms),
        cmocka_unit_test(a_damaged_job_is_refused_with_a_cause_or_else_is_sound),
        cmocka_unit_test(a_raw_nul_is_refused_wherever_it_stands),
        cmocka_unit_test(a_host_that_ends_in_a_blank_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
