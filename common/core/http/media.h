/* What kind of thing a response holds, when its Content-Type may be missing or wrong. */
#pragma once

#include "common/core/base/str.h"

enum {
    MEDIA_SNIFF_BYTES = 1445 /* how much of a body is looked at, as in WHATWG MIME Sniffing */
};

enum media_kind {
    MEDIA_HTML, /* XHTML too */
    MEDIA_XML,
    MEDIA_JSON,
    MEDIA_TEXT,
    MEDIA_GZIP,
    MEDIA_BINARY,
};

/* "text/html" of "text/html; charset=utf-8", in the case sent; absent if the header is. */
struct str media_essence(struct str content_type);

/* The first value of the parameter `name`, without quotes; or absent. */
struct str media_parameter(struct str content_type, const char *name);

/* `content_type` may be absent. `body` has had its Content-Encoding undone. */
enum media_kind media_classify(struct str content_type, struct str body);

/* Whether a browser may take the answer for CSS. A page in quirks mode takes any type for that, so
 * the name counts unless the type is HTML, as an error page's would be. */
bool media_is_style_sheet(struct str content_type, struct str url_path);

/* Whether `body` starts with the magic bytes of a well-known binary format other than gzip. */
bool media_has_signature(struct str body);

/* Whether `body` starts with a byte order mark, or without the control bytes of binary data. */
bool media_is_text(struct str body);

/* Whether the extension names an image, audio, video, a font, an archive or an installer.
 * Documents, such as PDF and office files, are not among them. */
bool media_is_obvious_download(struct str url_path);
