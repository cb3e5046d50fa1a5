#include "cli/serve/routes/dashboard.h"

/* Titles and URLs come from strangers. With Trusted Types required and no policy to make them, the
 * browser refuses to turn any string into markup. */
static const char POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

void dashboard_send(void *context, struct exchange *exchange)
{
    const struct dashboard_file *file = context;
    struct buf body = {0};
    buf_add(&body, (struct str){(const char *)file->bytes, file->size});
    exchange_add_header(exchange, "Content-Security-Policy", POLICY);
    exchange_add_header(exchange, "Referrer-Policy", "no-referrer");
    exchange_add_header(exchange, "Cache-Control", "no-cache");
    exchange_answer(exchange, MHD_HTTP_OK, file->content_type, &body);
}

void dashboard_mount(struct server *server)
{
    for (const struct dashboard_file *file = DASHBOARD_FILES; file->bytes; file++) {
        server_mount(server, file->route, (void *)file);
    }
}
