#include "common/core/job/stage_job_migrate.h"

#include "common/core/base/json_text.h"

enum {
    FIRST_EXTRA_KEY_OF_1 = 22
};

static void convert_record_of_1(struct str record, struct buf *out)
{
    buf_add_char(out, '{');
    for (struct str key, value; json_text_member(&record, &key, &value);) {
        json_text_put_member(out, str_is(key, "memo") ? STR("refresh_state") : key, value);
    }
    buf_add_char(out, '}');
}

/* Version 1 counted the bits of `kept` from the record's first key, not from its first extra key.
 */
static void convert_1(struct str json, struct buf *out)
{
    buf_add_char(out, '{');
    for (struct str key, value; json_text_member(&json, &key, &value);) {
        if (str_is(key, "v")) {
            json_text_put_int(out, "v", 2);
        } else if (str_is(key, "kept")) {
            json_text_put_int(out, "kept", json_text_int(value) >> FIRST_EXTRA_KEY_OF_1);
        } else if (str_is(key, "record")) {
            json_text_key(out, "record");
            convert_record_of_1(value, out);
        } else {
            json_text_put_member(out, key, value);
        }
    }
    buf_add_char(out, '}');
}

bool stage_job_migrate(struct str json, int64_t version, struct buf *out, struct error *err)
{
    if (version != 1) {
        return error_set(err, "it is of version %d, and this Trawl reads versions 1 to %d",
                         (int)version, STAGE_JOB_VERSION);
    }
    convert_1(json, out);
    return true;
}
