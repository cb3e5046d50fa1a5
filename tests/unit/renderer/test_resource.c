#include "tests/unit/support/unit.h"

#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/http/header.h"
#include "renderer/page/cookies.h"
#include "renderer/page/resource.h"

struct scene {
    struct settings *settings;
    struct job page, resource;
};

static void scene_init(struct scene *scene, const char *page, const char *url, const char *type)
{
    struct error err;
    char *params =
        mem_printf("{\"resourceType\":\"%s\",\"request\":{\"url\":\"%s\",\"method\":\"GET\","
                   "\"headers\":{\"User-Agent\":\"Chrome\",\"Referer\":\"r\"}}}",
                   type, url);
    scene->settings = settings_new(NULL, &err);
    job_init(&scene->page);
    job_init(&scene->resource);
    assert_true(job_from_push(&scene->page, str_of(page), "trawl", 0, &err));
    assert_true(
        resource_make_job(&scene->resource, &scene->page, scene->settings, str_of(params), &err));
    free(params);
}

static void scene_clear(struct scene *scene)
{
    job_clear(&scene->page);
    job_clear(&scene->resource);
    settings_release(scene->settings);
}

TEST(a_jar_serves_the_registered_domain_and_a_jobs_headers_only_its_origin)
{
    static const struct {
        const char *url, *jar, *key;
    } CASES[] = {
        {"https://app.example.org/api", "ann", "secret"},
        {"http://app.example.org/api", "ann", NULL},
        {"https://api.example.org/", "ann", NULL},
        {"https://example.com/", NULL, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct scene scene;
        scene_init(&scene,
                   "{\"url\":\"https://app.example.org/\",\"jar\":\"ann\","
                   "\"headers\":{\"X-Key\":\"secret\"}}",
                   CASES[i].url, "XHR");
        struct str headers = buf_str(&scene.resource.spec.headers);
        assert_true(str_equal(str_of(scene.resource.spec.jar), str_of(CASES[i].jar)));
        assert_true(str_equal(header_find(headers, "X-Key"), str_of(CASES[i].key)));
        assert_null(header_find(headers, "User-Agent").ptr);
        assert_str(header_find(headers, "Referer"), "r");
        scene_clear(&scene);
    }
}

static char *shared_key(const char *page, const char *type)
{
    struct scene scene;
    scene_init(&scene, page, "https://example.org/app.js", type);
    char *key = str_dup(scene.resource.spec.meta);
    scene_clear(&scene);
    return key;
}

TEST(a_script_is_shared_among_the_pages_of_one_identity_and_data_never)
{
    char *keys[] = {shared_key("https://example.org/a", "Script"),
                    shared_key("https://example.org/b", "Script"),
                    shared_key("{\"url\":\"https://example.org/a\",\"jar\":\"ann\"}", "Script")};
    assert_string_equal(keys[0], keys[1]);
    assert_string_not_equal(keys[0], keys[2]);
    assert_null(shared_key("https://example.org/a", "Fetch"));
    assert_null(shared_key("https://me:secret@example.org/a", "Script"));
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        free(keys[i]);
    }
}

TEST(a_failed_request_harms_its_page_by_its_kind_and_its_site)
{
    static const char DOWN[] = "{\"outcome\":\"failed\",\"error\":\"connect\"}";
    static const struct {
        const char *url, *record;
        enum resource_kind kind;
        enum resource_harm harm;
    } CASES[] = {
        {"https://api.example.org/", DOWN, RESOURCE_DATA, RESOURCE_FATAL_FOR_NOW},
        {"https://example.org/", DOWN, RESOURCE_SCRIPT, RESOURCE_FATAL_FOR_NOW},
        {"https://example.org/", DOWN, RESOURCE_STYLE, RESOURCE_HARMLESS},
        {"https://example.com/", DOWN, RESOURCE_DATA, RESOURCE_DOUBTFUL},
        {"https://example.com/", "{\"status\":503}", RESOURCE_DATA, RESOURCE_FATAL_FOR_NOW},
        {"https://example.org/", "{\"status\":404}", RESOURCE_DATA, RESOURCE_HARMLESS},
        {"https://example.org/", "{\"status\":404}", RESOURCE_SCRIPT, RESOURCE_DOUBTFUL},
        {"https://example.org/", "{\"status\":401}", RESOURCE_DATA, RESOURCE_DENIED},
        {"https://example.com/", "{\"status\":401}", RESOURCE_DATA, RESOURCE_DOUBTFUL},
        {"https://example.org/", "{\"status\":302,\"location\":\"https://example.org/login\"}",
         RESOURCE_DATA, RESOURCE_DENIED},
        {"https://example.org/", "{\"outcome\":\"skipped\",\"error\":\"robots\"}", RESOURCE_DATA,
         RESOURCE_BARRED},
        {"https://example.org/", "{\"status\":200,\"truncated\":true}", RESOURCE_DATA,
         RESOURCE_FATAL},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct scene scene;
        struct record record = {0};
        struct error detail;
        scene_init(&scene, "https://www.example.org/", CASES[i].url, "XHR");
        record_read(&record, str_of(CASES[i].record));
        assert_int_equal(
            resource_judge(&scene.resource, CASES[i].kind, &scene.page.url, &record, &detail),
            CASES[i].harm);
        record_clear(&record);
        scene_clear(&scene);
    }
}

TEST(graphql_errors_harm_a_page_only_if_they_come_in_place_of_its_data)
{
    static const struct {
        const char *body;
        enum resource_harm harm;
    } CASES[] = {
        {"{\"data\":null,\"errors\":[{\"message\":\"timeout\"}]}", RESOURCE_DENIED},
        {"{\n \"errors\": [ {\"message\": \"timeout\"} ]\n}", RESOURCE_DENIED},
        {"{\"errors\":[{\"message\":\"timeout\"}],\"data\":{\"lamp\":null}}", RESOURCE_DENIED},
        {"{\"errors\":[{\"message\":\"timeout\"}],\"data\":{\"a\":null,\"b\":1}}",
         RESOURCE_HARMLESS},
        {"{\"errors\":[{\"message\":\"timeout\"}],\"data\":[1]}", RESOURCE_HARMLESS},
        {"{\"errors\":[{\"message\":\"timeout\"}],\"rows\":[1]}", RESOURCE_HARMLESS},
        {"{\"errors\":[{\"message\":\"Lamp not found\"}],\"data\":null}", RESOURCE_HARMLESS},
        {"{\"errors\":[{\"message\":\"PersistedQueryNotSupported\"}]}", RESOURCE_HARMLESS},
        {"{\"errors\":[],\"data\":null}", RESOURCE_HARMLESS},
        {"{\"errors\":[{\"mess", RESOURCE_HARMLESS},
        {"{\"errors\":[{\"message\":\"\\", RESOURCE_HARMLESS},
        {"x", RESOURCE_HARMLESS},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct scene scene;
        struct record record = {0};
        struct buf base64 = {0};
        struct error detail;
        scene_init(&scene, "https://example.org/", "https://example.org/graphql", "XHR");
        text_add_base64(&base64, str_of(CASES[i].body));
        record_set_int(&record, RECORD_STATUS, 200);
        record_set(&record, RECORD_BODY_BASE64, buf_str(&base64));
        assert_int_equal(
            resource_judge(&scene.resource, RESOURCE_DATA, &scene.page.url, &record, &detail),
            CASES[i].harm);
        buf_clear(&base64);
        record_clear(&record);
        scene_clear(&scene);
    }
}

TEST(only_the_cookies_that_a_script_has_set_for_its_host_come_back)
{
    const char *jar = ".example.org\tTRUE\t/\tTRUE\t2000000000\ta\t1\n"
                      "#HttpOnly_www.example.org\tFALSE\t/\tFALSE\t0\tb\t2\n"
                      "example.com\tFALSE\t/\tFALSE\t0\ta\t3\n"
                      "www.example.org\tFALSE\t/\tFALSE\t0\tc\t4\n";
    struct buf array = {0};
    struct buf lines = {0};
    cookies_to_browser(str_of(jar), &array);
    cookies_from_browser(buf_str(&array), STR("[\"a\",\"b\"]"), STR("www.example.org"), &lines);
    assert_str(buf_str(&lines), ".example.org\tTRUE\t/\tTRUE\t2000000000\ta\t1\n");
    buf_clear(&array);
    buf_clear(&lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jar_serves_the_registered_domain_and_a_jobs_headers_only_its_origin),
        cmocka_unit_test(a_script_is_shared_among_the_pages_of_one_identity_and_data_never),
        cmocka_unit_test(a_failed_request_harms_its_page_by_its_kind_and_its_site),
        cmocka_unit_test(graphql_errors_harm_a_page_only_if_they_come_in_place_of_its_data),
        cmocka_unit_test(only_the_cookies_that_a_script_has_set_for_its_host_come_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
