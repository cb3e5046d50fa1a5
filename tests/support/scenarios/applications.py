"""Real applications from npm that show nothing without a browser, and small pages with scripts.

An application is a Site's answer for every target. `texts` has what each of its pages must show.
"""

import json
import subprocess
import zlib
from pathlib import Path

from fleet import BUILD
from scenarios.traps import words
from sites import answer

MODULES = BUILD / "node/node_modules"
TYPES = {".js": "text/javascript", ".css": "text/css"}


def scripted(script, body=""):
    return answer(f"<!doctype html><title>App</title><body>{body}<script>{script}</script>")


def showing(target="/api"):
    """A shell that shows the text which it gets from `target`."""
    return scripted(f"fetch({target!r}).then(r => r.text()).then(t => shown.textContent = t)",
                    "<h1 id=shown></h1>")


def as_json(value, **options):
    return answer(json.dumps(value), type="application/json", **options)


def shell(body, *files):
    tags = [f"<link rel=stylesheet href={name}>" if name.endswith(".css")
            else f"<script src={name}></script>" for name in files]
    return answer(f"<!doctype html><meta charset=utf-8><title>Shop</title><body>{body}"
                  f"<noscript>You need JavaScript.</noscript>{''.join(tags)}",
                  headers={"ETag": '"shell"'})


def bundle(source, loader):
    return subprocess.run([MODULES / ".bin/esbuild", "--bundle", "--minify", f"--loader={loader}",
                           '--define:process.env.NODE_ENV="production"'],
                          input=source.encode(), cwd=MODULES.parent, stdout=subprocess.PIPE,
                          check=True).stdout


class Application:
    def __init__(self, count):
        self.count = count
        self.prices = dict.fromkeys(range(count), "10.00")
        self.texts = {self.ROUTE.format(n): words(n, 40) for n in range(count)}
        self.files = self.make_files()

    def __call__(self, request):
        path = request.target.partition("?")[0]
        if path in self.files:
            return answer(self.files[path], type=TYPES.get(Path(path).suffix, "text/plain"))
        if path == "/api/products":
            return as_json(list(self.prices))
        if path.startswith("/api/products/"):
            n = int(path.rpartition("/")[2])
            return as_json({"name": f"Lamp {n}", "price": self.prices[n], "text": words(n, 40)})
        if path == "/robots.txt" or Path(path).suffix:
            return None
        if request.header("If-None-Match") == '"shell"':
            return answer(status=304)
        return self.index(path)


class React(Application):
    ROUTE = "/p/{}"
    SOURCE = """
        import React from "react";
        import { createRoot } from "react-dom/client";
        import { BrowserRouter, Link, Route, Routes, useParams } from "react-router-dom";
        function useApi(path) {
          const [data, setData] = React.useState();
          React.useEffect(() => { fetch(path).then((r) => r.json()).then(setData); }, [path]);
          return data;
        }
        function List() {
          const ids = useApi("/api/products") ?? [];
          return <ul>{ids.map((n) => <li key={n}><Link to={`/p/${n}`}>Lamp {n}</Link></li>)}</ul>;
        }
        function Product() {
          const it = useApi(`/api/products/${useParams().id}`);
          return !it ? <p>Loading</p> : <main><h1>{it.name}</h1><img src="/lamp.png" />
            <b className="price">{it.price}</b><p>{it.text}</p><Link to="/">All</Link></main>;
        }
        createRoot(document.getElementById("root")).render(<BrowserRouter><Routes>
          <Route path="/" element={<List />} /><Route path="/p/:id" element={<Product />} />
        </Routes></BrowserRouter>);"""

    def make_files(self):
        return {"/app.js": bundle(self.SOURCE, "jsx"), "/app.css": "body { margin: 2em }"}

    def index(self, path):
        return shell("<div id=root></div>", "/app.css", "/app.js")


class Vue(Application):
    ROUTE = "/#/p/{}"
    SOURCE = """
        import { createApp, h } from "vue";
        import { createRouter, createWebHashHistory, RouterLink, RouterView } from "vue-router";
        const loading = (path, show) => ({
          data: () => ({ it: null }),
          async created() { this.it = await (await fetch(path(this.$route))).json(); },
          render() { return this.it ? show(this.it) : h("p", "Loading"); },
        });
        const List = loading(() => "/api/products", (ids) => h("ul", ids.map((n) =>
          h("li", h(RouterLink, { to: `/p/${n}` }, () => `Lamp ${n}`)))));
        const Product = loading((route) => `/api/products/${route.params.id}`, (it) =>
          h("main", [h("h1", it.name), h("b", { class: "price" }, it.price), h("p", it.text)]));
        const routes = [{ path: "/", component: List }, { path: "/p/:id", component: Product }];
        createApp({ render: () => h(RouterView) })
          .use(createRouter({ history: createWebHashHistory(), routes })).mount("#app");"""

    def make_files(self):
        return {"/app.js": bundle(self.SOURCE, "js")}

    def index(self, path):
        return shell("<div id=app></div>", "/app.js")


class Docsify(Application):
    ROUTE = "/#/guide/page{}"

    def make_files(self):
        pages = {f"/guide/page{n}.md": f"# Page {n}\n\n## First\n\n{words(n, 40)}\n\n## Second\n"
                 for n in range(self.count)}
        sidebar = "".join(f"- [Page {n}](/guide/page{n})\n" for n in range(self.count))
        return {**pages, "/README.md": "# Home", "/_sidebar.md": sidebar,
                "/docsify.js": (MODULES / "docsify/lib/docsify.min.js").read_bytes(),
                "/theme.css": (MODULES / "docsify/lib/themes/pure.css").read_bytes()}

    def index(self, path):
        return shell("<div id=app></div><script>window.$docsify = {loadSidebar: true, "
                     "subMaxLevel: 2, alias: {'/.*/_sidebar.md': '/_sidebar.md'}}</script>",
                     "/theme.css", "/docsify.js")


class SwaggerUi(Application):
    """It has no links to its pages, so each is a seed."""

    ROUTE = "/api-{}/"

    def make_files(self):
        home = MODULES / "swagger-ui-dist"
        specs = {f"/api-{n}/openapi.json": json.dumps({
            "openapi": "3.0.0", "info": {"title": f"API {n}", "version": "1",
                                         "description": words(n, 40)},
            "paths": {f"/things/{zlib.crc32(bytes([k]))}": {"get": {"responses": {}}}
                      for k in range(10)}}) for n in range(self.count)}
        return {**specs, "/ui.js": (home / "swagger-ui-bundle.js").read_bytes(),
                "/ui.css": (home / "swagger-ui.css").read_bytes()}

    def index(self, path):
        return shell("<div id=ui></div><script>onload = () => SwaggerUIBundle({dom_id: '#ui', "
                     "url: 'openapi.json', validatorUrl: null})</script>", "/ui.css", "/ui.js")


ALL = [React, Vue, Docsify, SwaggerUi]
