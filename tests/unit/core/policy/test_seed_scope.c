#include "common/core/policy/seed_scope.h"

#include "tests/unit/support/unit.h"

/* Follows `chain`, whose URLs are parted by blanks, from its seed on a.test. `expected` is the last
 * root without its scheme, after '+' if the last hop moved it and '-' if that hop is a leaf. */
static void assert_root(int64_t scope, const char *chain, const char *expected)
{
    static const char *const MARKS[] = {
        [SEED_SCOPE_KEPT] = "", [SEED_SCOPE_MOVED] = "+", [SEED_SCOPE_LEFT] = "-"};
    struct settings settings = {.scope = scope};
    enum seed_scope_change change = SEED_SCOPE_KEPT;
    struct str rest = str_of(chain);
    struct url target = {0};
    struct buf found = {0};
    struct job job;
    job_init(&job);
    url_parse(&target, STR("http://a.test/"), NULL);
    assert_true(url_parse(&job.url, str_cut(&rest, ' '), &target));
    job_take_root(&job);
    while (rest.ptr) {
        struct job hop;
        assert_true(url_parse(&target, str_cut(&rest, ' '), &job.url));
        job_redirect(&hop, &job, &target, 302);
        change = seed_scope_follow(&settings, &job, &hop);
        job_clear(&job);
        job = hop;
        assert_int_equal(change == SEED_SCOPE_LEFT, (job.flags & JOB_LEAF) != 0);
    }
    buf_printf(&found, "%s%s", MARKS[change], strstr(job.root, "//") + 2);
    if (strcmp(buf_text(&found), expected) != 0) {
        fail_msg("%s gives %s, not %s", chain, buf_text(&found), expected);
    }
    buf_clear(&found);
    url_clear(&target);
    job_clear(&job);
}

#define assert_prefix(chain, expected) assert_root(SCOPE_PREFIX, chain, expected)

TEST(a_prefix_stays_while_the_seed_stays_within_it)
{
    assert_prefix("/docs/ /docs/en/latest/", "a.test/docs/");
    assert_prefix("/docs/ /docs/en /docs/en/", "a.test/docs/");
    assert_prefix("/docs/ /docs", "a.test/docs/");
    assert_prefix("/docs/ https://www.a.test/docs/?from=/x", "a.test/docs/");
    assert_prefix("/ /login?next=/ /home", "a.test/");
    assert_prefix("/sitemap /sitemap.xml", "a.test/");
}

TEST(a_seed_without_its_slash_becomes_the_folder)
{
    assert_prefix("/docs /docs/", "+a.test/docs/");
    assert_prefix("/docs https://a.test/docs /docs/en/", "+a.test/docs/");
    assert_prefix("/docs //b.test/docs /docs/", "+b.test/docs/");
    assert_prefix("/ //b.test/shop /shop/", "+b.test/shop/");
}

TEST(a_prefix_moves_with_its_pages)
{
    assert_prefix("/docs/ //b.test/docs/en/", "+b.test/docs/");
    assert_prefix("/docs/ /manual /manual/", "+a.test/manual/");
    assert_prefix("/docs/latest/ /docs/3.2/?lang=en", "+a.test/docs/3.2/");
    assert_prefix("/docs/ //b.test/v2/manual/intro", "+b.test/v2/manual/");
    assert_prefix("/docs/guide/ //docs.a.test/guide/", "+docs.a.test/guide/");
    assert_prefix("/docs //docs.a.test/ /intro", "docs.a.test/");
    assert_prefix("/ //b.test/org/project/", "+b.test/org/project/");
}

TEST(a_prefix_never_widens)
{
    assert_prefix("/docs/ /login?next=/docs/", "-a.test/docs/");
    assert_prefix("/docs/ /account/login/?next=%2fdocs%2f", "-a.test/docs/");
    assert_prefix("/docs/ //big.test/shop", "-a.test/docs/");
    assert_prefix("/docs/ / /en/", "-a.test/docs/");
    assert_prefix("/docs/v1/ /docs/", "-a.test/docs/v1/");
    assert_prefix("/docs /login", "-a.test/docs/");
    assert_prefix("/docs //big.test/shop", "-a.test/docs/");
    assert_prefix("//docs.test/docs/ /", "-docs.test/docs/");
}

TEST(a_chain_may_come_back_to_its_prefix)
{
    assert_prefix("/docs/ //sso.test/a/in?to=/docs/ //a.test/callback /docs/", "a.test/docs/");
    assert_prefix("/docs/ /cookies/set/now /docs/", "+a.test/docs/");
}

TEST(other_scopes_move_to_a_target_outside_them)
{
    assert_root(SCOPE_HOST, "/docs/ //www.a.test/login", "a.test/docs/");
    assert_root(SCOPE_HOST, "/docs/ //sub.a.test/shop", "+sub.a.test/");
    assert_root(SCOPE_DOMAIN, "/docs/ //sub.a.test/shop", "a.test/docs/");
    assert_root(SCOPE_DOMAIN, "/docs/ //big.test/shop", "+big.test/");
    assert_root(SCOPE_ANY, "/docs/ //big.test/shop", "a.test/docs/");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prefix_stays_while_the_seed_stays_within_it),
        cmocka_unit_test(a_seed_without_its_slash_becomes_the_folder),
        cmocka_unit_test(a_prefix_moves_with_its_pages),
        cmocka_unit_test(a_prefix_never_widens),
        cmocka_unit_test(a_chain_may_come_back_to_its_prefix),
        cmocka_unit_test(other_scopes_move_to_a_target_outside_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
