"use strict";

const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);

// Strings become text nodes, so no name or message is ever read as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey;

// Text as a search sees it: without case or accents, however those are composed.
const searchable = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

// A test for searchable text that holds every word of `query`.
function matcher(query) {
  const words = searchable(query).split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

// The page's state is kept after the # of its address, so links, reloads and Back all keep it.
const address = {
  get: (key) => new URLSearchParams(location.hash.slice(1)).get(key) ?? "",

  with(changes) {
    const state = { ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))), ...changes };
    return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
  },

  replace(changes) {
    history.replaceState(history.state, "", this.with(changes));
  },
};

