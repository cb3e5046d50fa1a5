#include "common/store/backends/sqlite_links.h"

#include "common/core/base/json_text.h"
#include "common/store/backend.h"
#include "common/store/schema/frontier.h"

/* The parameters are the crawl, whether the reasons are decided, and the elements of each link. */
enum {
    FIRST_ELEMENT = 3,
    LINK_ELEMENTS = 6,
    LINKS_AT_ONCE = 32
};

bool sqlite_links_prepare(sqlite3 *handle, sqlite3_stmt **statement)
{
    struct buf sql = {0};
    buf_add_text(&sql, "INSERT INTO trawl_links (crawl, url, row_key, reason, depth, parent, job)"
                       " SELECT ?1, * FROM (VALUES (?3, ?, ?, ?, ?, ?)");
    for (int i = 1; i < LINKS_AT_ONCE; i++) {
        buf_add_text(&sql, ", (?, ?, ?, ?, ?, ?)");
    }
    buf_add_text(&sql, ") WHERE column1 IS NOT NULL"
                       " AND NOT EXISTS (SELECT 1 FROM pages WHERE url = column1"
                       " AND row_key = column2)"
                       " ON CONFLICT (url, row_key)" FRONTIER_UPDATE_LINK("?2"));
    int code = sqlite3_prepare_v2(handle, sql.ptr, -1, statement, NULL);
    buf_clear(&sql);
    return code == SQLITE_OK;
}

static void bind_text(sqlite3_stmt *statement, int number, struct str text, bool is_lasting)
{
    sqlite3_bind_text64(statement, number, text.ptr, text.len,
                        is_lasting ? SQLITE_STATIC : SQLITE_TRANSIENT, SQLITE_UTF8);
}

static void bind_element(sqlite3_stmt *statement, int number, struct str json)
{
    struct buf text = {0};
    struct str in_place = str_starts(json, "{") ? json : json_text_plain(json);
    if (in_place.ptr) {
        bind_text(statement, number, in_place, true);
    } else if (json_text_unquote(&text, json)) {
        bind_text(statement, number, buf_str(&text), false);
    } else if (json.len && !str_is(json, "null")) {
        sqlite3_bind_int64(statement, number, json_text_int(json));
    }
    buf_clear(&text);
}

/* Binds the first links of `rest`, and takes them off it. Each link's elements end before a "]",
 * and the next link follows that and a comma. */
static void bind_links(sqlite3_stmt *statement, struct str *rest)
{
    int number = FIRST_ELEMENT;
    for (int i = 0; i < LINKS_AT_ONCE && rest->len; i++, *rest = str_skip(*rest, 2)) {
        for (int j = 0; j < LINK_ELEMENTS; j++) {
            struct str element;
            json_text_element(rest, &element);
            bind_element(statement, number++, element);
        }
    }
}

bool sqlite_links_write(sqlite3_stmt *statement, const struct store_links *links)
{
    bool ok = true;
    for (struct str rest = links->list; ok && rest.len;) {
        sqlite3_bind_int64(statement, 1, backend_crawl(links->crawl));
        sqlite3_bind_int(statement, 2, links->is_decided);
        bind_links(statement, &rest);
        ok = sqlite3_step(statement) == SQLITE_DONE;
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
    }
    return ok;
}
