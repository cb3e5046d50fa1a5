#include "parser/pdf/pdf.h"

#include "common/core/base/text.h"
#include "tests/unit/support/unit.h"

#define PAGE "<page height=\"2376\"><fontspec id=\"0\" size=\"30\" family=\"Times\"/>"
#define RUN(top, left, width, text)                                                                \
    "<text top=\"" #top "\" left=\"" #left "\" width=\"" #width                                    \
    "\" height=\"28\" font=\"0\">" text "</text>\n"

static void assert_text(const char *xml, const char *expected)
{
    struct pdf pdf = {0};
    assert_int_equal(pdf_read_xml(&pdf, str_of(xml), STR("")), *expected != '\0');
    assert_string_equal(buf_text(&pdf.text), expected);
    pdf_clear(&pdf);
}

TEST(a_pdf_is_known_by_its_first_bytes)
{
    assert_true(pdf_is(STR("%PDF-1.7"), STR("text/html")));
    assert_true(pdf_is(STR("\xEF\xBB\xBF\r\n%PDF-1.7"), STR_NONE));
    assert_true(pdf_is(STR("Warning: x\n%PDF-1.7"), STR("application/pdf")));
    assert_false(pdf_is(STR("Files begin with %PDF-1.7"), STR("text/plain")));
    assert_false(pdf_is(STR("Not found"), STR("application/pdf")));
    assert_false(pdf_is(STR_NONE, STR_NONE));
}

TEST(ligatures_are_spelled_out_and_accents_join_their_letters)
{
    assert_text(PAGE RUN(900, 270, 192, "The oﬃce of M¨") RUN(900, 446, 93, "oller"),
                "The office of Möller");
}

TEST(a_line_that_runs_leftwards_is_put_in_reading_order)
{
    assert_text(PAGE RUN(900, 270, 500, ".(םלוע) 123 םולש"), "שלום 123 (עולם).");
}

TEST(japanese_lines_are_joined_with_no_space)
{
    assert_text(PAGE RUN(900, 270, 360, "港の灯台には夕方になると")
                    RUN(936, 270, 210, "火がともります。"),
                "港の灯台には夕方になると火がともります。");
}

TEST(the_pieces_of_a_line_that_runs_up_the_page_are_joined)
{
    assert_text(PAGE RUN(900, 270, 0, "Ro") RUN(864, 270, 0, "pe") RUN(815, 270, 0, "ends"),
                "Rope ends");
}

TEST(glyphs_that_stand_for_no_characters_are_no_text)
{
    assert_text(PAGE RUN(900, 270, 192, "\x01\x02\x03\x04!\x05\xFF\x07#"), "");
}

TEST(xml_that_is_cut_or_has_a_wrong_byte_anywhere_yields_valid_text)
{
    char xml[] = PAGE RUN(90, 27, 600, "<b><a href=\"x\">One &amp; hy</b></a>phen-")
        RUN(126, 27, 99999999999, "ated . . . . . . 5") RUN(126, 900, 40, "• é")
            PAGE RUN(90, -27, 0, "1. םולש");
    for (size_t at = 0; at < strlen(xml); at++) {
        char right = xml[at];
        for (const char *wrong = "<>\"0\t\xFF"; *wrong; wrong++) {
            struct pdf pdf = {0};
            xml[at] = *wrong;
            pdf_read_xml(&pdf, *wrong == '>' ? (struct str){xml, at} : str_of(xml), STR(""));
            assert_true(text_is_utf8(buf_str(&pdf.markdown)) && text_is_utf8(buf_str(&pdf.title)));
            pdf_clear(&pdf);
        }
        xml[at] = right;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pdf_is_known_by_its_first_bytes),
        cmocka_unit_test(ligatures_are_spelled_out_and_accents_join_their_letters),
        cmocka_unit_test(a_line_that_runs_leftwards_is_put_in_reading_order),
        cmocka_unit_test(japanese_lines_are_joined_with_no_space),
        cmocka_unit_test(the_pieces_of_a_line_that_runs_up_the_page_are_joined),
        cmocka_unit_test(glyphs_that_stand_for_no_characters_are_no_text),
        cmocka_unit_test(xml_that_is_cut_or_has_a_wrong_byte_anywhere_yields_valid_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
