#include "common/export/link_verdict.h"
#include "tests/unit/support/store_fixture.h"

#define MISSED "'refresh_state':{'flags':131072}"
#define MISSED_LEAF "'refresh_state':{'flags':131074}"

TEST(a_link_is_broken_only_if_a_reader_would_find_it_so)
{
    static const char *const CASES[][2] = {
        {"{'status':204}", "good 204"},
        {"{'status':300}", "good 300"},
        {"{'status':200,'error':'missing_field'}", "good 200"},
        {"{'status':200,'error':'pdf'}", "good 200"},
        {"{'status':307,'location':'http://a.test/'}", "redirected 307"},
        {"{'status':404,'link_notes':{'challenge':true}}", "broken 404"},
        {"{'status':405,'link_notes':{'challenge':true}}", "unverified 405"},
        {"{'status':999}", "unverified 999"},
        {"{'status':200,'attempts':1,'error':'http_status','error_detail':'it answered 503'}",
         "broken 503"},
        {"{'status':200,'attempts':1,'error':'encoding'}", "broken encoding"},
        {"{'attempts':3,'error':'timeout','error_detail':'timeout of 30s ran out'}",
         "broken timeout"},
        {"{'error':'timeout','error_detail':'connect_timeout of 10s ran out'}", "broken timeout"},
        {"{'error':'timeout','error_detail':'timeout of 30s ran out'}", "unverified host_down"},
        {"{'error':'http_status','error_detail':'robots.txt: it answered 500'}",
         "unverified robots"},
        {"{'error':'dns'," MISSED_LEAF "}", "broken dns"},
        {"{'error':'connect'," MISSED "}", "unverified host_down"},
        {"{'attempts':1,'error':'proxy'}", "unverified proxy"},
        {"{'error':'address'}", "unverified address"},
    };
    struct record record = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        fixture_page(&record, "http://a.test/", CASES[i][0]);
        struct link_verdict verdict = link_verdict_of(&record);
        const char *name = link_verdict_name(verdict.health);
        char *text = verdict.reason.ptr ? mem_printf("%s %.*s", name, STR_ARG(verdict.reason))
                                        : mem_printf("%s %d", name, (int)verdict.status);
        assert_string_equal(text, CASES[i][1]);
        free(text);
    }
    record_clear(&record);
}

TEST(a_fragment_names_an_anchor_unless_a_browser_or_a_script_handles_it)
{
    static const char *const CASES[][2] = {
        {"intro", "intro"}, {"a/b", "a/b"}, {"topic", "topic"}, {"a:~:text=b", "a"},
        {"", ""},           {"Top", ""},    {":~:text=b", ""},  {"/cart", ""},
        {"!cart", ""},      {"?q", ""},     {"page=2", ""},     {"L7", ""},
        {"L7C2-L9", ""},    {"L", "L"},     {"L2TP", "L2TP"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_str(link_verdict_anchor(str_of(CASES[i][0])), CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_is_broken_only_if_a_reader_would_find_it_so),
        cmocka_unit_test(a_fragment_names_an_anchor_unless_a_browser_or_a_script_handles_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
