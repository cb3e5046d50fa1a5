"""The fields that CSS selectors give in Trawl's tree, beside those that they give in Chromium's."""

import json
import os
import re
import shutil
import subprocess

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

import labelled_pages
from fleet import BIN

# No name or address resolves, so Chromium can reach nothing. The ^ makes the name invalid, so that
# a look-up fails before the resolver has so much as probed for a route.
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--disable-dev-shm-usage", "--remote-debugging-pipe",
         "--host-resolver-rules=MAP * ^NOTFOUND"]

SELECTORS = [
    "title", "h1", "h2", "p", "li", "a", "b", "i", "strong", "em", "font", "span", "td", "th", "dd",
    "pre", "label", "button", "option", "textarea", "form", "tbody", "main", "footer",
    ".title", ".price", ".active", ".container > *@class", "#content > *@class",
    "head > meta@content", "body > *", "body > * > *@class", "div > a", "div > p", "p > *",
    "ul > li > a", "li li", "a div", "a > img@alt", "form input@name", "form > *@class",
    "select > *", "table > *", "table > tbody > tr > td", "article p", "nav a", "svg > *@class",
    "h2 + p", "p + p", "div + div@class", "li + li > a", "h1 ~ *@class", "br + *", "p ~ ul",
    "li:nth-child(2)", "div:nth-child(3)@class", "p:nth-of-type(2)", "tr:nth-child(even)",
    "td:last-child", "div > :first-child@class", "div > :last-child@class", "a:only-child",
    "div:empty@class", "table:has(> tbody > tr)@class", "li:not(:has(a))", "p::text", "div::text",
    "[id]@id", "[role=button]", "[itemprop]", "[class*=title]", "a[href^='/']@title",
    "html@class", "html@lang", "body@class",
]

# DOMParser runs no script and loads nothing, but for that reason it reads noscript as a browser
# without scripts does. A browser with scripts reads it as it reads noframes. So noframes stands in
# for it, and is then given the ordinary children that Trawl promises.
PARSE = r"""
function parse(html) {
    const marked = html.replace(/<noscript(?=[\s/>])/gi, '<noframes was-noscript ')
                       .replace(/<\/noscript(?=[\s/>])/gi, '</noframes was-noscript ');
    const restore = text => text.replace(/noframes was-noscript /g, 'noscript');
    const doc = new DOMParser().parseFromString(marked, 'text/html');
    for (const standIn of doc.querySelectorAll('[was-noscript]')) {
        const noscript = doc.createElement('noscript');
        standIn.removeAttribute('was-noscript');
        for (const attribute of standIn.attributes) {
            noscript.setAttributeNode(attribute.cloneNode());
        }
        noscript.innerHTML = restore(standIn.innerHTML);
        standIn.replaceWith(noscript);
    }
    return [doc, restore];
}
"""

# An element's text is taken as docs/fields.md describes, and as parser/dom/node.c does.
SELECT = PARSE + r"""
const [html, selectors] = arguments;
const [doc, restore] = parse(html);
const SPACED = new Set(`address article aside blockquote br caption dd details div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre
    section summary table td th title tr ul del s strike`.split(/\s+/));
const HIDDEN = new Set(['script', 'style', 'template']);

function textOf(node, isRoot) {
    if (node.nodeType != Node.ELEMENT_NODE) {
        return node.nodeType == Node.TEXT_NODE ? node.data : '';
    }
    let text = '';
    if (isRoot || !HIDDEN.has(node.localName)) {
        for (let child = node.firstChild; child; child = child.nextSibling) {
            text += textOf(child, false);
        }
    }
    return SPACED.has(node.localName) ? ` ${text} ` : text;
}

function valuesOf(selector) {
    const [, css, ownText, attribute] = selector.match(/^(.*?)(?:(::text)|@(.*))?$/);
    const elements = [...doc.querySelectorAll(css)];
    if (attribute) {
        return elements.map(element => element.getAttribute(attribute)).filter(v => v !== null);
    }
    if (!ownText) {
        return elements.map(element => textOf(element, true));
    }
    const values = [], parents = new Set(elements);
    for (const texts = doc.createTreeWalker(doc, NodeFilter.SHOW_TEXT); texts.nextNode();) {
        const {parentNode, data} = texts.currentNode;
        if (parents.has(parentNode) && /[^ \t\n\f\r]/.test(data)) {
            values.push(data);
        }
    }
    return values;
}

const tidy = text => restore(text).replace(/[ \t\n\f\r]+/g, ' ').replace(/^ | $/g, '');
return JSON.stringify(selectors.map(selector => valuesOf(selector).map(tidy)));
"""


class Chromium:
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or shutil.which("chromium-browser")
        for flag in [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                                       options=options)
        self.driver.get("about:blank")

    def values(self, html, selectors):
        return json.loads(self.driver.execute_script(SELECT, html, selectors))

    def close(self):
        self.driver.quit()


def trawl_values(html, selectors):
    flags = [f"--field=f{n}[]={selector}" for n, selector in enumerate(selectors)]
    done = subprocess.run([BIN / "trawl", "parse", "-", "--url", "http://page.test/",
                           "--content-type", "text/html; charset=utf-8", *flags],
                          input=html.encode(), stdout=subprocess.PIPE, check=True)
    return list(json.loads(done.stdout)["fields"].values())


def comparable(values):
    """Without the marks that Trawl puts around superscripts and subscripts, as in 2^(n+1)."""
    return [" ".join(re.sub(r"[][()^_]", "", value).split()) for value in values]


def compare(chromium, html, selectors=SELECTORS):
    """Maps each selector that finds something in either tree to Trawl's values and Chromium's."""
    both = zip(selectors, trawl_values(html, selectors), chromium.values(html, selectors),
               strict=True)
    return {selector: (comparable(ours), comparable(theirs))
            for selector, ours, theirs in both if ours or theirs}


def pages(numbers=None):
    """Yields the number and the HTML of each page of the set, or of those with these numbers."""
    for number, page in enumerate(labelled_pages.pages()):
        if numbers is None or number in numbers:
            yield number, page["html"]
        if numbers and number == max(numbers):
            return
