/* Which character set a body is in, by what it declares or else by its bytes. */
#pragma once

#include "common/core/base/buf.h"

enum {
    CHARSET_PRESCAN_BYTES = 1024,   /* searched for a meta element in any page */
    CHARSET_HEAD_BYTES = 64 * 1024, /* and this many, for as long as the head lasts */
};

/* iconv's name for a WHATWG encoding label, or NULL. */
const char *charset_of_label(struct str label);

/* iconv's name for the first that is known of: the byte order mark, the charset in `content_type`
 * (which may be absent), a meta element if `html`, the XML declaration. Otherwise NULL. */
const char *charset_find(struct str content_type, struct str body, bool html);

/* iconv's name for the character set of a body that names none: "UTF-8" if it is valid as that, or
 * only cut within its last character, and otherwise what uchardet takes it for. The result may
 * point into `name`, whose contents it replaces. */
const char *charset_guess(struct str body, struct buf *name);

/* The body as UTF-8, without its byte order mark. UTF-8 input is neither copied nor validated;
 * anything else is converted into `scratch`, replacing what it held. */
struct str charset_to_utf8(const char *encoding, struct str body, struct buf *scratch);
