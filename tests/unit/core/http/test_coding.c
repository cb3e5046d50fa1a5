#include "common/core/base/mem.h"
#include "common/core/http/coding.h"
#include "tests/unit/support/packing.h"
#include "tests/unit/support/unit.h"

#define PAGE "<a href=\"/n\">n</a>"
#define ROOMY 1000000

static const struct {
    const char *label;
    packer *pack;
} codings[] = {
    {"gzip", pack_gzip},           {"X-GZip", pack_gzip}, {"deflate", pack_zlib},
    {"deflate", pack_raw_deflate}, {"br", pack_brotli},   {"zstd", pack_zstd},
};

/* One decoder serves every test, as it serves every page. */
static struct coding *coding;
static struct buf body;
static struct buf text;
static struct str decoded;
static struct error err;

static void set_body(struct str bytes, packer *pack)
{
    buf_truncate(&body, 0);
    buf_add(&body, bytes);
    if (pack) {
        pack(&body);
    }
}

static struct str long_text(uint64_t seed, size_t lines)
{
    buf_truncate(&text, 0);
    while (lines--) {
        buf_printf(&text, "<p>line %zu</p>\n", seeded_below(&seed, 1000000));
    }
    return buf_str(&text);
}

static enum coding_result decode(const char *label, size_t max_bytes)
{
    return coding_decode(coding, str_of(label), buf_str(&body), max_bytes, &decoded, &err);
}

static void assert_decodes_to(const char *label, struct str expected)
{
    assert_int_equal(decode(label, ROOMY), CODING_OK);
    assert_int_equal(decoded.len, expected.len);
    assert_true(str_equal(decoded, expected));
}

TEST(every_coding_is_undone_at_any_size)
{
    for (size_t i = 0; i < COUNT_OF(codings); i++) {
        for (size_t lines = 0; lines < 20000; lines = lines * 10 + 1) {
            set_body(long_text(lines, lines), codings[i].pack);
            assert_decodes_to(codings[i].label, buf_str(&text));
        }
    }
}

TEST(nonsense_labels_leave_the_body_uncopied)
{
    const char *labels[] = {NULL, "", "none", "UTF-8", "identity", ",, ;", "text/html, binary"};
    set_body(STR(PAGE), NULL);
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        assert_decodes_to(labels[i], STR(PAGE));
        assert_ptr_equal(decoded.ptr, body.ptr);
    }
    set_body(STR(PAGE), pack_gzip);
    assert_decodes_to("utf-8, GZIP;q=1 ,identity", STR(PAGE));
    assert_decodes_to(NULL, buf_str(&body));
}

TEST(a_plain_body_is_kept_whatever_its_label)
{
    struct str bodies[] = {STR(PAGE),
                           STR(""),
                           STR("\n" PAGE),
                           STR("{\"a\": [1, 2]}"),
                           STR("caf\xC3\xA9"),
                           STR("x^2 + y"),
                           STR("\x89PNG\r\n\x1A\n\0\0")};
    for (size_t i = 0; i < COUNT_OF(codings); i++) {
        for (size_t j = 0; j < COUNT_OF(bodies); j++) {
            set_body(bodies[j], NULL);
            assert_decodes_to(codings[i].label, bodies[j]);
        }
        for (int first = ' '; first <= '~'; first++) {
            set_body(long_text(1, 30), NULL);
            body.ptr[0] = (char)first;
            assert_decodes_to(codings[i].label, buf_str(&body));
        }
    }
}

TEST(magic_bytes_outrank_the_label)
{
    set_body(STR(PAGE), pack_gzip);
    assert_decodes_to("deflate", STR(PAGE));
    assert_decodes_to("br", STR(PAGE));
    assert_decodes_to("gzip, gzip", STR(PAGE));
    set_body(STR(PAGE), pack_zlib);
    assert_decodes_to("gzip", STR(PAGE));
    set_body(STR(PAGE), pack_zstd);
    assert_decodes_to("gzip", STR(PAGE));
}

TEST(bytes_after_the_stream_are_ignored)
{
    struct str tails[] = {STR("<!-- cached -->"), STR("\0\0\0\0"), STR("\n"), STR("\x1F\x8B")};
    for (size_t i = 0; i < COUNT_OF(codings); i++) {
        for (size_t j = 0; j < COUNT_OF(tails); j++) {
            set_body(STR(PAGE), codings[i].pack);
            buf_add(&body, tails[j]);
            assert_decodes_to(codings[i].label, STR(PAGE));
        }
    }
}

TEST(a_missing_or_wrong_gzip_trailer_loses_nothing)
{
    for (size_t missing = 1; missing <= 8; missing++) {
        set_body(STR(PAGE), pack_gzip);
        body.ptr[body.len - missing] ^= 1;
        assert_decodes_to("gzip", STR(PAGE));
        buf_truncate(&body, body.len - missing);
        assert_decodes_to("gzip", STR(PAGE));
    }
}

TEST(a_stream_that_breaks_off_yields_its_start)
{
    struct str whole = long_text(2, 30000);
    for (size_t i = 0; i < COUNT_OF(codings); i++) {
        set_body(whole, codings[i].pack);
        buf_truncate(&body, body.len * 3 / 4);
        assert_int_equal(decode(codings[i].label, ROOMY), CODING_TRUNCATED);
        assert_true(coding_ended_early(coding));
        assert_in_range(decoded.len, whole.len / 3, whole.len - 1);
        assert_memory_equal(decoded.ptr, whole.ptr, decoded.len);
    }
}

TEST(a_cut_at_any_byte_is_noticed_unless_all_the_text_came)
{
    struct str whole = long_text(4, 100);
    for (size_t i = 0; i < COUNT_OF(codings); i++) {
        set_body(whole, codings[i].pack);
        while (body.len > 16) {
            buf_truncate(&body, body.len - 1);
            decode(codings[i].label, ROOMY);
            assert_true(coding_ended_early(coding) || str_equal(decoded, whole));
        }
    }
}

TEST(members_and_frames_are_joined)
{
    packer *packers[] = {pack_gzip, pack_zstd};
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        set_body(STR(PAGE), packers[i]);
        buf_truncate(&text, 0);
        add_repeated(&text, buf_str(&body), 3);
        set_body(buf_str(&text), NULL);
        assert_decodes_to(i ? "zstd" : "gzip", STR(PAGE PAGE PAGE));
    }
}

TEST(any_stack_is_undone_and_cut_exactly_at_the_cap)
{
    uint64_t seed = 3;
    for (int round = 0; round < 200; round++) {
        struct buf labels = {0};
        struct str whole = long_text(seed, 1 + seeded_below(&seed, 200));
        set_body(whole, NULL);
        for (size_t count = seeded_below(&seed, CODING_MAX_STACK + 1); count > 0; count--) {
            size_t i = seeded_below(&seed, COUNT_OF(codings));
            codings[i].pack(&body);
            buf_printf(&labels, "%s, ", codings[i].label);
        }
        assert_int_equal(decode(labels.ptr, whole.len), CODING_OK);
        assert_true(str_equal(decoded, whole));
        assert_int_equal(decode(labels.ptr, whole.len - 1), CODING_TRUNCATED);
        assert_true(str_equal(decoded, str_head(whole, whole.len - 1)));
        assert_false(coding_ended_early(coding));
        buf_clear(&labels);
    }
}

TEST(what_cannot_be_undone_is_an_error_that_names_the_cause)
{
    set_body(STR(PAGE), pack_gzip);
    assert_int_equal(decode("gzip,gzip,gzip,gzip,gzip", ROOMY), CODING_DAMAGED);
    assert_contains(err.text, "more than 4 codings");
    body.ptr[10] = '\x07';
    assert_int_equal(decode("gzip", ROOMY), CODING_DAMAGED);
    assert_contains(err.text, "gzip: invalid block type");
    set_body(STR("\x1F\x9D\x90\x3C\x01"), NULL);
    assert_int_equal(decode("compress", ROOMY), CODING_DAMAGED);
    assert_contains(err.text, "not supported");
    set_body(STR("\xFF\xFF\xFF\x01\x02\x03"), NULL);
    for (size_t i = 0; i < COUNT_OF(codings); i++) {
        assert_int_equal(decode(codings[i].label, ROOMY), CODING_DAMAGED);
    }
}

TEST(a_zstd_frame_may_not_ask_for_a_huge_window)
{
    set_body(STR("\x28\xB5\x2F\xFD\x00\xA0\x09\x00\x00x"), NULL);
    assert_int_equal(decode("zstd", ROOMY), CODING_DAMAGED);
    assert_contains(err.text, "too much memory");
}

TEST(bombs_stop_at_the_cap)
{
    for (size_t i = 0; i < COUNT_OF(codings); i++) {
        buf_truncate(&body, 0);
        add_bomb(&body, codings[i].pack, 'x', 1);
        assert_int_equal(decode(codings[i].label, 1000), CODING_TRUNCATED);
        assert_int_equal(decoded.len, 1000);
    }
    buf_truncate(&body, 0);
    add_bomb(&body, pack_gzip, 'x', 4096);
    pack_zstd(&body);
    pack_brotli(&body);
    assert_in_range(body.len, 1, 2000);
    assert_int_equal(decode("gzip, zstd, br", ROOMY), CODING_TRUNCATED);
    assert_int_equal(decoded.len, ROOMY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_coding_is_undone_at_any_size),
        cmocka_unit_test(nonsense_labels_leave_the_body_uncopied),
        cmocka_unit_test(a_plain_body_is_kept_whatever_its_label),
        cmocka_unit_test(magic_bytes_outrank_the_label),
        cmocka_unit_test(bytes_after_the_stream_are_ignored),
        cmocka_unit_test(a_missing_or_wrong_gzip_trailer_loses_nothing),
        cmocka_unit_test(a_stream_that_breaks_off_yields_its_start),
        cmocka_unit_test(a_cut_at_any_byte_is_noticed_unless_all_the_text_came),
        cmocka_unit_test(members_and_frames_are_joined),
        cmocka_unit_test(any_stack_is_undone_and_cut_exactly_at_the_cap),
        cmocka_unit_test(what_cannot_be_undone_is_an_error_that_names_the_cause),
        cmocka_unit_test(a_zstd_frame_may_not_ask_for_a_huge_window),
        cmocka_unit_test(bombs_stop_at_the_cap),
    };
    coding = coding_new();
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    coding_free(coding);
    buf_clear(&body);
    buf_clear(&text);
    return failed;
}
