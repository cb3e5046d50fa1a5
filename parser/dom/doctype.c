#include "parser/dom/doctype.h"

#include "common/core/base/mem.h"

/* How the public identifiers begin that the standard lists, shortened to their families. */
static const char *const OLD_FAMILIES[] = {
    "+//Silmaril//",
    "-//AS//",
    "-//AdvaSoft Ltd//",
    "-//IETF//DTD HTML",
    "-//Metrius//",
    "-//Microsoft//DTD Internet Explorer",
    "-//Netscape Comm. Corp.//",
    "-//O'Reilly and Associates//",
    "-//SQ//",
    "-//SoftQuad",
    "-//Spyglass//",
    "-//Sun Microsystems Corp.//",
    "-//W3C//DTD HTML 3",
    "-//W3C//DTD HTML 4.0 Frameset//",
    "-//W3C//DTD HTML 4.0 Transitional//",
    "-//W3C//DTD HTML Experimental",
    "-//W3C//DTD W3 HTML//",
    "-//W3O//",
    "-//WebTechs//",
};

static struct str cut_quoted(struct str *rest)
{
    *rest = str_trim(*rest);
    if (!str_starts(*rest, "\"") && !str_starts(*rest, "'")) {
        return STR_NONE;
    }
    char quote = rest->ptr[0];
    *rest = str_skip(*rest, 1);
    return str_cut(rest, quote);
}

bool doctype_has_quirks(struct str text)
{
    text = str_trim(text);
    struct str rest = str_skip(text, strlen("html"));
    if (!str_starts_nocase(text, "html") || (rest.len && !ascii_is_space(rest.ptr[0]))) {
        return true;
    }
    rest = str_trim(rest);
    if (!str_starts_nocase(rest, "public")) {
        return rest.len && !str_starts_nocase(rest, "system");
    }
    rest = str_skip(rest, strlen("public"));
    struct str identifier = cut_quoted(&rest);
    for (size_t i = 0; i < COUNT_OF(OLD_FAMILIES); i++) {
        if (str_starts_nocase(identifier, OLD_FAMILIES[i])) {
            return true;
        }
    }
    bool is_loose = str_starts_nocase(identifier, "-//W3C//DTD HTML 4.01 Frameset//") ||
                    str_starts_nocase(identifier, "-//W3C//DTD HTML 4.01 Transitional//");
    return !identifier.ptr || (is_loose && !cut_quoted(&rest).ptr);
}
