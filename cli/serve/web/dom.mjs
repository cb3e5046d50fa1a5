// Building the page. Strings only ever become text nodes.

export const byId = (id) => document.getElementById(id);

function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export function html(tag, attributes, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Writing the same text again would drop a selection, and have a screen reader repeat it.
export function setText(node, text) {
  if (node.textContent !== text) {
    node.textContent = text;
  }
}

function hasSelection(node) {
  const selection = getSelection();
  return !selection.isCollapsed && node.contains(selection.anchorNode);
}

// Whether the pointer, the keyboard or a selection is on it.
export const isAimedAt = (node) => node.matches(":hover, :has(:focus-visible)") || hasSelection(node);

// Makes `old` like `fresh`. Elements stay the same objects, and so keep the focus and a click that
// has begun. aria-disabled is left to actions.mjs.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) {
    return;
  }
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) {
    old.replaceWith(fresh);
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (fresh.hasAttribute(name)) {
      old.setAttribute(name, fresh.getAttribute(name));
    } else if (name !== "aria-disabled") {
      old.removeAttribute(name);
    }
  }
  setChildren(old, [...fresh.childNodes]);
}

export function setChildren(node, children) {
  children.forEach((child, index) =>
    node.childNodes[index] ? patch(node.childNodes[index], child) : node.append(child));
  [...node.childNodes].slice(children.length).forEach((old) => old.remove());
}

// The same for children that have a data-key. An element never comes to stand for another key.
export function setKeyed(node, children) {
  const keys = new Set(children.map((child) => child.dataset.key));
  [...node.children].filter((old) => !keys.has(old.dataset.key)).forEach((old) => old.remove());
  const olds = new Map([...node.children].map((old) => [old.dataset.key, old]));
  children.forEach((child, index) => {
    const old = olds.get(child.dataset.key);
    olds.delete(child.dataset.key);
    if (old) {
      patch(old, child);
    }
    if (node.children[index] !== (old ?? child)) {
      node.insertBefore(old ?? child, node.children[index] ?? null);
    }
  });
  [...node.children].slice(children.length).forEach((old) => old.remove());
}

// Calls `change`, and scrolls so that the button under the pointer stays there, whatever has grown
// or shrunk above it.
export function keepingAim(change) {
  const aim = document.querySelector("main button:hover") ?? document.querySelector("main tr:hover");
  const top = aim?.getBoundingClientRect().top;
  change();
  if (aim?.isConnected) {
    scrollBy(0, aim.getBoundingClientRect().top - top);
  }
}

export const emptyRow = (text) =>
  html("tr", { "data-key": "" }, html("td", { class: "muted", colspan: 12 }, text));

// main.mjs acts on a click.
export function button(action, subject, text, label) {
  return html("button", {
    type: "button", class: "plain", "data-action": action, "data-subject": subject, "aria-label": label,
  }, text);
}

export function link(url) {
  return /^https?:\/\//i.test(url)
    ? html("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url)
    : html("span", {}, url);
}
