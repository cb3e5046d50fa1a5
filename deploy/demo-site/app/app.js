// The shop as a single-page application, for docs/rendering.md.

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function listing(products) {
  const shelf = element("p", {className: "shelf"});
  for (const [id, {name}] of Object.entries(products)) {
    shelf.append(element("a", {href: `#/${id}`, textContent: name}));
  }
  return [element("h1", {textContent: "The Harbour Shop"}), shelf];
}

function details({name, price}) {
  return [element("h1", {textContent: name}), element("p", {className: "price", textContent: price})];
}

async function show() {
  const products = await (await fetch("products.json")).json();
  const product = products[location.hash.slice("#/".length)];
  document.querySelector("main").replaceChildren(...(product ? details(product) : listing(products)));
}

addEventListener("hashchange", show);
show();
