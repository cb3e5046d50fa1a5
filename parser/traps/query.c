#include "parser/traps/query.h"

struct str query_cut(struct str *rest)
{
    struct str parameter = str_head(*rest, str_find(*rest, '&'));
    parameter.len = str_find(parameter, ';');
    *rest = str_skip(*rest, parameter.len + 1);
    return parameter;
}

struct str query_name(struct str parameter)
{
    return str_cut(&parameter, '=');
}

struct str query_value(struct str parameter)
{
    return str_skip(parameter, str_find(parameter, '=') + 1);
}

struct str query_find(struct str query, struct str name)
{
    while (query.len) {
        struct str parameter = query_cut(&query);
        if (str_equal(query_name(parameter), name)) {
            return parameter;
        }
    }
    return STR_NONE;
}

bool query_has(struct str query, struct str parameter)
{
    while (query.len) {
        if (str_equal(query_cut(&query), parameter)) {
            return true;
        }
    }
    return false;
}
