// The pictures of one result: their views, the camera and the failing regions.

const KINDS = ["expected", "actual", "heat"];
const BLINK_MS = 500;
const [MIN_ZOOM, MAX_ZOOM, MAX_FRAMING_ZOOM] = [1 / 64, 128, 32];
// A touchpad sends many small turns, which add up to one step.
const WHEEL_STEP = 50;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

class Stage {
  #node = $("#stage");
  #readout = new Readout();
  #pictures = {};
  #regions = [];
  #region = -1;
  #view = "side";
  #blink = { onActual: false, timer: 0 };
  // It looks at picture pixel (x, y), at `zoom` screen pixels to one.
  #camera = { x: 0, y: 0, zoom: 1, fitted: true };
  #pointers = new Map();
  #wheel = 0;

  constructor() {
    this.#node.onpointerdown = (event) => this.#press(event);
    this.#node.onpointermove = (event) => this.#move(event);
    this.#node.onpointerup = this.#node.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    this.#node.onwheel = (event) => this.#turnWheel(event);
    $("#regions").onchange = ({ target }) => this.#showRegion(target.selectedIndex - 1);
    $("#split").oninput = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(this.#node);
  }

  show(pictures, regions) {
    [this.#pictures, this.#regions] = [pictures, regions];
    this.#readout.show(pictures);
    for (const kind of KINDS.filter((kind) => pictures[kind])) {
      const { url, width, height } = pictures[kind];
      Object.assign($(`#${kind} img`), { src: url, width, height });
      $(`#${kind} .marks`).replaceChildren(...regions.map(Stage.#mark));
    }
    const option = ({ x, y, width, height, rules }, index) =>
      new Option(`${index + 1} of ${regions.length}: ${width}×${height} at ${x},${y} (${rules.join(", ")})`);
    $("#regions").replaceChildren(new Option(counted(regions.length, "failing region")), ...regions.map(option));
    $("#region-tools").hidden = !regions.length;
    this.fit();
  }

  static #mark(region) {
    const mark = element("i");
    for (const side of ["x", "y", "width", "height"]) mark.style.setProperty(`--${side}`, region[side]);
    return mark;
  }

  setView(view, byHand = matchMedia("(prefers-reduced-motion)").matches) {
    const flip = () => {
      this.#blink.onActual = !this.#blink.onActual;
      this.#draw();
    };
    this.#view = view;
    clearInterval(this.#blink.timer);
    if (view === "blink" && !byHand) this.#blink.timer = setInterval(flip, BLINK_MS);
    flip();
  }

  slide(percent) {
    $("#split").valueAsNumber += percent;
    this.setView("slider");
  }

  fit() {
    this.#showRegion(-1);
  }

  // With a step of 0, it goes back to the current region.
  stepRegion(by) {
    const count = this.#regions.length;
    if (!count) return;
    this.#showRegion(this.#region < 0 ? (by < 0 ? count - 1 : 0) : (this.#region + by + count) % count);
  }

  pan(right, down) {
    const { x, y, zoom } = this.#camera;
    this.#moveCamera({ x: x + right / zoom, y: y + down / zoom });
  }

  // Whole powers of two keep pixels square.
  zoom(steps, about = this.#camera) {
    this.#zoomTo(2 ** (Math.round(Math.log2(this.#camera.zoom)) + steps), about);
  }

  // Keeps the picture's point `about` where it is on the screen.
  #zoomTo(wanted, about) {
    const zoom = clamp(wanted, MIN_ZOOM, MAX_ZOOM);
    const toward = (axis) => about[axis] + ((this.#camera[axis] - about[axis]) * this.#camera.zoom) / zoom;
    this.#moveCamera({ x: toward("x"), y: toward("y"), zoom });
  }

  // A region of -1 is the whole picture.
  #showRegion(index) {
    this.#region = index;
    $("#regions").selectedIndex = index + 1;
    for (const marks of this.#node.querySelectorAll(".marks")) {
      marks.querySelector(".current")?.classList.remove("current");
      marks.children[index]?.classList.add("current");
    }
    if (index >= 0) return this.#moveCamera(this.#framing(this.#regions[index], 0.5));
    this.#camera.fitted = true;
    this.#draw();
  }

  #moveCamera(change) {
    Object.assign(this.#camera, change, { fitted: false });
    this.#draw();
    this.#readout.read(this.#camera);
  }

  // The camera that centres a region, so that it fills `share` of a pane.
  #framing({ x, y, width, height }, share) {
    const pane = this.#pane();
    const zoom = Math.min(share * Math.min(pane.width / width, pane.height / height), MAX_FRAMING_ZOOM);
    return { x: x + width / 2, y: y + height / 2, zoom: zoom > 2 ? Math.floor(zoom) : zoom };
  }

  #pane() {
    return (this.#node.querySelector("figure:not([hidden])") ?? this.#node).getBoundingClientRect();
  }

  // Where the picture's top left corner lies in a pane.
  #corner() {
    const [{ width, height }, { x, y, zoom }] = [this.#pane(), this.#camera];
    return { left: Math.round(width / 2 - x * zoom), top: Math.round(height / 2 - y * zoom) };
  }

  #hasView(view) {
    const { expected, actual, heat } = this.#pictures;
    return view === "side" || Boolean(view === "heat" ? heat : expected && actual);
  }

  #draw() {
    const view = (this.#node.dataset.view = this.#hasView(this.#view) ? this.#view : "side");
    const shown = { blink: [this.#blink.onActual ? "actual" : "expected"], heat: ["heat"] }[view] ?? ["expected", "actual"];
    for (const kind of KINDS) $(`#${kind}`).hidden = !shown.includes(kind) || !this.#pictures[kind];
    for (const button of document.querySelectorAll("button[data-view]")) {
      button.ariaPressed = button.dataset.view === view;
      button.disabled = !this.#hasView(button.dataset.view);
    }
    $("#split").hidden = $("#divider").hidden = view !== "slider";
    $("#heat-legend").hidden = view !== "heat";
    this.#place();
  }

  #place() {
    if (this.#camera.fitted) {
      const longest = (side) => Math.max(...KINDS.map((kind) => this.#pictures[kind]?.[side] ?? 1));
      Object.assign(this.#camera, this.#framing({ x: 0, y: 0, width: longest("width"), height: longest("height") }, 1));
    }
    const [{ left, top }, { zoom, fitted }] = [this.#corner(), this.#camera];
    const rendering = zoom >= 1 ? "pixelated" : "auto";
    const variables = { left: `${left}px`, top: `${top}px`, zoom, rendering, split: `${$("#split").value}%` };
    for (const [name, value] of Object.entries(variables)) this.#node.style.setProperty(`--${name}`, value);
    this.#node.classList.toggle("fitted", fitted);
    $("#zoom").textContent = `${Math.round(zoom * 100)}%`;
  }

  #pointAt({ target, clientX, clientY }) {
    const [box, { left, top }] = [target.closest("figure")?.getBoundingClientRect() ?? this.#pane(), this.#corner()];
    return { x: (clientX - box.left - left) / this.#camera.zoom, y: (clientY - box.top - top) / this.#camera.zoom };
  }

  #press(event) {
    event.target.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    this.#readout.read(this.#pointAt(event));
  }

  // One pointer drags the divider or the picture, and two pinch.
  #move(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return this.#readout.read(this.#pointAt(event));
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (other) {
      const span = (pointer) => Math.hypot(pointer.clientX - other.clientX, pointer.clientY - other.clientY) || 1;
      this.#zoomTo((this.#camera.zoom * span(event)) / span(before), this.#pointAt(other));
    } else if (event.target === $("#divider")) {
      const { left, width } = this.#pane();
      $("#split").value = (100 * (event.clientX - left)) / width;
      this.#draw();
    } else if (event.pointerType !== "touch" || !this.#camera.fitted) {
      this.pan(before.clientX - event.clientX, before.clientY - event.clientY);
    }
  }

  #turnWheel(event) {
    event.preventDefault();
    this.#wheel += event.deltaY;
    if (Math.abs(this.#wheel) < WHEEL_STEP) return;
    this.zoom(-Math.sign(this.#wheel), this.#pointAt(event));
    this.#wheel = 0;
  }
}

