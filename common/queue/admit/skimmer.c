#include "common/queue/admit/skimmer.h"

#include "common/core/base/json_text.h"
#include "common/queue/admit/list_reader.h"

/* Redis walks the list for each entry that it takes from the middle, so only a few are chosen from
 * each reply. */
enum {
    MOST_OF_A_HOST = 20,
    MOST_CHOSEN = 100,
    MOST_CLOSED = 100000,
    LONGEST_HOST = 255
};

void skimmer_clear(struct skimmer *skimmer)
{
    json_decref(skimmer->closed);
    *skimmer = (struct skimmer){0};
}

bool skimmer_has_work(const struct skimmer *skimmer, int64_t end)
{
    return skimmer->position < end && json_object_size(skimmer->closed) < MOST_CLOSED;
}

struct call skimmer_call(const struct skimmer *skimmer)
{
    struct call call = {.script = &SCRIPT_SKIM};
    ARGS_ADD(&call.args, skim, .position = skimmer->position);
    return call;
}

/* Cuts the host out as it is written, which costs far less than reading the job. */
static void find_host(char host[LONGEST_HOST + 1], struct str entry)
{
    entry = str_trim(entry);
    struct str rest = str_starts(entry, "{") ? json_text_get(entry, "url") : entry;
    size_t slash = str_find(rest, '/');
    if (slash < rest.len && memchr(rest.ptr, ':', slash)) {
        str_cut(&rest, '/');
        str_cut(&rest, '/');
    }
    size_t len = 0;
    for (size_t i = str_starts(rest, "\"");
         i < rest.len && len < LONGEST_HOST && !strchr("/\\?#\"", rest.ptr[i]); i++) {
        host[len] = ascii_lower(rest.ptr[i]);
        len = rest.ptr[i] == '@' ? 0 : len + 1;
    }
    const char *port = len && host[len - 1] != ']' ? memrchr(host, ':', len) : NULL;
    host[port ? (size_t)(port - host) : len] = '\0';
}

/* Counts an entry of `host` in `counts`. Returns whether it may be admitted ahead. */
static bool is_open(struct skimmer *skimmer, json_t *counts, const char *host, bool has_room)
{
    if (json_object_get(skimmer->closed, host)) {
        return false;
    }
    json_int_t count = json_integer_value(json_object_get(counts, host));
    if (!has_room || count == MOST_OF_A_HOST) {
        json_object_set_new_nocheck(skimmer->closed, host, json_true());
        return false;
    }
    json_object_set_new_nocheck(counts, host, json_integer(count + 1));
    return true;
}

bool skimmer_choose(struct skimmer *skimmer, const struct skim_reply *skim,
                    const struct settings *settings, const char *crawl_name, struct call *admitting)
{
    json_t *counts = json_object();
    struct command steps = {0};
    size_t chosen = 0;
    skimmer->closed = skimmer->closed ? skimmer->closed : json_object();
    skimmer->position = skim->position;
    for (size_t i = 0; i < reply_count(skim->entries); i++, skimmer->position++) {
        struct str entry = reply_str(reply_at(skim->entries, i));
        char host[LONGEST_HOST + 1];
        find_host(host, entry);
        if (!str_equal(entry, LIST_READER_TAKEN) &&
            is_open(skimmer, counts, host, chosen < MOST_CHOSEN)) {
            ARGS_ADD(&steps, ahead, .text = entry, .position = skimmer->position);
            list_reader_add_pushed(&steps, settings, crawl_name, entry, skimmer->position);
            chosen++;
        }
    }
    if (chosen) {
        *admitting = (struct call){.script = &SCRIPT_ADMIT_AHEAD};
        ARGS_ADD(&admitting->args, admit_ahead, .version = skim->version);
        command_append(&admitting->args, &steps);
    }
    json_decref(counts);
    return chosen > 0;
}
