#include "parser/page/extract.h"

#include "common/core/base/mem.h"
#include "common/core/http/header.h"
#include "parser/content/content.h"
#include "parser/content/metadata.h"
#include "parser/dom/dom.h"
#include "parser/dom/node.h"
#include "parser/page/pdf_record.h"
#include "parser/pdf/pdf.h"

#define CONTENT_KEYS (RECORD_BIT(RECORD_TEXT) | RECORD_BIT(RECORD_MARKDOWN))

static void tally_names(struct buf *tallies, const char *group, const struct buf *names)
{
    for (struct str rest = buf_str(names); rest.len;) {
        buf_add_text(tallies, group);
        buf_add(tallies, str_cut(&rest, '\n'));
        buf_add_char(tallies, '\n');
    }
}

/* Of a list of languages, the first counts. */
static struct str language_of(const struct page *page, xmlDocPtr dom)
{
    const xmlNode *html = dom ? xmlDocGetRootElement(dom) : NULL;
    struct str language = html ? str_trim(str_of(node_attribute(html, "lang"))) : STR_NONE;
    language = language.len ? language : header_find(page->head, "Content-Language");
    return str_cut(&language, ',');
}

static bool extract_fields(struct page *page, struct stage_job *stage_job, xmlDocPtr dom,
                           struct str json)
{
    struct fields_result *result = &page->extracted;
    struct fields_page source = {
        &stage_job->job.url,   page->links.base, page->body.encoding, dom, json,
        language_of(page, dom)};
    fields_extract(page->fields, &source, result);
    record_set(&stage_job->record, RECORD_FIELDS,
               result->fields.len ? buf_str(&result->fields) : STR_NONE);
    record_set(&stage_job->record, RECORD_ITEMS,
               result->items.len ? buf_str(&result->items) : STR_NONE);
    if (result->cut_short) {
        record_set_bool(&stage_job->record, RECORD_TRUNCATED, true);
    }
    tally_names(&page->tallies, "field:", &result->tried);
    tally_names(&page->tallies, "empty:", &result->empty);
    tally_names(&page->tallies, "unreadable:", &result->unreadable);
    tally_names(&page->tallies, "keyless:", &result->keyless);
    page->is_extracted = true;
    return result->limits_links;
}

static bool on_content_node(void *ctx, const struct match *match)
{
    struct content_nodes *nodes = ctx;
    if (match->node && match->node->type == XML_ELEMENT_NODE) {
        nodes->items = mem_grow(nodes->items, &nodes->capacity, nodes->count, sizeof *nodes->items);
        nodes->items[nodes->count++] = match->node;
    }
    return true;
}

/* The caller frees the items of both lists of nodes. */
static struct content_options options_of(struct page *page, struct stage_job *stage_job,
                                         xmlDocPtr dom)
{
    struct content_options options = {.base = page->links.base};
    struct content_rules_result result =
        content_rules_apply(page->content_rules, url_href(&stage_job->job.url), dom,
                            (struct match_sink){on_content_node, &options.chosen},
                            (struct match_sink){on_content_node, &options.excluded});
    options.drops_links = result.drops_links;
    if (result.cut_short) {
        record_set_bool(&stage_job->record, RECORD_TRUNCATED, true);
    }
    page->lacks_content = result.has_selector && options.chosen.count == 0;
    if (page->lacks_content) {
        /* Tallies that begin with the word "empty" start again when the selectors change. */
        buf_add_text(&page->tallies, "empty_content:pages\n");
    }
    return options;
}

static void extract_content(struct page *page, struct stage_job *stage_job, xmlDocPtr dom)
{
    struct record *record = &stage_job->record;
    struct content_options options = options_of(page, stage_job, dom);
    struct buf text = {0};
    struct buf markdown = {0};
    bool wants_text = record->kept & RECORD_BIT(RECORD_TEXT);
    bool wants_markdown = record->kept & RECORD_BIT(RECORD_MARKDOWN);
    content_write(dom, &options, wants_text ? &text : NULL, wants_markdown ? &markdown : NULL);
    record_set(record, RECORD_TEXT, wants_text ? buf_str(&text) : STR_NONE);
    record_set(record, RECORD_MARKDOWN, wants_markdown ? buf_str(&markdown) : STR_NONE);
    free(options.chosen.items);
    free(options.excluded.items);
    buf_clear(&text);
    buf_clear(&markdown);
}

static bool has_fields(const struct page *page, const struct stage_job *stage_job, bool is_json)
{
    return page->fields && fields_apply_to(page->fields, url_href(&stage_job->job.url), is_json);
}

bool extract_from_html(struct page *page, struct stage_job *stage_job, struct str html)
{
    struct record *record = &stage_job->record;
    bool wants_fields = has_fields(page, stage_job, false);
    if (!wants_fields && !(record->kept & (CONTENT_KEYS | RECORD_BIT(RECORD_METADATA)))) {
        return false;
    }
    xmlDocPtr dom = dom_parse(html);
    if (dom_is_cut(dom)) {
        record_set_bool(record, RECORD_TRUNCATED, true);
    }
    bool selects = wants_fields && extract_fields(page, stage_job, dom, STR_NONE);
    if (record->kept & RECORD_BIT(RECORD_METADATA)) {
        buf_truncate(&page->scratch, 0);
        metadata_write(dom, page->links.base, &page->conventions, &page->scratch);
        record_set(record, RECORD_METADATA, buf_str(&page->scratch));
    }
    if (record->kept & CONTENT_KEYS) {
        extract_content(page, stage_job, dom);
    }
    dom_free(dom);
    return selects;
}

bool extract_from_other(struct page *page, struct stage_job *stage_job)
{
    if (stage_job->record.kept & CONTENT_KEYS &&
        pdf_is(page->body.bytes, page->body.content_type)) {
        pdf_record_fill(page, stage_job);
        return false;
    }
    return page->body.kind == MEDIA_JSON && has_fields(page, stage_job, true) &&
           extract_fields(page, stage_job, NULL, body_text(&page->body));
}
