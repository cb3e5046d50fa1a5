// Runs in every document before its own scripts. renderer/page/steps.c calls __trawl() each time
// that the page has settled. A page can tamper with all this, but only to its own harm.
(() => {
  "use strict";
  const MOST_WAITS = 6;
  const MOST_IDLE_CLICKS = 2;
  const MOST_TASK_PAUSES = 100;
  const MOST_REACTIONS = 8;
  const LEAST_ROWS = 3;

  Object.defineProperty(Navigator.prototype, "onLine", { get: () => true });
  const clock = window.__trawlClock;
  if (!clock) {
    return;
  }
  delete window.__trawlClock;
  sessionStorage.clear();
  window.name = "";

  let thrown;
  addEventListener("error", (event) => (thrown ??= event.message));
  addEventListener("unhandledrejection", (event) => (thrown ??= String(event.reason)));

  const first = new URL(location.href);
  const closedRoots = new WeakMap();
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    closedRoots.set(this, root);
    return root;
  };
  const rootOf = (node) => node.shadowRoot ?? closedRoots.get(node);

  const cookieNames = new Set();
  const cookie = Object.getOwnPropertyDescriptor(Document.prototype, "cookie");
  Object.defineProperty(Document.prototype, "cookie", {
    ...cookie,
    set(text) {
      cookieNames.add(String(text).split("=")[0].trim());
      cookie.set.call(this, text);
    },
  });

  function findAll(selector, root = document) {
    const found = [...root.querySelectorAll(selector)];
    for (const element of root.querySelectorAll("*")) {
      if (rootOf(element)) {
        found.push(...findAll(selector, rootOf(element)));
      }
    }
    return found;
  }

  // A browser lacks :contains(), which is how an operator names a button by its words.
  function findNamed(setting, selector) {
    const [, rest, , words] = /^([^,]*):contains\((["']?)(.*)\2\)$/.exec(selector.trim()) ?? [];
    try {
      return rest === undefined ? findAll(selector)
        : findAll(rest || "*").filter((element) => element.textContent.includes(words))
          .filter((element, at, all) => !element.contains(all[at + 1] ?? null));
    } catch {
      throw new Error(`the browser cannot use the selector of ${setting}: ${selector}`);
    }
  }

  // The nodes that a reader sees within a node: its shadow tree, or what a slot was given.
  function shownIn(node) {
    const given = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    return given.length ? given : (rootOf(node) ?? node).childNodes;
  }

  // A copy is made in a document without a window, where it loads nothing and runs nothing.
  const inert = document.implementation.createHTMLDocument("");

  function copy(node, rowsOf) {
    const made = inert.importNode(node, node instanceof HTMLTemplateElement);
    const rows = rowsOf?.get(node);
    for (const child of rows ?? shownIn(node)) {
      const part = rows ? child : copy(child, rowsOf);
      made.append(...(child instanceof HTMLSlotElement ? part.childNodes : [part]));
    }
    return made;
  }

  // A list that recycles its rows, or pages in place, shows only some at a time. Lists are known by
  // their place, since a script may replace the element, and rows by their text and links.
  const lists = new Map();

  function keyOf(row) {
    const links = [row, ...row.querySelectorAll("a[href]")];
    return row.textContent + links.map((each) => each.getAttribute("href") ?? "").join(" ");
  }

  function noteRows(element, place) {
    const children = [...shownIn(element)].filter((child) => child instanceof Element);
    const middle = children[children.length >> 1]?.localName;
    const rows = children.filter((child) => child.localName === middle);
    if (rows.length >= LEAST_ROWS) {
      const list = lists.get(place) ?? { rows: new Map() };
      const times = new Map();
      for (const row of rows) {
        const text = keyOf(row);
        const key = `${times.set(text, (times.get(text) ?? 0) + 1).get(text)} ${text}`;
        if (!list.rows.has(key)) {
          list.rows.set(key, copy(row));
        }
      }
      lists.set(place, Object.assign(list, { element, shown: rows.length }));
    }
    children.forEach((child, index) => noteRows(child, `${place}/${index}`));
  }

  // The parts of a recycled row change too, and so does all that is around the list. Of lists
  // within one another, the true one has lost the most rows.
  function gatherRows() {
    const lost = (list) => list.rows.size - list.shown;
    const chosen = new Map();
    for (const list of [...lists.values()].sort((a, b) => lost(b) - lost(a))) {
      const meets = (other) => other.contains(list.element) || list.element.contains(other);
      if (lost(list) >= LEAST_ROWS && list.element.isConnected && ![...chosen.keys()].some(meets)) {
        chosen.set(list.element, [...list.rows.values()]);
      }
    }
    return chosen;
  }

  function scroll() {
    const boxes = findAll("*").filter((element) => element.scrollHeight > element.clientHeight + 1 &&
      /auto|scroll/.test(getComputedStyle(element).overflowY));
    let hasMoved = false;
    for (const box of new Set([document.scrollingElement, ...boxes])) {
      const before = box.scrollTop;
      box.scrollTo({ top: before + Math.min(box.clientHeight, innerHeight) * 0.9, behavior: "instant" });
      hasMoved ||= box.scrollTop > before;
    }
    return hasMoved;
  }

  const textsShown = new Set();
  let idleClicks = 0;

  function click(selector) {
    const known = textsShown.size;
    textsShown.add(digest(copy(document.body).textContent));
    idleClicks = textsShown.size > known ? 0 : idleClicks + 1;
    const button = findNamed("render-click", selector).find((each) => !each.disabled && each.checkVisibility());
    if (!button || idleClicks >= MOST_IDLE_CLICKS) {
      return false;
    }
    button.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true }));
    return true;
  }

  function digest(text) {
    let sum = 0;
    for (let i = 0; i < text.length; i++) {
      sum = (Math.imul(sum, 31) + text.charCodeAt(i)) | 0;
    }
    return `${text.length} ${sum}`;
  }

  const routeOf = (url) => (/^#[/!]/.test(url.hash) ? url.hash.split("?")[0] : "#/");

  // A route has taken the fragment, so a link to a heading names it in a parameter of the route.
  function pointAtPage(link) {
    const [route, query] = link.getAttribute("href").split("?");
    const values = [...new URLSearchParams(query).values()];
    if (route !== routeOf(location) || values.length !== 1 || !document.getElementById(values[0])) {
      return;
    }
    if (link.parentNode.id === values[0]) {
      link.removeAttribute("href");
    } else {
      link.setAttribute("href", route);
    }
  }

  // The parser reads the result as a browser without scripts would, which shows `noscript`.
  function writeDom() {
    const root = copy(document.documentElement, gatherRows());
    root.querySelectorAll("noscript").forEach((element) => element.remove());
    root.querySelectorAll('a[href^="#/"][href*="?"]').forEach(pointAtPage);
    if (location.pathname !== first.pathname && !root.querySelector("base[href]")) {
      root.querySelector("head")?.prepend(Object.assign(inert.createElement("base"), { href: location.href }));
    }
    return (document.compatMode === "CSS1Compat" ? "<!DOCTYPE html>" : "") + root.outerHTML;
  }

  let waits = 0;
  let place;

  function act(plan) {
    if (plan.wait && !findNamed("render-wait", plan.wait).length && place === undefined) {
      return ++waits <= MOST_WAITS && !plan.is_last
        ? { next: "wait" }
        : { failure: `the page never showed ${plan.wait}` };
    }
    const hasMoved = location.pathname !== first.pathname ||
      (routeOf(first) !== "#/" && routeOf(location) !== routeOf(first));
    place ??= hasMoved ? location.href : null;
    if ((plan.scroll || plan.click) && document.body) {
      noteRows(document.body, "");
      const next = (plan.scroll && scroll() && "scroll") || (plan.click && click(plan.click) && "click");
      if (next) {
        return plan.is_last ? { is_partial: true } : { next };
      }
    }
    return {};
  }

  let taskPauses = 0;
  let wasHeldUp = false;
  let reactions = 0;

  // The clock may have run out while the page was waiting for its storage, a worker or a frame, so it
  // then runs again. A page whose observers never rest gets no more time for them.
  function catchUp(plan) {
    if (clock.isBusy() && ++taskPauses <= MOST_TASK_PAUSES) {
      wasHeldUp = true;
      return "pause";
    }
    if (wasHeldUp) {
      wasHeldUp = false;
      return "wait";
    }
    if (reactions < MOST_REACTIONS && clock.isReacting()) {
      reactions++;
      return "react";
    }
    if (clock.needsPause && !plan.has_paused) {
      return "pause";
    }
    reactions = reactions < MOST_REACTIONS ? 0 : reactions;
    return false;
  }

  // Many a sound page has a script that fails, so that matters only if the page shows nothing.
  function doubt() {
    const shown = thrown && !place && copy(document.body ?? document.documentElement);
    shown?.querySelectorAll?.("script, style, noscript, template").forEach((each) => each.remove());
    return shown && !shown.textContent.trim() && !shown.querySelector("a[href], img, iframe")
      ? `it shows nothing, and a script has failed: ${thrown.slice(0, 200).toWellFormed()}` : undefined;
  }

  // Returns `next` if the page is to settle again, and else its `html` or a `failure`.
  function step(plan) {
    const next = !plan.is_last && catchUp(plan);
    if (next) {
      return { next };
    }
    let outcome;
    try {
      outcome = act(plan);
    } catch (error) {
      outcome = { failure: error.message };
    }
    return outcome.next || outcome.failure ? outcome : {
      ...outcome,
      location: place,
      doubt: doubt(),
      cookies: [...cookieNames],
      html: writeDom().slice(0, plan.most_chars).toWellFormed(),
    };
  }

  Object.defineProperty(window, "__trawl", { value: step });
})();
