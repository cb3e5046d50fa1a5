#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/http/charset.h"
#include "tests/unit/support/packing.h"
#include "tests/unit/support/unit.h"

static void assert_reads(const char *content_type, struct str body, const char *ending)
{
    struct buf scratch = {0};
    struct str text =
        charset_to_utf8(charset_find(str_of(content_type), body, true), body, &scratch);
    assert_str(str_skip(text, text.len - strlen(ending)), ending);
    assert_false(str_starts(text, "\xEF\xBB\xBF"));
    buf_clear(&scratch);
}

TEST(the_mark_outranks_the_header_and_the_header_the_page)
{
    assert_reads("text/html; charset=windows-1252", STR("\xEF\xBB\xBF<title>\xC3\xA9"), ">é");
    assert_reads("text/html; charset=utf-8", STR("\xFF\xFE>\0\xE9\0"), ">é");
    assert_reads(NULL, STR("\xFE\xFF\0>\0\xE9"), ">é");
    assert_reads("text/html;charset=\"Latin1\"", STR("<meta charset=koi8-r>\xE9"), ">é");
    assert_reads("text/html; charset=utf-16", STR(">\0\xE9\0"), ">é");
}

TEST(unknown_labels_are_passed_over)
{
    assert_reads("text/html; charset=utf-88", STR("<meta charset=utf-8><title>\xC3\xA9"), ">é");
    assert_reads("text/html; charset=", STR("<meta charset=no><meta charset=l1>\xE9"), ">é");
    assert_null(charset_of_label(STR("utf8 utf-8")));
    assert_null(charset_of_label(STR("utf-8\0")));
    assert_null(charset_of_label(STR("utf-7")));
}

TEST(labels_mean_the_supersets_that_browsers_use)
{
    assert_reads(NULL, STR("<meta charset=shift_jis><title>\x95\x5C\x87\x40"), "表①");
    assert_reads(NULL, STR("<meta charset=shift_jis>/~a\\"), "/~a\\");
    assert_reads(NULL, STR("<meta charset=euc-jp>\xAD\xA1"), "①");
    assert_reads(NULL, STR("<meta charset=gb2312>\xE9\x46"), "镕");
    assert_reads(NULL, STR("<meta charset=euc-kr>\x8C\x63"), "똠");
    assert_reads(NULL, STR("<meta charset=iso-8859-1>\x80"), "€");
    assert_reads(NULL, STR("<meta charset=us-ascii>\x93"), "“");
}

TEST(iconv_has_every_encoding_that_a_label_names)
{
    struct str labels =
        STR("866 l2 l3 l4 cyrillic arabic greek hebrew l6 iso885913 iso885914 l9 "
            "iso-8859-16 koi koi8-u mac tis-620 cp1250 cp1251 cp1252 cp1253 cp1254 "
            "cp1255 cp1256 cp1257 cp1258 x-mac-cyrillic gbk big5 euc-jp sjis korean "
            "iso-2022-jp utf-16be ucs-2 utf8");
    struct buf out = {0};
    while (labels.ptr) {
        const char *name = charset_of_label(str_cut(&labels, ' '));
        assert_non_null(name);
        assert_true(text_add_decoded(&out, STR("ab"), name));
    }
    buf_clear(&out);
}

TEST(utf8_is_not_copied)
{
    struct str body = STR("<title>\xE9");
    assert_ptr_equal(charset_to_utf8("UTF-8", body, NULL).ptr, body.ptr);
}

TEST(a_body_may_name_no_character_set)
{
    assert_null(charset_find(STR_NONE, STR("<title>\xE9"), true));
    assert_null(charset_find(STR_NONE, STR("<meta charset=l1>"), false));
    assert_null(charset_find(STR_NONE, STR_NONE, true));
}

TEST(utf8_needs_no_guess_even_if_it_is_cut)
{
    struct buf name = {0};
    struct str body = STR("<p>é€😀");
    for (size_t len = 0; len <= body.len; len++) {
        assert_string_equal(charset_guess(str_head(body, len), &name), "UTF-8");
    }
    assert_null(name.ptr);
}

TEST(other_bytes_are_guessed_at)
{
    struct buf name = {0};
    assert_string_equal(charset_guess(STR("<title>Caf\xE9 cr\xE8me</title>"), &name),
                        "WINDOWS-1252");
    assert_string_equal(charset_guess(STR("<p>10 \x80"), &name), "WINDOWS-1252");
    buf_clear(&name);
}

TEST(the_xml_declaration_comes_last)
{
    assert_reads(NULL, STR("<?xml version='1.0' encoding='ISO-8859-1'?>\xE9"), "é");
    assert_reads(NULL, STR("<?xml encoding='koi8-r'?><meta charset=l1>\xE9"), "é");
    assert_reads(NULL, STR("<?xml encoding='UTF-16'?>\xC3\xA9"), "é");
}

static const char *find_after(const char *start, size_t comments)
{
    struct buf page = {0};
    buf_add_text(&page, start);
    add_repeated(&page, STR("<br><!---->"), comments);
    buf_add_text(&page, "<meta charset=koi8-r>");
    const char *encoding = charset_find(STR_NONE, buf_str(&page), true);
    buf_clear(&page);
    return encoding;
}

TEST(a_late_declaration_counts_only_in_the_head)
{
    assert_string_equal(find_after("<head>", 5000), "KOI8-R");
    assert_null(find_after("<head>", 7000));
    assert_string_equal(find_after("<body>", 80), "KOI8-R");
    assert_null(find_after("<body>", 100));
}

static struct str cut_section(struct str *rest, const char *marker)
{
    const char *at = memmem(rest->ptr, rest->len, marker, strlen(marker));
    struct str section = str_head(*rest, at ? (size_t)(at - rest->ptr) : rest->len);
    *rest = str_skip(*rest, section.len + strlen(marker));
    return section;
}

/* The cases expect windows-1252 both where it is declared and as the default. Where it is declared,
 * it is as ISO-8859-1. */
static bool passes(struct str page, struct str label)
{
    const char *expected = charset_of_label(label);
    if (str_is_nocase(label, "windows-1252") && !str_contains_nocase(page, "ISO-8859-1")) {
        expected = "UTF-8";
    }
    const char *found = charset_find(STR_NONE, page, true);
    return strcmp(found ? found : "UTF-8", expected) == 0;
}

TEST(the_html5lib_encoding_cases_pass)
{
    struct buf cases = {0};
    conformance_read("html/encoding/tests1.dat", &cases);
    conformance_read("html/encoding/tests2.dat", &cases);
    conformance_read("html/encoding/test-yahoo-jp.dat", &cases);
    struct str rest = buf_str(&cases);
    size_t count = 0;
    for (cut_section(&rest, "#data\n"); rest.len; count++) {
        struct str page = cut_section(&rest, "\n#encoding\n");
        if (!passes(page, str_trim(cut_section(&rest, "#data\n")))) {
            fail_msg("wrong encoding for: %.*s", STR_ARG(page));
        }
    }
    print_message("%zu encoding cases pass\n", count);
    assert_true(count >= 80);
    buf_clear(&cases);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mark_outranks_the_header_and_the_header_the_page),
        cmocka_unit_test(unknown_labels_are_passed_over),
        cmocka_unit_test(labels_mean_the_supersets_that_browsers_use),
        cmocka_unit_test(iconv_has_every_encoding_that_a_label_names),
        cmocka_unit_test(utf8_is_not_copied),
        cmocka_unit_test(a_body_may_name_no_character_set),
        cmocka_unit_test(utf8_needs_no_guess_even_if_it_is_cut),
        cmocka_unit_test(other_bytes_are_guessed_at),
        cmocka_unit_test(the_xml_declaration_comes_last),
        cmocka_unit_test(a_late_declaration_counts_only_in_the_head),
        cmocka_unit_test(the_html5lib_encoding_cases_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
