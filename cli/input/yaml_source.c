#include "cli/input/yaml_source.h"

#include <unistr.h>

#include "cli/input/user_text.h"
#include "common/core/base/buf.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"

uint32_t yaml_source_at(const struct yaml_source *source, size_t index)
{
    return index < source->length ? source->characters[index] : 0;
}

struct str yaml_source_text(const yaml_node_t *node)
{
    if (node->type != YAML_SCALAR_NODE) {
        return STR_NONE;
    }
    return (struct str){(const char *)node->data.scalar.value, node->data.scalar.length};
}

bool yaml_source_is_null(const yaml_node_t *node)
{
    struct str text = yaml_source_text(node);
    return text.ptr && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (text.len == 0 || str_is(text, "~") || str_is_nocase(text, "null"));
}

/* libyaml refuses a tab even before a comment or on a blank line, where it indents nothing. */
static bool add_lines(struct buf *out, struct str bytes, struct error *err)
{
    for (struct user_text text = {bytes, 1}; text.rest.len;) {
        size_t number = text.line;
        struct str line = user_text_take_line(&text);
        if (!text_is_utf8(line)) {
            return error_set(err, "line %zu: this is not UTF-8; save the file as UTF-8", number);
        }
        struct str content = user_text_trim(user_text_is_fence(line) ? str_head(line, 0) : line);
        size_t indent = (size_t)(content.ptr - line.ptr);
        bool idle_tab = str_find(line, '\t') < indent && str_starts(content, "#");
        buf_add(out, content.len == 0 || idle_tab ? content : str_head(line, indent + content.len));
        buf_add_char(out, '\n');
    }
    return true;
}

/* On the line of `index`, before it, or on the line above. */
static bool follows_no_break_space(const struct yaml_source *source, size_t index)
{
    for (int line_ends = 0; index > 0 && line_ends < 2;) {
        uint32_t c = yaml_source_at(source, --index);
        if (c == 0xA0) {
            return true;
        }
        line_ends += c == '\n';
    }
    return false;
}

static const char *cure_for(const struct yaml_source *source, const yaml_parser_t *parser)
{
    if (yaml_source_at(source, parser->problem_mark.index) == '\t') {
        return "indent with spaces, not tabs";
    }
    if (follows_no_break_space(source, parser->problem_mark.index)) {
        return "replace the no-break space on this line or the one above with a plain space";
    }
    if (strstr(parser->problem, "escape") || strstr(parser->problem, "hexdecimal")) {
        return "put a value that has backslashes in 'single quotes'";
    }
    return "check the indentation and the quotes, and put a value that has \": \" or starts with "
           "punctuation in 'single quotes'";
}

static bool explain(const struct yaml_source *source, const yaml_parser_t *parser, struct str text,
                    struct error *err)
{
    if (parser->error == YAML_READER_ERROR) {
        struct user_text before = {str_head(text, parser->problem_offset + 1), 0};
        while (before.rest.len) {
            user_text_take_line(&before);
        }
        return error_set(err, "line %zu: %s; remove it", before.line, parser->problem);
    }
    /* The scanner notices an open quote or a missing colon only some lines later. */
    bool began_earlier = parser->error == YAML_SCANNER_ERROR && parser->context &&
                         yaml_source_at(source, parser->problem_mark.index) != '\t';
    yaml_mark_t mark = began_earlier ? parser->context_mark : parser->problem_mark;
    return error_set(err, "line %zu: %s%s%s; %s", mark.line + 1, parser->problem,
                     parser->context ? " " : "", parser->context ? parser->context : "",
                     cure_for(source, parser));
}

static void start_parser(yaml_parser_t *parser, struct str text)
{
    mem_check(yaml_parser_initialize(parser) ? parser : NULL);
    yaml_parser_set_input_string(parser, (const unsigned char *)text.ptr, text.len);
}

struct tally {
    int depth;
    int anchors;
};

static const char *count_token(struct tally *tally, const yaml_token_t *token)
{
    switch (token->type) {
    case YAML_FLOW_SEQUENCE_START_TOKEN:
    case YAML_FLOW_MAPPING_START_TOKEN:
        return ++tally->depth > YAML_SOURCE_MAX_DEPTH ? "nested over 32 deep; flatten it" : NULL;
    case YAML_FLOW_SEQUENCE_END_TOKEN:
    case YAML_FLOW_MAPPING_END_TOKEN:
        tally->depth -= tally->depth > 0;
        return NULL;
    case YAML_ANCHOR_TOKEN:
        return ++tally->anchors > YAML_SOURCE_MAX_ANCHORS ? "over 1000 anchors; use fewer" : NULL;
    case YAML_TAG_TOKEN:
    case YAML_TAG_DIRECTIVE_TOKEN:
        return "YAML tags are not read; put a value that starts with ! in 'single quotes'";
    default:
        return NULL;
    }
}

/* libyaml's time is quadratic in open brackets, anchors and tags, so they are counted first. */
static bool check_tokens(struct str text, struct error *err)
{
    yaml_parser_t parser;
    start_parser(&parser, text);
    struct tally tally = {0};
    const char *problem = NULL;
    yaml_token_t token;
    while (!problem && yaml_parser_scan(&parser, &token) && token.type != YAML_NO_TOKEN) {
        problem = count_token(&tally, &token);
        if (problem) {
            error_set(err, "line %zu: %s", token.start_mark.line + 1, problem);
        }
        yaml_token_delete(&token);
    }
    yaml_parser_delete(&parser);
    return !problem;
}

/* Empty documents do not count: a stray --- makes one. */
static bool load_only_document(struct yaml_source *source, yaml_parser_t *parser, struct str text,
                               struct error *err)
{
    for (yaml_document_t next; yaml_parser_load(parser, &next);) {
        const yaml_node_t *root = yaml_document_get_root_node(&next);
        bool has_content = root && !yaml_source_is_null(root);
        if (has_content && !yaml_document_get_root_node(&source->document)) {
            source->document = next;
            continue;
        }
        size_t line = next.start_mark.line + 1;
        yaml_document_delete(&next);
        if (has_content) {
            return error_set(err, "line %zu: a second document starts; remove the ---", line);
        }
        if (!root) {
            return true;
        }
    }
    return explain(source, parser, text, err);
}

bool yaml_source_open(struct yaml_source *source, struct str bytes, struct error *err)
{
    *source = (struct yaml_source){0};
    if (bytes.len > YAML_SOURCE_MAX_BYTES) {
        return error_set(err, "the file is over 1 MB; give a long list of seeds with -i");
    }
    struct buf lines = {0};
    bool ok = user_text_open(&bytes, err) && add_lines(&lines, bytes, err) &&
              check_tokens(buf_str(&lines), err);
    if (ok && lines.len) {
        source->characters =
            mem_check(u8_to_u32((const uint8_t *)lines.ptr, lines.len, NULL, &source->length));
        yaml_parser_t parser;
        start_parser(&parser, buf_str(&lines));
        ok = load_only_document(source, &parser, buf_str(&lines), err);
        yaml_parser_delete(&parser);
    }
    buf_clear(&lines);
    return ok;
}

void yaml_source_close(struct yaml_source *source)
{
    yaml_document_delete(&source->document);
    free(source->characters);
}
