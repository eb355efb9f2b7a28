"use strict";
const AT_ONCE = 120;
const byId = (id) => document.getElementById(id);
const inputs = JSON.parse(byId("data").textContent).map(([name, stem, endings, error, warnings, status]) => (
  { name, stem: `./${stem}`, endings, error, warnings, status, text: [name, error, ...warnings].join("\n").toLowerCase() }
));
const filters = {
  All: () => true,
  Failed: (input) => input.status === "failed",
  Warnings: (input) => input.warnings.length > 0,
  Skipped: (input) => input.status === "skipped",
};
let filter = filters.All;
let matches = [];

// Strings become text nodes, so no name or message is ever read as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function preview({ name, stem, endings: [first], error }) {
  if (error !== null) return element("p", { className: "frame" }, error);
  const isPicture = /\.(a?png|jpg|webp|gif)$/.test(first);
  const face = isPicture ? element("img", { src: stem + first, alt: name, loading: "lazy" }) : "Open";
  return element("a", { className: "frame", href: stem + first }, face);
}

function folded(className, noun, items) {
  const summary = element("summary", {}, `${items.length} ${noun}${items.length === 1 ? "" : "s"}`);
  return element("details", { className }, summary, ...items);
}

function card(input) {
  const { name, stem, endings, warnings, status } = input;
  const caption = element("figcaption", {}, element("bdi", {}, name));
  const link = (ending) => element("a", { href: stem + ending }, ending.slice(1));
  if (endings.length > 1) caption.append(folded("files", "file", endings.map(link)));
  if (warnings.length) caption.append(folded("warnings", "warning", warnings.map((text) => element("p", {}, text))));
  return element("figure", { className: status }, preview(input), caption);
}

function showMore() {
  const shown = byId("cards").childElementCount;
  byId("cards").append(...matches.slice(shown, shown + AT_ONCE).map(card));
  byId("more").hidden = shown + AT_ONCE >= matches.length;
}

function showFirst() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  matches = inputs.filter((input) => filter(input) && words.every((word) => input.text.includes(word)));
  byId("count").textContent = `${matches.length} of ${inputs.length}`;
  byId("cards").replaceChildren();
  scrollTo(0, 0);
  showMore();
}

for (const [label, test] of Object.entries(filters)) {
  const button = element("button", { ariaPressed: test === filter }, `${label} ${inputs.filter(test).length}`);
  button.onclick = () => {
    filter = test;
    for (const other of byId("filters").children) other.ariaPressed = other === button;
    showFirst();
  };
  byId("filters").append(button);
}
byId("search").oninput = showFirst;
byId("more").onclick = showMore;
new IntersectionObserver(([more]) => more.isIntersecting && showMore(), { rootMargin: "600px" }).observe(byId("more"));
showFirst();
