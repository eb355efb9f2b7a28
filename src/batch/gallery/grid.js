// A grid as tall as all of its cards, which holds only those near the window. The browser can so restore any position.

const MIN_CARD_WIDTH = 200;
const CAPTION_HEIGHT = 48;
const GAP = 12;
const SPARE_ROWS = 2;

class Grid {
  #node;
  #cardOf;
  #items = [];
  // The cards in the page, by their items' indices.
  #cards = new Map();

  constructor(node, cardOf) {
    [this.#node, this.#cardOf] = [node, cardOf];
    addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw())).observe(node);
  }

  show(items) {
    this.#items = items;
    this.#cards.clear();
    this.#node.replaceChildren();
    this.#draw();
  }

  #draw() {
    const room = this.#node.clientWidth + GAP;
    const columns = Math.max(Math.floor(room / (MIN_CARD_WIDTH + GAP)), 2);
    const [across, down] = [room / columns, Math.round(room / columns) + CAPTION_HEIGHT];
    this.#node.style.height = `${Math.ceil(this.#items.length / columns) * down}px`;
    const top = -this.#node.getBoundingClientRect().top;
    const first = Math.max(Math.floor(top / down) - SPARE_ROWS, 0) * columns;
    const end = Math.min((Math.ceil((top + innerHeight) / down) + SPARE_ROWS) * columns, this.#items.length);
    for (const [index, card] of this.#cards) {
      if (index >= first && index < end) continue;
      card.remove();
      this.#cards.delete(index);
    }
    for (let index = first; index < end; index++) {
      const card = this.#cards.get(index) ?? this.#add(index);
      const [left, row] = [(index % columns) * across, Math.floor(index / columns)];
      card.style.cssText = `left: ${left}px; top: ${row * down}px; width: ${across - GAP}px; height: ${down - GAP}px`;
    }
  }

  // Cards stay in their items' order, which is the order of the Tab key.
  #add(index) {
    const [card, before] = [this.#cardOf(this.#items[index]), this.#cards.get(index - 1)];
    if (before) before.after(card);
    else this.#node.prepend(card);
    this.#cards.set(index, card);
    return card;
  }
}

