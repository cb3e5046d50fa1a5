/* The html5lib tokenizer cases. Few of them hold a link, so each is checked at the level of tags:
 * every start and end tag, every attribute, and the text of cases that hold nothing else. */
#include <jansson.h>
#include <unistr.h>

#include "common/core/base/mem.h"
#include "common/core/http/html_tag.h"
#include "parser/html/entity.h"
#include "tests/unit/support/scan_compare.h"
#include "tests/unit/support/unit.h"

struct score {
    size_t from_data;
    size_t with_tags;
    size_t only_text;
    size_t from_raw_text;
    size_t failed;
};

static struct str text_of(const json_t *string)
{
    return (struct str){json_string_value(string), json_string_length(string)};
}

static json_t *string_of(struct str text)
{
    return json_stringn(text.ptr, text.len);
}

/* A name as the tokenizer reports it, for free(). */
static char *normal_name(struct str name)
{
    struct buf out = {0};
    for (size_t i = 0; i < name.len; i++) {
        char c = ascii_lower(name.ptr[i]);
        buf_add(&out, c ? (struct str){&c, 1} : STR("\xEF\xBF\xBD"));
    }
    return buf_take(&out);
}

static void add_attribute(json_t *attributes, struct html_tag_attribute attribute)
{
    struct buf scratch = {0};
    char *name = normal_name(attribute.name);
    if (!json_object_get(attributes, name)) {
        struct str value = entity_decode(attribute.value, ENTITY_IN_ATTRIBUTE, &scratch);
        json_object_set_new(attributes, name, string_of(value));
    }
    free(name);
    buf_clear(&scratch);
}

static json_t *token_of(struct html_tag *tag)
{
    char *name = normal_name(tag->name);
    json_t *token = json_pack("[ss]", tag->is_end ? "EndTag" : "StartTag", name);
    free(name);
    if (tag->is_end) {
        return token;
    }
    json_t *attributes = json_object();
    for (size_t i = 0; i < tag->count; i++) {
        add_attribute(attributes, tag->attributes[i]);
    }
    for (struct html_tag_attribute attribute; html_tag_cut_attribute(&tag->more, &attribute);) {
        add_attribute(attributes, attribute);
    }
    json_array_append_new(token, attributes);
    if (tag->self_closing) {
        json_array_append_new(token, json_true());
    }
    return token;
}

static bool is_kind(const json_t *token, const char *ending)
{
    return str_ends(text_of(json_array_get(token, 0)), ending);
}

static bool tags_match(struct str input, const json_t *output)
{
    struct html_tag tag;
    bool same = true;
    for (size_t i = 0; same && i < json_array_size(output); i++) {
        const json_t *expected = json_array_get(output, i);
        if (is_kind(expected, "Tag")) {
            json_t *found = html_tag_next(&input, false, &tag) ? token_of(&tag) : NULL;
            same = json_equal(found, expected);
            json_decref(found);
        }
    }
    return same && !html_tag_next(&input, false, &tag);
}

static bool text_matches(struct str input, const json_t *output)
{
    struct buf scratch = {0};
    struct str expected = text_of(json_array_get(json_array_get(output, 0), 1));
    bool same = str_equal(entity_decode(input, ENTITY_IN_TEXT, &scratch), expected);
    buf_clear(&scratch);
    return same;
}

/* The case's input, with the second round of escapes undone if it has one. */
static void read_input(const json_t *test, struct buf *out)
{
    struct str rest = text_of(json_object_get(test, "input"));
    bool escaped = json_is_true(json_object_get(test, "doubleEscaped"));
    while (rest.len) {
        if (escaped && str_starts(rest, "\\u")) {
            char digits[5] = "";
            memcpy(digits, rest.ptr + 2, 4);
            int len = u8_uctomb((uint8_t *)buf_reserve(out, 4), strtoul(digits, NULL, 16), 4);
            buf_commit(out, len > 0 ? (size_t)len : 0); /* UTF-8 has no lone surrogates */
            rest = str_skip(rest, 6);
        } else {
            buf_add_char(out, rest.ptr[0]);
            rest = str_skip(rest, 1);
        }
    }
}

static bool passes_from_data(const json_t *test, struct str input, struct score *score)
{
    const json_t *output = json_object_get(test, "output");
    struct html_tag tag;
    struct str rest = input;
    /* The decoder is for titles and values, where NUL is replaced; in other text it is not. */
    bool only_text = str_find(input, '<') == input.len && str_find(input, '\0') == input.len &&
                     !json_object_get(test, "doubleEscaped");
    score->from_data++;
    score->with_tags += html_tag_next(&rest, false, &tag);
    score->only_text += only_text;
    return only_text ? text_matches(input, output) : tags_match(input, output);
}

static bool passes(const json_t *test, struct str input, struct str start, struct score *score)
{
    struct str element = text_of(json_object_get(test, "lastStartTag"));
    if (str_is(start, "Data state")) {
        return passes_from_data(test, input, score);
    }
    if (str_is(start, "Script data state") && (!element.ptr || str_is(element, "script"))) {
        if (!element.ptr && str_contains_nocase(input, "</script")) {
            /* The case has no end tag to look for, which cannot happen in a page. */
            return true;
        }
        html_tag_cut_script(&input);
    } else if (element.ptr && str_starts(start, "R")) {
        html_tag_cut_text(&input, element);
    } else {
        return true;
    }
    score->from_raw_text++;
    return tags_match(input, json_object_get(test, "output"));
}

/* With a link after it, a case also shows whether the sieve knows where its markup ends. */
static bool tag_skipper_agrees(struct buf *input)
{
    buf_add_text(input, "<a href=1>");
    return str_find(buf_str(input), '<') + 10 == input->len ||
           fast_paths_agree(buf_str(input), false);
}

static void run_case(const json_t *test, struct score *score)
{
    struct buf input = {0};
    read_input(test, &input);
    const json_t *starts = json_object_get(test, "initialStates");
    bool passed = starts || passes(test, buf_str(&input), STR("Data state"), score);
    for (size_t i = 0; i < json_array_size(starts); i++) {
        passed &= passes(test, buf_str(&input), text_of(json_array_get(starts, i)), score);
    }
    if (!passed || !tag_skipper_agrees(&input)) {
        print_message("failed: %s\n", json_string_value(json_object_get(test, "description")));
        score->failed++;
    }
    buf_clear(&input);
}

static void run_file(const char *name, struct score *score)
{
    char path[100];
    struct buf text = {0};
    json_error_t error;
    snprintf(path, sizeof path, "html/tokenizer/%s.test", name);
    conformance_read(path, &text);
    json_t *file = json_loadb(text.ptr, text.len, JSON_ALLOW_NUL, &error);
    if (!file) {
        fail_msg("%s: %s", path, error.text);
    }
    const json_t *tests = json_object_get(file, "tests");
    for (size_t i = 0; i < json_array_size(tests); i++) {
        run_case(json_array_get(tests, i), score);
    }
    json_decref(file);
    buf_clear(&text);
}

TEST(the_html5lib_tokenizer_cases_pass)
{
    /* xmlViolation describes a mode for XML tools, not the standard's tokenizer. */
    static const char *const files[] = {
        "contentModelFlags",
        "domjs",
        "entities",
        "escapeFlag",
        "namedEntities",
        "numericEntities",
        "pendingSpecChanges",
        "test1",
        "test2",
        "test3",
        "test4",
        "unicodeChars",
        "unicodeCharsProblematic",
    };
    struct score score = {0};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        run_file(files[i], &score);
    }
    print_message("%zu cases from the data state (%zu with tags, %zu of text alone), "
                  "%zu from raw text or script; %zu failed\n",
                  score.from_data, score.with_tags, score.only_text, score.from_raw_text,
                  score.failed);
    assert_int_equal(score.failed, 0);
    assert_true(score.from_data > 6000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_html5lib_tokenizer_cases_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
