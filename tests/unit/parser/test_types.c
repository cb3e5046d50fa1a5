#include "common/core/base/mem.h"
#include "parser/fields/types/typed.h"
#include "tests/unit/support/unit.h"

/* The language, the text, and the JSON; or "" if it must not be read. */
typedef const char *const example[3];

static void expect(enum typed_type type, example *examples, size_t count)
{
    struct conventions_cache cache = {0};
    int wrong = 0;
    for (size_t i = 0; i < count; i++) {
        struct buf out = {0};
        bool is_read = typed_read(&out, type, str_of(examples[i][1]),
                                  conventions_find(&cache, str_of(examples[i][0])), false);
        if (strcmp(buf_text(&out), examples[i][2]) != 0 || is_read != (out.len > 0)) {
            print_error("%s in \"%s\" gives %s\n", examples[i][1], examples[i][0], buf_text(&out));
            wrong++;
        }
        buf_clear(&out);
    }
    conventions_cache_clear(&cache);
    assert_int_equal(wrong, 0);
}

TEST(a_price_keeps_its_digits_however_a_shop_writes_it)
{
    static example PRICES[] = {
        {"en", "$1,014.90", "1014.90"},
        {"", "$1,014.90", "1014.90"},
        {"de", "1.014,90 €", "1014.90"},
        {"en", "1.014,90 €", "1014.90"},
        {"de-CH", "CHF 1'014.–", "1014"},
        {"", "CHF 1’014.50", "1014.50"},
        {"fr", "1\u202F014,90\u00A0€", "1014.90"},
        {"fr", "19€99", "19.99"},
        {"en", "$19^(99/kg)", "19.99"},
        {"de", "19,- €", "19"},
        {"en", "$1,014", "1014"},
        {"de", "1.014 €", "1014"},
        {"en-IN", "₹1,23,456.00", "123456.00"},
        {"ja", "¥1,280（税込）", "1280"},
        {"ar", "١٢٣٫٥٠ ر.س", "123.50"},
        {"en", "-$5.00", "-5.00"},
        {"en", "Now only $9.99 (save 20%)", "9.99"},
        {"en", "2 for $5", "5"},
        {"en", "$.99", "0.99"},
        {"pt-BR", "R$ 1.299,00", "1299.00"},
        {"sv", "1 299 kr", "1299"},
        {"en", "Rs. 499", "499"},
    };
    expect(TYPED_PRICE, PRICES, COUNT_OF(PRICES));
}

TEST(an_amount_that_could_mean_two_things_is_not_guessed)
{
    static example AMOUNTS[] = {
        {"", "1,014", ""},          {"", "1.014 €", ""}, {"en", "$10 - $20", ""},
        {"en", "$12.99 $9.99", ""}, {"en", "$1.2M", ""}, {"en", "Call us", ""},
        {"en", "1,01,4", ""},       {"en", "10-20", ""}, {"en", "", ""},
    };
    expect(TYPED_PRICE, AMOUNTS, COUNT_OF(AMOUNTS));
}

TEST(a_number_may_stand_among_words)
{
    static example NUMBERS[] = {
        {"en", "1,234 reviews", "1234"},
        {"de", "2,5 kg", "2.5"},
        {"en", "−3", "-3"},
        {"en", "007", "7"},
        {"en", "15%", "15"},
        {"en", "4.5 out of 5", ""},
        {"en", "12345678901234567890", "12345678901234567890"},
    };
    expect(TYPED_NUMBER, NUMBERS, COUNT_OF(NUMBERS));
}

TEST(a_currency_is_its_iso_code)
{
    static example CURRENCIES[] = {
        {"en", "$1,014.90", "\"USD\""},
        {"en-CA", "$5", "\"CAD\""},
        {"en", "$5 CAD", "\"CAD\""},
        {"", "1.014,90 €", "\"EUR\""},
        {"de", "CHF 1'014.–", "\"CHF\""},
        {"", "£3", "\"GBP\""},
        {"sv", "1 299 kr", "\"SEK\""},
        {"", "$5", ""},
        {"", "5 kr", ""},
        {"en", "ALL items 5", ""},
    };
    expect(TYPED_CURRENCY, CURRENCIES, COUNT_OF(CURRENCIES));
}

TEST(a_date_is_iso_8601_or_nothing)
{
    static example DATES[] = {
        {"en", "Jan. 4, 2025", "\"2025-01-04\""},
        {"de", "4. März 2025", "\"2025-03-04\""},
        {"en", "Sept. 4, 2025, 3:15 p.m.", "\"2025-09-04\""},
        {"en", "Saturday, January 4th, 2025", "\"2025-01-04\""},
        {"fr", "1er février 2025", "\"2025-02-01\""},
        {"es", "4 de marzo de 2025", "\"2025-03-04\""},
        {"ru", "4 марта 2025 г.", "\"2025-03-04\""},
        {"ja", "2025年3月4日", "\"2025-03-04\""},
        {"", "2025-03-04T23:30:00-05:00", "\"2025-03-04\""},
        {"en-US", "03/04/2025", "\"2025-03-04\""},
        {"en-GB", "03/04/2025", "\"2025-04-03\""},
        {"de", "03.04.25", "\"2025-04-03\""},
        {"", "25/12/2025", "\"2025-12-25\""},
        {"", "03/04/2025", ""},
        {"en", "Feb. 30, 2025", ""},
        {"en", "March 2025", ""},
        {"en", "yesterday", ""},
    };
    expect(TYPED_DATE, DATES, COUNT_OF(DATES));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_price_keeps_its_digits_however_a_shop_writes_it),
        cmocka_unit_test(an_amount_that_could_mean_two_things_is_not_guessed),
        cmocka_unit_test(a_number_may_stand_among_words),
        cmocka_unit_test(a_currency_is_its_iso_code),
        cmocka_unit_test(a_date_is_iso_8601_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
