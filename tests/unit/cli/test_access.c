#include "tests/unit/support/unit.h"

#include "cli/serve/access.h"
#include "cli/serve/authority.h"
#include "common/core/base/mem.h"

#define OWN "127.0.0.1:8080"

static enum access_decision judge(const char *method, const char *host, const char *origin,
                                  const char *site)
{
    struct error why;
    struct access_request request = {str_of(method), str_of(host), str_of(origin), str_of(site),
                                     STR_NONE};
    return access_decide(&request, NULL, &why);
}

static enum access_decision judge_bearer(const char *authorization, const char *origin)
{
    struct error why;
    struct access_request request = {STR("POST"), STR("bridge.example"), str_of(origin), STR_NONE,
                                     str_of(authorization)};
    return access_decide(&request, "s3cret", &why);
}

TEST(programs_on_this_machine_pass)
{
    const char *hosts[] = {OWN, "localhost", "LocalHost:9", "127.8.9.10", "[::1]", "[::1]:9", NULL};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        assert_int_equal(judge("POST", hosts[i], NULL, NULL), ACCESS_GRANTED);
    }
}

TEST(any_other_host_may_have_been_rebound)
{
    const char *hosts[] = {"page.example:8080",
                           "127.0.0.1.page.example",
                           "localhost.example",
                           "0.0.0.0:8080",
                           "128.0.0.1",
                           "[::]",
                           "[::1",
                           "[::1]x",
                           "localhost:x",
                           ""};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        assert_int_equal(judge("GET", hosts[i], NULL, "same-origin"), ACCESS_FORBIDDEN);
    }
}

TEST(only_the_servers_own_pages_may_change_anything)
{
    const char *origins[] = {"https://page.example",
                             "null",
                             "",
                             "http://127.0.0.1:8081",
                             "http://127.0.0.1",
                             "http://127.0.0.1:8080.page.example"};
    for (size_t i = 0; i < COUNT_OF(origins); i++) {
        assert_int_equal(judge("POST", OWN, origins[i], NULL), ACCESS_FORBIDDEN);
    }
    assert_int_equal(judge("POST", OWN, NULL, "cross-site"), ACCESS_FORBIDDEN);
    assert_int_equal(judge("POST", OWN, NULL, "same-site"), ACCESS_FORBIDDEN);
    assert_int_equal(judge("POST", OWN, "http://" OWN, "same-origin"), ACCESS_GRANTED);
}

TEST(any_page_may_link_to_the_server)
{
    assert_int_equal(judge("GET", OWN, NULL, "cross-site"), ACCESS_GRANTED);
}

TEST(only_the_whole_token_passes)
{
    const char *wrong[] = {
        NULL,           "Bearer ", "Bearer s3cre", "Bearer s3crets", "Bearer S3CRET",
        "Basic s3cret", "s3cret"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_int_equal(judge_bearer(wrong[i], NULL), ACCESS_UNAUTHORIZED);
    }
    assert_int_equal(judge_bearer("Bearer s3cret", NULL), ACCESS_GRANTED);
    assert_int_equal(judge_bearer("bearer  s3cret", "https://bridge.example"), ACCESS_GRANTED);
    assert_int_equal(judge_bearer("Bearer s3cret", "https://page.example"), ACCESS_FORBIDDEN);
}

TEST(listening_beyond_loopback_needs_a_usable_token)
{
    struct error err;
    assert_true(access_check_setup(STR("[::1]:80"), NULL, &err));
    assert_true(access_check_setup(STR("0.0.0.0:80"), "s3cret", &err));
    assert_false(access_check_setup(STR("[::]:80"), NULL, &err));
    assert_contains(err.text, "--token");
    assert_false(access_check_setup(STR("0.0.0.0:80"), "", &err));
    assert_false(access_check_setup(STR(OWN), "two words", &err));
}

TEST(an_address_to_listen_on_is_numeric_and_has_a_port)
{
    const char *good[] = {OWN, "0.0.0.0:0", "[::1]:65535"};
    const char *bad[] = {"",
                         "80",
                         ":80",
                         "127.0.0.1",
                         "127.0.0.1:",
                         "127.0.0.1:65536",
                         "127.0.0.1:-1",
                         "::1:80",
                         "example.org:80"};
    union authority_address address;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(authority_parse(&address, str_of(good[i]), &err));
        char *text = authority_format(&address);
        assert_string_equal(text, good[i]);
        free(text);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(authority_parse(&address, str_of(bad[i]), &err));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_on_this_machine_pass),
        cmocka_unit_test(any_other_host_may_have_been_rebound),
        cmocka_unit_test(only_the_servers_own_pages_may_change_anything),
        cmocka_unit_test(any_page_may_link_to_the_server),
        cmocka_unit_test(only_the_whole_token_passes),
        cmocka_unit_test(listening_beyond_loopback_needs_a_usable_token),
        cmocka_unit_test(an_address_to_listen_on_is_numeric_and_has_a_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
