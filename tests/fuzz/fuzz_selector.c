/* The first line is a selector. The rest is a page, read both as HTML and as JSON. */
#include <jansson.h>

#include "common/core/base/mem.h"
#include "parser/dom/dom.h"
#include "parser/fields/fields.h"

static void extract(struct fields *fields, const struct fields_page *page)
{
    struct fields_result result = {0};
    fields_extract(fields, page, &result);
    json_error_t error;
    json_t *json = json_loads(result.fields.len ? result.fields.ptr : "{}",
                              JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    if (!json && json_error_code(&error) != json_error_stack_overflow) {
        abort();
    }
    json_decref(json);
    fields_result_clear(&result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str body = {(const char *)data, size};
    struct str selector = str_cut(&body, '\n');
    char *spec = mem_printf("v[]=%.*s", STR_ARG(selector));
    struct error err;
    struct fields *fields = fields_new((const char *[]){spec}, 1, STR_NONE, &err);
    free(spec);
    if (!fields) {
        return 0;
    }
    struct url url = {0};
    url_parse(&url, STR("http://a.test/"), NULL);
    xmlDocPtr dom = dom_parse(body);
    fields_set_time_limit(fields, 100);
    extract(fields, &(struct fields_page){.url = &url, .dom = dom});
    extract(fields, &(struct fields_page){.url = &url, .json = body});
    dom_free(dom);
    url_clear(&url);
    fields_free(fields);
    return 0;
}
