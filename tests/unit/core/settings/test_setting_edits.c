#include "common/core/base/mem.h"
#include "common/core/settings/setting_edits.h"
#include "tests/unit/support/unit.h"

/* `text` is "NAME=VALUE;...", and a name may have "HOST " before it. */
static json_t *edits_of(const char *text)
{
    json_t *edits = json_object();
    struct error err;
    for (struct str rest = str_of(text); rest.len;) {
        struct str value = str_cut(&rest, ';');
        struct str name = str_cut(&value, '=');
        char *host = str_dup(str_find(name, ' ') < name.len ? str_cut(&name, ' ') : STR(""));
        assert_true(setting_edits_add(edits, host, name, value, &err));
        free(host);
    }
    return edits;
}

static struct settings *compile(const struct settings *current, const char *text, struct error *err)
{
    json_t *edits = edits_of(text);
    struct settings *settings = setting_edits_compile(current, edits, err);
    json_decref(edits);
    return settings;
}

/* Takes the reference to `edits`. */
static void expect_edits(json_t *edits, const char *text)
{
    json_t *expected = edits_of(text);
    assert_true(json_equal(edits, expected));
    json_decref(expected);
    json_decref(edits);
}

TEST(only_repeatable_settings_and_keep_accumulate)
{
    json_t *edits = edits_of("delay=1s;delay=2s;include=a;include=b;keep=text;keep=links");
    char *text = json_dumps(edits, JSON_COMPACT);
    assert_string_equal(
        text, "{\"\":{\"delay\":[\"2s\"],\"include\":[\"a\",\"b\"],\"keep\":[\"text,links\"]}}");
    free(text);
    json_decref(edits);
}

TEST(a_bad_edit_is_refused_and_not_added)
{
    json_t *edits = json_object();
    struct error err;
    assert_false(setting_edits_add(edits, "", STR("dealy"), STR("1s"), &err));
    assert_contains(err.text, "\"delay\"");
    assert_false(setting_edits_add(edits, "", STR("delay"), STR("soon"), &err));
    assert_false(setting_edits_add(edits, "a.test", STR("max-pages"), STR("1"), &err));
    assert_contains(err.text, "whole crawl");
    expect_edits(edits, "");
}

TEST(a_later_edit_replaces_a_list_as_a_whole)
{
    json_t *edits = edits_of("include=a;include=b;delay=1s");
    json_t *later = edits_of("include=c;a.test delay=2s");
    setting_edits_override(edits, later);
    expect_edits(edits, "include=c;delay=1s;a.test delay=2s");
    json_decref(later);
}

TEST(an_empty_value_restores_the_default_and_the_old_settings_stay_as_they_were)
{
    struct error err;
    struct settings *before = compile(NULL, "retries=9;delay=1s;a.test delay=5s", &err);
    struct settings *after = compile(before, "retries=;a.test delay=", &err);
    assert_int_equal(after->retries, 3);
    assert_int_equal(settings_for_key(after, STR("a.test"))->delay_ms, 1000);
    expect_edits(json_incref(after->document), "delay=1s");
    expect_edits(json_incref(before->document), "retries=9;delay=1s;a.test delay=5s");
    settings_release(before);
    settings_release(after);
}

TEST(keeping_one_more_key_loses_no_other)
{
    static const char *const CASES[][2] = {
        {"", "keep=text,markdown"},
        {"keep=links", "keep=links,markdown"},
        {"keep=", "keep=markdown"},
    };
    struct error err;
    struct settings *current = compile(NULL, "keep=text", &err);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        json_t *edits = edits_of(CASES[i][0]);
        setting_edits_keep_also(edits, current, "markdown");
        expect_edits(edits, CASES[i][1]);
    }
    json_t *edits = json_object();
    setting_edits_keep_also(edits, current, "text");
    expect_edits(edits, "");
    settings_release(current);
}

TEST(a_credential_is_bound_to_the_given_origins_alone)
{
    json_t *origins = json_pack("{sb sb}", "a.test", true, "b.test:81", true);
    json_t *edits = edits_of("bearer-token=t;delay=1s");
    struct error err;
    assert_false(setting_edits_bind(edits, NULL, &err));
    assert_contains(err.text, "bearer-token must name the host");
    assert_true(setting_edits_bind(edits, origins, &err));
    expect_edits(edits, "delay=1s;a.test bearer-token=t;b.test:81 bearer-token=t");
    json_decref(origins);
}

TEST(a_part_of_a_site_cannot_have_its_own_pace)
{
    struct error err;
    assert_null(compile(NULL, "a.test:81 delay=1s", &err));
    assert_contains(err.text, "counts as part of a.test");
    assert_null(compile(NULL, "politeness-key=domain;www.example.org rate=1/s", &err));
    assert_contains(err.text, "counts as part of example.org");
}

TEST(require_must_name_a_field_once_the_current_settings_are_known)
{
    struct error err;
    struct settings *current = compile(NULL, "require=price", &err);
    assert_non_null(current);
    assert_null(compile(current, "field=name=h1", &err));
    assert_contains(err.text, "no field has that name");
    struct settings *mended = compile(current, "field=price[]=.price", &err);
    assert_non_null(mended);
    settings_release(mended);
    settings_release(current);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_repeatable_settings_and_keep_accumulate),
        cmocka_unit_test(a_bad_edit_is_refused_and_not_added),
        cmocka_unit_test(a_later_edit_replaces_a_list_as_a_whole),
        cmocka_unit_test(
            an_empty_value_restores_the_default_and_the_old_settings_stay_as_they_were),
        cmocka_unit_test(keeping_one_more_key_loses_no_other),
        cmocka_unit_test(a_credential_is_bound_to_the_given_origins_alone),
        cmocka_unit_test(a_part_of_a_site_cannot_have_its_own_pace),
        cmocka_unit_test(require_must_name_a_field_once_the_current_settings_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
