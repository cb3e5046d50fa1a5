#include "cli/input/crawl_file.h"
#include "common/core/base/mem.h"
#include "tests/unit/support/unit.h"

/* The document as JSON, or the message. */
static char *read_file(const char *yaml)
{
    struct error err;
    json_t *document = crawl_file_read(str_of(yaml), &err);
    char *text = document ? json_dumps(document, JSON_COMPACT) : mem_strdup(err.text);
    json_decref(document);
    return text;
}

static void expect(const char *yaml, const char *expected)
{
    char *actual = read_file(yaml);
    assert_string_equal(actual, expected);
    free(actual);
}

static void expect_refusal(const char *yaml, const char *cause, const char *cure)
{
    char *actual = read_file(yaml);
    assert_contains(actual, cause);
    assert_contains(actual, cure);
    free(actual);
}

TEST(scalars_stay_as_written_and_in_order)
{
    expect("z: 010\nfollow: off\na: [1.50, 'null']\nb:\nc: ~\nd: null\ne: ''\n",
           "{\"z\":\"010\",\"follow\":\"off\",\"a\":[\"1.50\",\"null\"],"
           "\"b\":null,\"c\":null,\"d\":null,\"e\":\"\"}");
    expect("", "{}");
    expect("# nothing yet\n---\n", "{}");
}

TEST(the_way_a_file_was_saved_changes_nothing)
{
    static const char *const files[] = {
        "\uFEFFdelay: 1s\r\nfield:\r\n  - a=b\r\n",
        "---\ndelay: 1s #slow\nfield: #mine\n- a=b # one\n...\n",
        "%YAML 1.1\n---\n  delay :\t1s \t\n\t\n\t# note\n  field: [ \"a=b\" ]\n---\n",
        "```yaml\ndelay: 1s\nfield: [a=b]\n```\n",
        "delay: 1s\xC2\xA0\rfield:\r - a=b",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        expect(files[i], "{\"delay\":\"1s\",\"field\":[\"a=b\"]}");
    }
}

TEST(aliases_and_merge_keys_are_expanded)
{
    expect(
        "a: &slow {delay: 5s, retries: 1}\nb: {<<: *slow, retries: 2}\n",
        "{\"a\":{\"delay\":\"5s\",\"retries\":\"1\"},\"b\":{\"retries\":\"2\",\"delay\":\"5s\"}}");
}

TEST(a_selector_is_never_lost_to_a_comment)
{
    expect_refusal("agent: \u00E9\u00E9\u20AC\r\nfield:\r\n  price: #price\r\n", "line 3",
                   "quotes");
    expect_refusal("field:\n- price=div #price\n", "line 2", "quotes");
    expect_refusal("rules:\n- follow:\n  - #next\n", "line 3", "quotes");
    expect("field:\n  a: '#a' #first\n  b: p#b\n", "{\"field\":{\"a\":\"#a\",\"b\":\"p#b\"}}");
}

TEST(a_fault_is_reported_with_its_line_and_cure)
{
    static const char *const examples[][3] = {
        {"\xFF\xFE", "UTF-16", "UTF-8"},
        {"a: 1\nb: caf\xE9\n", "line 2", "UTF-8"},
        {"a: 1\nb: \x01\n", "line 2", "remove"},
        {"hosts:\n\ta: 1\n", "line 2", "not tabs"},
        {"a: 1\n\tb: 1\n", "line 2", "not tabs"},
        {"a: 1\nb: 2\na: 3\n", "line 3", "\"a\" is given twice"},
        {"a: 1\n---\nb: 2\n", "line 2", "second document"},
        {"\n- a\n", "line 2", "mapping"},
        {"delay=1s\n", "line 1", "mapping"},
        {"a: 1\nb: \"\\d+\"\n", "line 2", "single quotes"},
        {"a: 1\nb: 'open\nc: 1\n", "line 2", "quotes"},
        {"a: 1\nb: *.pdf\n", "line 2", "single quotes"},
        {"a:\u00A01\nb: 2\n", "line 2", "no-break space"},
        {"a: !b\n", "line 1", "single quotes"},
        {"a: \u201Cb\u201D\n", "line 1", "straight"},
        {"a: \"\\0\"\n", "line 1", "NUL"},
        {"[a]: b\n", "line 1", "a key must be a name"},
        {"a: {<<: b}\n", "line 1", "takes a mapping"},
        {"a: &a [*a]\n", "line 1", "32 deep"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        expect_refusal(examples[i][0], examples[i][1], examples[i][2]);
    }
}

static void expect_repeated_refusal(const char *piece, size_t count, const char *cause)
{
    struct buf yaml = {0};
    buf_add_text(&yaml, "a:\n");
    for (size_t i = 0; i < count; i++) {
        buf_add_text(&yaml, piece);
    }
    expect_refusal(buf_text(&yaml), cause, ";");
    buf_clear(&yaml);
}

TEST(a_file_past_a_limit_is_refused)
{
    expect_repeated_refusal(" [", 400000, "32 deep");
    expect_repeated_refusal("- ", 5000, "32 deep");
    expect_repeated_refusal("- &a b\n", 1001, "1000 anchors");
    expect_repeated_refusal("# padding\n", 110000, "over 1 MB");

    struct buf bomb = {0};
    buf_add_text(&bomb, "k0: &k0 abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz\n");
    for (int i = 0; i < 25; i++) {
        buf_printf(&bomb, "k%d: &k%d [*k%d, *k%d, *k%d]\n", i + 1, i + 1, i, i, i);
    }
    expect_refusal(buf_text(&bomb), "line ", "aliases expand");
    buf_clear(&bomb);
}

TEST(a_key_is_found_by_line)
{
    struct str yaml = STR("# mine\r\ndelay: 1s\r\nhosts:\r\n  a.test:\r\n\r\n    delay: 2s\r\n");
    assert_int_equal(crawl_file_line(yaml, NULL, "delay"), 2);
    assert_int_equal(crawl_file_line(yaml, "a.test", "delay"), 6);
    assert_int_equal(crawl_file_line(yaml, "a.test", "retries"), 4);
    assert_int_equal(crawl_file_line(yaml, "b.test", "delay"), 0);
    assert_int_equal(crawl_file_line(STR("["), NULL, "delay"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_stay_as_written_and_in_order),
        cmocka_unit_test(the_way_a_file_was_saved_changes_nothing),
        cmocka_unit_test(aliases_and_merge_keys_are_expanded),
        cmocka_unit_test(a_selector_is_never_lost_to_a_comment),
        cmocka_unit_test(a_fault_is_reported_with_its_line_and_cure),
        cmocka_unit_test(a_file_past_a_limit_is_refused),
        cmocka_unit_test(a_key_is_found_by_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
