#include "tests/unit/support/unit.h"

#include "common/redis/redis_url.h"

static void expect_refusal(const char *text, const char *part)
{
    struct redis_url url;
    struct error err;
    assert_false(redis_url_parse(&url, str_of(text), &err));
    assert_contains(err.text, part);
    assert_null(strstr(err.text, "s3cret"));
    redis_url_clear(&url);
}

TEST(a_sentinel_url_has_several_hosts_a_master_and_two_logins)
{
    struct redis_url url;
    struct error err;
    assert_true(redis_url_parse(&url,
                                STR("redis+sentinel://me:p%3Aw?/@a.test,[::1]:7/my%20master/2"
                                    "?sentinel-password=s%40"),
                                &err));
    assert_int_equal(url.kind, REDIS_URL_SENTINEL);
    assert_string_equal(url.login.password, "p:w?/");
    assert_string_equal(url.sentinel_login.password, "s@");
    assert_string_equal(url.master, "my master");
    assert_int_equal(url.database, 2);
    assert_string_equal(url.label, "redis+sentinel://a.test,[::1]:7/my%20master/2");

    struct server first = server_list_pick(url.servers);
    assert_true(server_equal(&first, &(struct server){"a.test", "26379"}));
    server_list_note_failure(url.servers, &first);
    server_list_note_failure(url.servers, &first);
    struct server second = server_list_pick(url.servers);
    assert_true(server_equal(&second, &(struct server){"::1", "7"}));
    redis_url_clear(&url);
}

TEST(a_wrong_url_is_refused_with_the_right_form_and_no_password)
{
    expect_refusal("redis://a.test,b.test", "redis://[user");
    expect_refusal("redis+ring://a.test", "redis://[user");
    expect_refusal("redis+cluster://a.test/1", "redis+cluster://[user");
    expect_refusal("redis+cluster://a.test,", "redis+cluster://[user");
    expect_refusal("redis+sentinel://:s3cret@a.test:26379", "/MASTER");
    expect_refusal("redis://a.test?s3cret", "takes only");
    expect_refusal("redis://a.test?ca-file=ca.pem", "rediss");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sentinel_url_has_several_hosts_a_master_and_two_logins),
        cmocka_unit_test(a_wrong_url_is_refused_with_the_right_form_and_no_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
