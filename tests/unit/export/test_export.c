#include <sys/stat.h>

#include "common/export/csv.h"
#include "common/export/export.h"
#include "common/export/markdown_folder.h"
#include "common/export/table.h"
#include "common/export/workbook.h"
#include "tests/unit/support/store_fixture.h"

#define A "https://a.test/"
#define USEFUL "status,title,outcome,error,location,fetched_at"

static int64_t write_out(struct fixture *f, const char *path, const char *columns)
{
    struct export_request request = {.path = path, .columns = columns};
    int64_t written;
    assert_true(export_format_of_path(path, &request.format, &f->err));
    return export_write(fixture_store(f), &request, &written, &f->err) ? written : -1;
}

static const char *exported(struct fixture *f, const char *path, const char *columns)
{
    assert_ok(write_out(f, path, columns) >= 0, f->err);
    return scratch_read(path, &f->text);
}

TEST(the_path_picks_the_format)
{
    static const struct {
        const char *path;
        const char *first_ending;
    } CASES[] = {
        {"-", ".jsonl"},   {"a.ndjson", ".jsonl"}, {"a.json", ".jsonl"},
        {"A.CSV", ".csv"}, {"a.csv/", "/"},
    };
    const struct export_format *format;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_true(export_format_of_path(CASES[i].path, &format, &err));
        assert_string_equal(format->endings[0], CASES[i].first_ending);
    }
    assert_false(export_format_of_path("a.ods", &format, &err));
    assert_contains(err.text, ".csv");
}

TEST(a_cell_is_readable_and_never_a_formula)
{
    static const char *const CASES[][2] = {
        {"\"=1+1\"", "'=1+1"},
        {"\"+1 555\"", "'+1 555"},
        {"\"@x\"", "'@x"},
        {"\" =x\"", "' =x"},
        {"\"\\u0000=x\"", "' =x"},
        {"\"\\tx\"", "\"'\tx\""},
        {"\"＝1\"", "'＝1"},
        {"\"-1+1\"", "'-1+1"},
        {"\"-\"", "'-"},
        {"\"-1e\"", "'-1e"},
        {"\"-12.50\"", "-12.50"},
        {"\"-1,299\"", "\"-1,299\""},
        {"-2e-5", "-2e-5"},
        {"\"a;=b\"", "\"a;=b\""},
        {"\"say \\\"hi\\\"\\nà\"", "\"say \"\"hi\"\"\nà\""},
        {"\"a\\u001b[m\\u009b\"", "a [m  "},
        {"[\"=a\",null,2]", "'=a |  | 2"},
        {"[[1], {}]", "\"[[1],{}]\""},
        {"null", "\"\""},
    };
    struct buf line = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct str value = str_of(CASES[i][0]);
        buf_truncate(&line, 0);
        csv_add_row(&line, &value, 1);
        assert_true(str_ends(buf_str(&line), "\r\n"));
        assert_str(str_head(buf_str(&line), line.len - 2), CASES[i][1]);
    }
    buf_clear(&line);
}

STORE_TEST(json_lines_hold_whole_records)
{
    fixture_put(f, A, "{'meta':{'price':19.90}}");
    struct buf expected = {0};
    record_write(&f->record, &expected);
    buf_add_char(&expected, '\n');
    assert_string_equal(exported(f, "new/folder/out.jsonl", NULL), expected.ptr);
    buf_clear(&expected);
}

STORE_TEST(an_empty_store_gives_a_header)
{
    assert_string_equal(exported(f, "out.csv", NULL), "url," USEFUL "\r\n");
    assert_string_equal(exported(f, "out.jsonl", NULL), "");
}

STORE_TEST(fields_and_meta_of_any_page_are_columns)
{
    fixture_put(f, A "1", "{'status':200,'fields':{'name':'Lamp'},'meta':{'caf\\u00e9':1}}");
    fixture_put(f, A "2", "{'fields':{'tags':['a','b'],'name':null},'meta':{'café':2,'=x':3}}");
    fixture_put(f, A "3", "{'id':'n3','meta':'see:x','text':'Hi'}");
    assert_string_equal(exported(f, "out.csv", NULL),
                        "url,name,tags,id,meta.café,meta.=x,meta," USEFUL ",text\r\n" A
                        "1,Lamp,,,1,,\"{\"\"caf\\u00e9\"\":1}\",200,,,,," EARLY ",\r\n" A
                        "2,,a | b,,2,3,\"{\"\"café\"\":2,\"\"=x\"\":3}\",,,,,," EARLY ",\r\n" A
                        "3,,,n3,,,see:x,,,,,," EARLY ",Hi\r\n");
}

STORE_TEST(names_that_clash_are_qualified)
{
    fixture_put(f, A,
                "{'title':'page','fields':{'title':'field','name':'shop','meta.x':1},"
                "'items':[{'url':'item-url','name':'lamp'}]}");
    assert_contains(exported(f, "out.csv", NULL),
                    "url,title,fields.name,fields.meta.x,items.url,name,status,record.title,");
    assert_string_equal(exported(f, "out.csv", "record.title, title,fields.name,name,url"),
                        "record.title,title,fields.name,name,url\r\npage,field,shop,lamp," A
                        "\r\n");
}

STORE_TEST(each_item_is_a_row)
{
    fixture_put(f, A "1", "{'fields':{'shop':'s'},'items':[{'n':'a','p':-1},{'n':'b'}]}");
    fixture_put(f, A "2", "{'items':[]}");
    assert_int_equal(write_out(f, "out.csv", NULL), 3);
    assert_string_equal(exported(f, "out.csv", "url,shop,n,p"),
                        "url,shop,n,p\r\n" A "1,s,a,-1\r\n" A "1,s,b,\r\n" A "2,,,\r\n");
    assert_string_equal(exported(f, "out.jsonl", "shop,p"), "{\"shop\":\"s\",\"p\":-1}\n"
                                                            "{\"shop\":\"s\",\"p\":null}\n"
                                                            "{\"shop\":null,\"p\":null}\n");
    assert_int_equal(write_out(f, "out.csv", "url,shop"), 2);
    assert_int_equal(write_out(f, "out.jsonl", NULL), 2);
}

STORE_TEST(a_filter_changes_the_rows_and_not_the_columns)
{
    fixture_put(f, A "1", "{'status':200,'fields':{'price':'2'}}");
    fixture_put(f, A "2", "{'status':404}");
    struct export_request request = {NULL, "out.csv", "url,price", {.status = "4xx"}};
    assert_true(export_format_of_name("csv", &request.format, &f->err));
    int64_t written;
    assert_ok(export_write(f->store, &request, &written, &f->err), f->err);
    assert_string_equal(scratch_read("out.csv", &f->text), "url,price\r\n" A "2,\r\n");
}

STORE_TEST(an_unknown_column_names_the_nearest)
{
    static const char *const CASES[][2] = {
        {"url,prise", "did you mean \"price\""},
        {"statsu", "did you mean \"status\""},
        {"meta.skuu", "did you mean \"meta.sku\""},
        {"sku", "did you mean \"meta.sku\""},
        {"url,", "unknown column \"\""},
        {"price,fields.price", "named twice"},
    };
    fixture_put(f, A, "{'fields':{'price':'2'},'meta':{'sku':1}}");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_int_equal(write_out(f, "out.csv", CASES[i][0]), -1);
        assert_contains(f->err.text, CASES[i][1]);
    }
    assert_int_equal(scratch_count("out.csv"), 0);
}

STORE_TEST(too_many_names_share_one_column)
{
    for (int i = 0; i <= TABLE_MAX_NAMES; i++) {
        buf_printf(&f->text, "%s'k%d':%d", i ? "," : "{'meta':{", i, i);
    }
    buf_add_text(&f->text, "}}");
    fixture_put(f, A, buf_text(&f->text));
    assert_contains(exported(f, "out.csv", NULL), "url,meta," USEFUL "\r\n");
    assert_string_equal(exported(f, "out.csv", "meta.k1000"), "meta.k1000\r\n1000\r\n");
}

STORE_TEST(a_failed_write_is_reported_and_leaves_the_old_file)
{
    fixture_put(f, A, "{}");
    scratch_write("out.jsonl", STR("old"));
    scratch_limit_files(10);
    int64_t written = write_out(f, "out.jsonl", NULL);
    scratch_limit_files(0);
    assert_int_equal(written, -1);
    assert_contains(f->err.text, "out.jsonl: File too large");
    assert_string_equal(scratch_read("out.jsonl", &f->text), "old");
    assert_int_equal(scratch_count(".*.tmp"), 0);

    assert_int_equal(write_out(f, "out.jsonl/inside.csv", NULL), -1);
    assert_contains(f->err.text, "Not a directory");
}

STORE_TEST(a_replaced_file_keeps_its_permissions)
{
    struct stat info;
    scratch_write("out.csv", STR("old"));
    chmod("out.csv", 0600);
    assert_contains(exported(f, "out.csv", NULL), "url,");
    assert_int_equal(stat("out.csv", &info), 0);
    assert_int_equal(info.st_mode & ACCESSPERMS, 0600);
}

STORE_TEST(good_pages_become_markdown_files)
{
    fixture_put(f, A, "{'status':200,'title':'a: \\\\b\\n---','markdown':'# Home'}");
    fixture_put(f, "http://a.test:81/docs/intro.html", "{'status':200,'markdown':'Intro\\n'}");
    fixture_put(f, A "gone", "{'status':404,'markdown':'Gone'}");
    fixture_put(f, A "logo.png", "{'status':200}");
    assert_int_equal(write_out(f, "out/md/", NULL), 2);
    assert_string_equal(scratch_read("out/md/a.test/index.md", &f->text),
                        "---\nurl: \"" A "\"\ntitle: \"a: \\\\b\\n---\"\n---\n\n# Home\n");
    assert_contains(scratch_read("out/md/a.test+81/docs/intro.html.md", &f->text), "\nIntro\n");
    assert_int_equal(write_out(f, "out/md/", "url"), -1);
}

STORE_TEST(a_link_in_the_folder_is_never_followed)
{
    fixture_put(f, A, "{'status':200,'markdown':'Home'}");
    scratch_write("precious", STR("mine"));
    assert_false(mkdir("out", 0700) || mkdir("out/a.test", 0700) || mkdir("elsewhere", 0700) ||
                 symlink("../../precious", "out/a.test/index.md") ||
                 symlink("../../elsewhere", "out/a.test/docs"));
    assert_int_equal(write_out(f, "out/", NULL), 1);
    assert_string_equal(scratch_read("precious", &f->text), "mine");

    fixture_put(f, A "docs/page", "{'status':200,'markdown':'Page'}");
    assert_int_equal(write_out(f, "out/", NULL), -1);
    assert_contains(f->err.text, "a link is in the way");
    assert_int_equal(scratch_count("elsewhere/*"), 0);
}

static void add_awkward_url(struct buf *text, uint64_t *seed)
{
    static const char *const ORIGINS[] = {A, "http://a.test/", "https://a.test:80/", "https://../"};
    static const char *const PIECES[] = {"/", "/",   "a",     "A", "_",
                                         ".", ".md", "index", "?", "..%2f"};
    buf_add_text(text, ORIGINS[seeded_below(seed, COUNT_OF(ORIGINS))]);
    size_t repeats = seeded_below(seed, 20) ? 1 : 300;
    for (size_t n = seeded_below(seed, 5); n > 0; n--) {
        const char *piece = PIECES[seeded_below(seed, COUNT_OF(PIECES))];
        for (size_t i = 0; i < repeats; i++) {
            buf_add_text(text, piece);
        }
    }
}

/* A zip file has the names of its parts in plain text. */
TEST(rows_past_a_sheets_limit_go_to_the_next_sheet)
{
    struct fixture *f = *state;
    fixture_put(f, A, "{'items':[{'n':1},{'n':2},{'n':3},{'n':4},{'n':5},{'n':6}]}");
    int64_t written = 0;
    assert_ok(workbook_write_sheets(fixture_store(f), &(struct export_request){.path = "a.xlsx"}, 2,
                                    &written, &f->err),
              f->err);
    scratch_read("a.xlsx", &f->text);
    assert_int_equal(written, 6);
    assert_non_null(memmem(f->text.ptr, f->text.len, "sheet3.xml", strlen("sheet3.xml")));
    assert_null(memmem(f->text.ptr, f->text.len, "sheet4.xml", strlen("sheet4.xml")));
}

struct placed {
    char *path, *url;
};

static int compare_paths(const void *a, const void *b)
{
    return strcasecmp(((const struct placed *)a)->path, ((const struct placed *)b)->path);
}

TEST(no_two_urls_share_a_file_and_none_leaves_the_folder)
{
    enum {
        COUNT = 10000
    };
    struct placed *all = mem_new(COUNT * sizeof *all);
    struct buf text = {0};
    struct url url = {0};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        add_awkward_url(&text, &seed);
        assert_true(url_parse(&url, buf_str(&text), NULL));
        buf_truncate(&text, 0);
        markdown_folder_path(&text, &url, 0);
        assert_true(text.len < 2000 && text.ptr[0] != '.' && text.ptr[0] != '/');
        assert_false(strstr(text.ptr, "/.") || strstr(text.ptr, "//") || strstr(text.ptr, ".md/"));
        all[i] = (struct placed){buf_take(&text), str_dup(url_href(&url))};
    }
    qsort(all, COUNT, sizeof *all, compare_paths);
    for (size_t i = 0; i < COUNT; i++) {
        if (i + 1 < COUNT && compare_paths(&all[i], &all[i + 1]) == 0) {
            assert_string_equal(all[i].url, all[i + 1].url);
        }
        free(all[i].path);
        free(all[i].url);
    }
    url_clear(&url);
    free(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_path_picks_the_format),
        cmocka_unit_test(a_cell_is_readable_and_never_a_formula),
        ON_SQLITE(json_lines_hold_whole_records),
        ON_SQLITE(an_empty_store_gives_a_header),
        ON_SQLITE(fields_and_meta_of_any_page_are_columns),
        ON_SQLITE(names_that_clash_are_qualified),
        ON_SQLITE(each_item_is_a_row),
        ON_SQLITE(a_filter_changes_the_rows_and_not_the_columns),
        ON_SQLITE(an_unknown_column_names_the_nearest),
        ON_SQLITE(too_many_names_share_one_column),
        ON_SQLITE(a_failed_write_is_reported_and_leaves_the_old_file),
        ON_SQLITE(a_replaced_file_keeps_its_permissions),
        ON_SQLITE(rows_past_a_sheets_limit_go_to_the_next_sheet),
        ON_SQLITE(good_pages_become_markdown_files),
        ON_SQLITE(a_link_in_the_folder_is_never_followed),
        cmocka_unit_test(no_two_urls_share_a_file_and_none_leaves_the_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
