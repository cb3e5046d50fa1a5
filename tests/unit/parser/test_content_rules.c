#include "tests/unit/support/unit.h"

#include "parser/dom/dom.h"
#include "parser/fields/content_rules.h"

/* `section` is the JSON of the whole crawl's settings. */
static struct settings *settings_of(const char *section)
{
    struct error err;
    json_t *document = json_pack("{so}", "", json_loads(section, 0, NULL));
    assert_non_null(document);
    struct settings *settings = settings_new(document, &err);
    json_decref(document);
    return settings;
}

static bool on_match(void *names, const struct match *match)
{
    buf_add_text(names, (const char *)match->node->name);
    return true;
}

/* `expected` has the names of the chosen elements, of the excluded, and the state of links. */
static void assert_finds(const char *url, const char *expected)
{
    struct settings *settings =
        settings_of("{\"content\":[\"a\",\"xpath://"
                    "b\"],\"content-exclude\":[\"i\"],\"markdown-links\":[\"off\"],"
                    "\"rules\":[\"[{\\\"url\\\":\\\"1\\\",\\\"content\\\":\\\"q\\\",\\\"markdown-"
                    "links\\\":true},"
                    "{\\\"url\\\":\\\"2\\\",\\\"content-exclude\\\":[\\\"u\\\"]},"
                    "{\\\"url\\\":\\\"3\\\",\\\"content\\\":[]}]\"]}");
    struct error err;
    struct content_rules *rules = content_rules_new(settings, &err);
    xmlDocPtr dom = dom_parse(STR("<a></a><b></b><i></i><q></q><u></u>"));
    struct buf chosen = {0};
    struct buf excluded = {0};
    struct content_rules_result result =
        content_rules_apply(rules, str_of(url), dom, (struct match_sink){on_match, &chosen},
                            (struct match_sink){on_match, &excluded});
    assert_int_equal(result.has_selector, chosen.len > 0);
    buf_printf(&chosen, "-%s %s", buf_text(&excluded), result.drops_links ? "off" : "on");
    assert_str(buf_str(&chosen), expected);
    buf_clear(&chosen);
    buf_clear(&excluded);
    dom_free(dom);
    content_rules_free(rules);
    settings_release(settings);
}

TEST(the_last_matching_rule_wins_and_exclusions_add_up)
{
    assert_finds("/", "ab-i off");
    assert_finds("/1", "q-i on");
    assert_finds("/2", "ab-iu off");
    assert_finds("/123", "-iu on");
}

static int64_t digest_of(const char *section)
{
    struct settings *settings = settings_of(section);
    int64_t digest = settings->settings_digest;
    settings_release(settings);
    return digest;
}

TEST(each_setting_changes_the_digest_in_its_own_way)
{
    assert_int_not_equal(digest_of("{\"content\":[\"a\"]}"), digest_of("{}"));
    assert_int_not_equal(digest_of("{\"content-exclude\":[\"a\"]}"), digest_of("{}"));
    assert_int_not_equal(digest_of("{\"markdown-links\":[\"off\"]}"), digest_of("{}"));
    assert_int_not_equal(digest_of("{\"content\":[\"a\"]}"),
                         digest_of("{\"content-exclude\":[\"a\"]}"));
}

/* Stored rows hold these numbers. */
TEST(settings_that_do_not_use_them_keep_their_digest)
{
    assert_int_equal(digest_of("{}"), 377700355);
    assert_int_equal(digest_of("{\"markdown-links\":[\"on\"]}"), 377700355);
    assert_int_equal(
        digest_of("{\"field\":[\"a=b\"],\"field-type\":[\"a=date\"],\"keep\":[\"text\"]}"),
        1101310803);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_matching_rule_wins_and_exclusions_add_up),
        cmocka_unit_test(each_setting_changes_the_digest_in_its_own_way),
        cmocka_unit_test(settings_that_do_not_use_them_keep_their_digest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
