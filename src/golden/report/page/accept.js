// The commands that accept pictures.

const COPIED_MS = 1500;

// Fills in a box with the one command that accepts these results, or hides it if there are none.
function offerCommand(box, results) {
  const accepts = results.map((result) => result?.accept).filter(Boolean);
  const [code, button] = [box.querySelector("code"), box.querySelector(".copy")];
  box.hidden = !accepts.length;
  code.textContent = [accepts[0]?.command, ...accepts.map((accept) => accept.choice)].filter(Boolean).join(" ");
  button.onclick = async () => {
    button.textContent = (await copy(code)) ? "Copied" : "Copy by hand";
    setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
  };
}

async function copy(node) {
  try {
    await navigator.clipboard.writeText(node.textContent);
    return true;
  } catch {
    // A page that is served over plain HTTP has no clipboard object.
    getSelection().selectAllChildren(node);
    return document.execCommand("copy");
  }
}

// The ticked results' names. They last as long as the tab, and only for this very report.
class Ticks extends Set {
  #key = `ticks ${location.pathname} ${document.lastModified}`;

  constructor() {
    super();
    this.#withStorage((storage) => JSON.parse(storage.getItem(this.#key) ?? "[]").forEach((name) => this.add(name)));
  }

  set(names, isTicked) {
    names.forEach((name) => (isTicked ? this.add(name) : this.delete(name)));
    this.#withStorage((storage) => storage.setItem(this.#key, JSON.stringify([...this])));
  }

  #withStorage(use) {
    try {
      use(sessionStorage);
    } catch {
      // A sandboxed frame has no storage, and its ticks last until a reload.
    }
  }
}

