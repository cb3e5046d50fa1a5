#include "cli/input/seed_file.h"
#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "tests/unit/support/unit.h"

#define A "https://a.test/1"
#define B "https://b.test/2"
#define LAMP "{\"url\":\"" A "\",\"meta\":{\"name\":\"Lamp\"}}\n"

struct example {
    const char *file;
    const char *expected;
};

/* Writes a job as it is, and a bad line as "NUMBER: PROBLEM". */
static void on_entry(void *ctx, const struct seed_entry *entry)
{
    assert_true(!entry->job.ptr != !entry->problem);
    if (entry->problem) {
        buf_printf(ctx, "%zu: %s\n", entry->line, entry->problem);
    } else {
        buf_printf(ctx, "%.*s\n", STR_ARG(entry->job));
    }
}

static char *read_file(struct str file)
{
    struct buf out = {0};
    struct error err;
    if (!seed_file_read(file, NULL, on_entry, &out, &err)) {
        assert_int_equal(out.len, 0);
        buf_printf(&out, "refused: %s", err.text);
    }
    return buf_take(&out);
}

static void expect(const char *file, const char *expected)
{
    char *actual = read_file(str_of(file));
    assert_string_equal(actual, expected);
    free(actual);
}

static void expect_parts(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *actual = read_file(str_of(examples[i].file));
        assert_contains(actual, examples[i].expected);
        free(actual);
    }
}

TEST(urls_come_out_canonical_and_jobs_untouched)
{
    expect("HTTP://A.test:80#top\nb.test/2\n{\"url\": \"x\", \"meta\": 1.50}\n",
           "http://a.test/\n" B "\n{\"url\": \"x\", \"meta\": 1.50}\n");
    expect("", "");
}

TEST(a_list_is_the_same_however_it_was_saved)
{
    static const char *const files[] = {
        "\xEF\xBB\xBF" A "\r\n" B "\r\n",
        A "\r" B,
        "```\n// mine\n" A "\n" B "\n```\n",
        "# mine, url\n\n \t" A " \xC2\xA0\n,,\n\xEF\xBB\xBF" B "  # second\n",
        "\"" A "\",\n'" B "'\n",
        "<" A ">\n\u201C" B "\u201D\n",
        A ";;\n" B ";;\n",
        "My links\n\n\"URL\"\n" A "\nURL\n" B "\n",
        "# caf\xE9\n" A "\n" B,
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        expect(files[i], A "\n" B "\n");
    }
}

TEST(commas_and_semicolons_within_a_url_stay)
{
    expect(A "?f=id,url\n" B "\n", A "?f=id,url\n" B "\n");
    expect(A ";s=1\n" B ";s=2\n", A ";s=1\n" B ";s=2\n");
    expect(A ",w/x\n" B ",w/x\n", A ",w/x\n" B ",w/x\n");
    expect("url\n" A ",2\n" B ",3\n", A ",2\n" B ",3\n");
    expect("\"" A ",2\"\n\"" B " x,\"\n", A ",2\n" B "%20x,\n");
}

TEST(a_table_is_the_same_however_it_was_saved)
{
    static const char *const files[] = {
        "url,name\n" A ",Lamp\n",
        "\xEF\xBB\xBF\"Name\";\"URL\"\r\n\"Lamp\";\"" A "\"\r\n;\r\n",
        "url\tname\t\n" A "\tLamp\t\n",
        "sep=;\nProducts, 2026;\n;\n url ; name \n# note\n " A " ; \"Lamp\" \n",
        ",url,name\n0," A ",Lamp\n,url,name\n\"# a, b\",,\n",
        "```csv\nname|url\nLamp|a.test/1\n```",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        expect(files[i], LAMP);
    }
}

TEST(the_only_column_that_holds_urls_is_taken)
{
    static const char *const files[] = {
        "Address,Name\n" A ",Lamp\n",
        "Name;Page URL\r\nLamp;a.test/1\r\nName;Page URL\r\n",
        "Prices, March\n\nLink,Name\n# note\n" A ",Lamp\n",
        "Preise;\nName;Adresse\n\"Lamp\";\"" A "\"\n",
        "Link\tName\n" A "\tLamp\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        expect(files[i], LAMP);
    }
    static const struct example examples[] = {
        {"#,Link\n1," A, "{\"url\":\"" A "\",\"meta\":{\"#\":\"1\"}}"},
        {"Link;Price, EUR\n" A ";1,5", "{\"url\":\"" A "\",\"meta\":{\"price, eur\":\"1,5\"}}"},
        {"Price,Weight,Link\n$19.99,1.5kg," A, "{\"url\":\"" A "\""},
        {"Link,Note\n" A "," B "\n" A ",x\n" A ",y", "{\"url\":\"" A "\""},
        {"Name,Link\nDesk,no link\nLamp," A, "2: not an http or https URL\n" LAMP},
    };
    expect_parts(examples, COUNT_OF(examples));
    expect("Address\n" A "\nAddress\n" B, A "\n" B "\n");
    expect("Mine\n\"Page URLs\",\n" A ",\n" B ",", A "\n" B "\n");
}

TEST(a_table_with_no_header_is_refused_whatever_its_cells_hold)
{
    struct buf late = {0};
    for (int i = 0; i < 200; i++) {
        buf_add_text(&late, A ",\n");
    }
    buf_add_text(&late, B ",Lamp\n");
    const char *const files[] = {
        A ",Lamp\n" B ",\n",   A ";\n" B ";Desk\n",         A ",Lamp,\n" B ",,5\n" A ",,\n",
        A "\tLamp\n" B "\t\n", A "|Lamp\n" B "|\n",         A ",Lamp\n" B ",N/A\n",
        A ",Lamp\n,Desk\n",    "Links\n" A ",Lamp\n" B ",", "Lamp,\nDesk," A "\n",
        buf_text(&late),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char *actual = read_file(str_of(files[i]));
        assert_contains(actual, "refused: the lines could be whole URLs");
        free(actual);
    }
    buf_clear(&late);
}

TEST(cells_keep_their_text)
{
    expect("#,url,a,b,c\n007," A ",\"x, \"\"y\"\"\r\nz\",\"Moon\" 5\" lamp\n",
           "{\"url\":\"" A "\",\"meta\":{\"#\":\"007\",\"a\":\"x, \\\"y\\\"\\nz\","
           "\"b\":\"\\\"Moon\\\" 5\\\" lamp\",\"c\":\"\"}}\n");
}

TEST(a_bad_line_is_reported_by_number_and_the_rest_is_read)
{
    static const struct example examples[] = {
        {"intranet\n" A, "1: not an http or https URL\n" A},
        {"not a url\n" A, "1: not an http or https URL\n" A},
        {A "\r\n\r\nftp://a.test/\r\n" B, "3: not an http or https URL\n" B},
        {A "\nbob@a.test", "2: not an http"},
        {A "\n17.5", "2: not an http"},
        {A "\n/path/a.html", "2: not an http"},
        {A "\nhttp://a.test:99999/", "its port is not a number"},
        {A "\n" A "," B, "2: more than one URL"},
        {A "\n" B " Lamp", "2: text follows the URL"},
        {A "\n" B "\xE9", "2: not UTF-8"},
        {"url,name\n" B ",\"a\nb\"\n,x\n" A ",Lamp", "4: the url cell is empty\n" LAMP},
        {"url,name\n" B ",a,b\n", "2: more cells than the header"},
        {"url,name\n" B ",\"open\n" A ",\"Lamp\"\n", "its cell\n" LAMP},
        {"name,url\n#17," A "\n", "2: could be a row or a comment"},
        {"url,name\n" A ",caf\xE9\n", "2: not UTF-8"},
    };
    expect_parts(examples, COUNT_OF(examples));
}

TEST(a_file_in_another_form_is_refused_with_the_cause)
{
    static const struct example examples[] = {
        {"\xFF\xFEh", "refused: the file is UTF-16"},
        {"[\"" A "\"]", "refused: the file is a JSON array"},
        {"[\n{\"url\": 1}\n]", "refused: the file is a JSON array"},
        {"{\n\"url\": 1\n}", "refused: line 1: a JSON job runs over several lines"},
        {"<?xml version=\"1.0\"?>", "refused: the file is XML"},
        {"Title\nlink,name,image\n" A ",Lamp," B, "refused: line 2: both \"link\" and \"image\""},
        {"Site;Image\nwww.a.test;" B, "refused: line 1: both \"Site\" and \"Image\""},
        {"Title\n,name\n" A ",Lamp\n", "refused: line 2: the table has no url column"},
        {A ",Lamp\n" B ",Desk\n", "refused: the lines could be whole URLs"},
        {A "\nurl,name\n" B ",Desk\n", "refused: line 1 could be a seed"},
        {"url,name,URL\n", "refused: line 1, column 3 (URL): an earlier column"},
    };
    expect_parts(examples, COUNT_OF(examples));
    char *actual = read_file(STR("h\0t\0t\0p\0"));
    assert_contains(actual, "NUL bytes");
    free(actual);
}

static const char *pick(uint64_t *seed, const char *const *choices, size_t count)
{
    return choices[seeded_below(seed, count)];
}

static void add_random_row(uint64_t *seed, char separator, const char *end, struct buf *file,
                           struct buf *expected)
{
    static const char *const pieces[] = {"a", ",", ";", "\t", "\"", "\n", " ", "#", "\u00E9", "\\"};
    struct buf value = {0};
    size_t number = seeded_below(seed, 1000);
    buf_add_text(&value, "<");
    buf_printf(file, "%s\"<", seeded_below(seed, 2) ? " " : "");
    for (size_t n = seeded_below(seed, 8); n > 0; n--) {
        const char *piece = pick(seed, pieces, COUNT_OF(pieces));
        buf_add_text(&value, piece);
        buf_add_text(file, *piece == '"' ? "\"\"" : *piece == '\n' ? end : piece);
    }
    buf_add_text(&value, ">");
    buf_printf(file, ">\"%c" A "%zu%s%s", separator, number, end, seeded_below(seed, 2) ? end : "");
    buf_printf(expected, "{\"url\":\"" A "%zu\",\"meta\":{\"note\":", number);
    json_text_string(expected, buf_str(&value));
    buf_add_text(expected, "}}\n");
    buf_clear(&value);
}

TEST(any_table_that_is_written_out_reads_back)
{
    static const char *const ends[] = {"\n", "\r\n", "\r"};
    uint64_t seed = 5;
    for (int i = 0; i < 500; i++) {
        struct buf file = {0};
        struct buf expected = {0};
        char separator = ",;\t|"[seeded_below(&seed, 4)];
        const char *end = pick(&seed, ends, COUNT_OF(ends));
        buf_printf(&file, "Note%cUrl%s", separator, end);
        for (size_t rows = seeded_below(&seed, 6); rows > 0; rows--) {
            add_random_row(&seed, separator, end, &file, &expected);
        }
        expect(buf_text(&file), buf_text(&expected));
        buf_clear(&file);
        buf_clear(&expected);
    }
}

static void on_numbered_entry(void *ctx, const struct seed_entry *entry)
{
    size_t *last_line = ctx;
    assert_int_equal(entry->line, ++*last_line);
}

TEST(no_line_of_a_list_is_dropped_in_silence)
{
    static const char *const pieces[] = {A, "x", ",", " ", "\"", "{", "#", ".", "\xFF", ":"};
    uint64_t seed = 6;
    struct buf file = {0};
    buf_add_text(&file, A "\n");
    for (int line = 1; line < 3000; line++) {
        buf_add_text(&file, pick(&seed, pieces, 2));
        for (size_t n = seeded_below(&seed, 6); n > 0; n--) {
            buf_add_text(&file, pick(&seed, pieces, COUNT_OF(pieces)));
        }
        buf_add_char(&file, '\n');
    }
    size_t last_line = 0;
    struct error err;
    assert_true(seed_file_read(buf_str(&file), NULL, on_numbered_entry, &last_line, &err));
    assert_int_equal(last_line, 3000);
    buf_clear(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_come_out_canonical_and_jobs_untouched),
        cmocka_unit_test(a_list_is_the_same_however_it_was_saved),
        cmocka_unit_test(commas_and_semicolons_within_a_url_stay),
        cmocka_unit_test(a_table_is_the_same_however_it_was_saved),
        cmocka_unit_test(the_only_column_that_holds_urls_is_taken),
        cmocka_unit_test(a_table_with_no_header_is_refused_whatever_its_cells_hold),
        cmocka_unit_test(cells_keep_their_text),
        cmocka_unit_test(a_bad_line_is_reported_by_number_and_the_rest_is_read),
        cmocka_unit_test(a_file_in_another_form_is_refused_with_the_cause),
        cmocka_unit_test(any_table_that_is_written_out_reads_back),
        cmocka_unit_test(no_line_of_a_list_is_dropped_in_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
