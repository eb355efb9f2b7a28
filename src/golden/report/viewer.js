"use strict";

// Users' text reaches the page only through textContent.
const $ = (selector) => document.querySelector(selector);
const [report, keptPictures] = JSON.parse($("#data").textContent);
report.results.forEach((result, index) => (result.pictures = keptPictures[index]));
const [stage, list, split] = [$("#stage"), $("#list"), $("#split")];
const KINDS = ["expected", "actual", "heat"];
const BLINK_MS = 500;

// The camera looks at picture pixel (x, y), at `zoom` screen pixels to one.
const camera = { x: 0, y: 0, zoom: 1, fitted: true };
const state = { index: -1, view: "side", blinkActual: false, timer: 0 };
const current = () => report.results[state.index];
const pictures = () => current()?.pictures ?? {};
const fault = () => current()?.comparison?.rules.find((rule) => !rule.passed)?.region;
const hasView = (view) => view === "side" || (view === "heat" ? pictures().heat : pictures().expected && pictures().actual);
const shownView = () => (hasView(state.view) ? state.view : "side");
const pane = () => (stage.querySelector("figure:not([hidden])") ?? stage).getBoundingClientRect();

const rows = report.results.map((result, index) => {
  const row = document.createElement("li");
  Object.assign(row, { id: `result-${index}`, textContent: result.name, role: "option" });
  row.dataset.status = result.status;
  row.onclick = () => select(index);
  return row;
});

function select(index) {
  rows[state.index]?.removeAttribute("aria-selected");
  state.index = index;
  rows[index].setAttribute("aria-selected", "true");
  rows[index].scrollIntoView({ block: "nearest" });
  list.setAttribute("aria-activedescendant", rows[index].id);
  const result = current();
  $("#status").textContent = $("#status").dataset.status = result.status;
  $("#name").textContent = result.name;
  $("#details").textContent = result.details.join("\n");
  $("#accept").hidden = !result.accept;
  $("#accept code").textContent = result.accept;
  $("#notice").textContent = notice(result);
  $("#pixel").textContent = "";
  $("#tools").hidden = stage.hidden = !result.pictures;
  $("#save").hidden = !pictures().actual || pictures().reduced;
  Object.assign($("#save"), { href: pictures().actual?.url ?? "", download: "actual.png" });
  $('[data-key="f"]').disabled = !fault();
  for (const kind of KINDS.filter((kind) => pictures()[kind])) {
    const { url, width, height } = pictures()[kind];
    Object.assign($(`#${kind} img`), { src: url, width, height });
  }
  camera.fitted = true;
  draw();
}

function notice(result) {
  const alone = "Run this one alone to see it in full.";
  if (result.pictures?.reduced) return `The report was nearly full, so these are previews. ${alone}`;
  const hadPictures = ["different", "missing"].includes(result.status);
  return hadPictures && !result.pictures ? `The report had no room for these pictures. ${alone}` : "";
}

function step(by) {
  let index = state.index + by;
  while (rows[index]?.hidden) index += by;
  if (rows[index]) select(index);
}

function filter() {
  const words = $("#filter").value.toLowerCase().split(/\s+/);
  report.results.forEach(({ name, status }, index) => {
    rows[index].hidden = !words.every((word) => `${status} ${name}`.toLowerCase().includes(word));
  });
  const first = rows.findIndex((row) => !row.hidden);
  if (rows[state.index].hidden && first >= 0) select(first);
}

function draw() {
  const view = (stage.dataset.view = shownView());
  const blinked = state.blinkActual ? "actual" : "expected";
  const shown = { side: ["expected", "actual"], slider: ["expected", "actual"], blink: [blinked], heat: ["heat"] }[view];
  for (const kind of KINDS) $(`#${kind}`).hidden = !shown.includes(kind) || !pictures()[kind];
  for (const button of document.querySelectorAll("button[data-view]")) {
    button.ariaPressed = button.dataset.view === view;
    button.disabled = !hasView(button.dataset.view);
  }
  split.hidden = view !== "slider";
  if (!stage.hidden) place();
}

function place() {
  if (camera.fitted) {
    const longest = (side) => Math.max(...KINDS.map((kind) => pictures()[kind]?.[side] ?? 1));
    frame({ x: 0, y: 0, width: longest("width"), height: longest("height") }, 1);
  }
  const { left, top } = corner();
  stage.style.setProperty("--split", `${split.value}%`);
  stage.style.setProperty("--rendering", camera.zoom >= 1 ? "pixelated" : "auto");
  $("#zoom").textContent = `${Math.round(camera.zoom * 100)}%`;
  for (const image of stage.querySelectorAll("img")) {
    image.style.transform = `translate(${left}px, ${top}px) scale(${camera.zoom})`;
  }
  const region = fault();
  for (const mark of stage.querySelectorAll("i")) {
    mark.hidden = !region;
    if (!region) continue;
    const [x, y, width, height] = [region.x, region.y, region.width, region.height].map((value) => value * camera.zoom);
    Object.assign(mark.style, { left: `${left + x}px`, top: `${top + y}px`, width: `${width}px`, height: `${height}px` });
  }
}

// Where the picture's top left corner lies in a pane.
function corner() {
  const { width, height } = pane();
  return { left: Math.round(width / 2 - camera.x * camera.zoom), top: Math.round(height / 2 - camera.y * camera.zoom) };
}

// Centres a region, so that it fills `share` of a pane. Whole zooms keep pixels square.
function frame({ x, y, width, height }, share) {
  const zoom = Math.min(share * Math.min(pane().width / width, pane().height / height), 32);
  Object.assign(camera, { x: x + width / 2, y: y + height / 2, zoom: zoom > 2 ? Math.floor(zoom) : zoom });
}

function moveCamera(change) {
  camera.fitted = false;
  change();
  draw();
  readPixel(camera);
}

const pan = (x, y) => moveCamera(() => Object.assign(camera, { x: camera.x + x / camera.zoom, y: camera.y + y / camera.zoom }));

// Zooms by a power of two, and keeps the picture's point `about` where it is on the screen.
function zoom(steps, about = camera) {
  const next = Math.min(Math.max(2 ** (Math.round(Math.log2(camera.zoom)) + steps), 1 / 64), 128);
  const toward = (axis) => about[axis] + ((camera[axis] - about[axis]) * camera.zoom) / next;
  moveCamera(() => Object.assign(camera, { x: toward("x"), y: toward("y"), zoom: next }));
}

function pointAt(event) {
  const box = (event.target.closest("figure") ?? stage).getBoundingClientRect();
  const { left, top } = corner();
  return { x: (event.clientX - box.left - left) / camera.zoom, y: (event.clientY - box.top - top) / camera.zoom };
}

const probe = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

function readPixel(point) {
  const [x, y] = [Math.floor(point.x), Math.floor(point.y)];
  const holds = (picture) => picture && x >= 0 && y >= 0 && x < picture.width && y < picture.height;
  const readable = (kind) => holds(pictures()[kind]) && !pictures().reduced && $(`#${kind} img`).complete;
  const readings = ["expected", "actual"].filter(readable).map((kind) => {
    probe.clearRect(0, 0, 1, 1);
    probe.drawImage($(`#${kind} img`), -x, -y);
    return `${kind} ${probe.getImageData(0, 0, 1, 1).data.join(" ")}`;
  });
  $("#pixel").textContent = readings.length ? `${x},${y}: ${readings.join(" · ")}` : "";
}

function blink() {
  state.blinkActual = !state.blinkActual;
  draw();
}

function setView(view, byHand = matchMedia("(prefers-reduced-motion)").matches) {
  state.view = view;
  clearInterval(state.timer);
  if (view === "blink" && !byHand) state.timer = setInterval(blink, BLINK_MS);
  blink();
}

function slide(by) {
  split.valueAsNumber += by;
  setView("slider");
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  1: () => setView("side"),
  2: () => setView("slider"),
  3: () => setView("blink"),
  4: () => setView("heat"),
  b: () => setView("blink", true),
  "[": () => slide(-5),
  "]": () => slide(5),
  "+": () => zoom(1),
  "=": () => zoom(1),
  "-": () => zoom(-1),
  0: () => ((camera.fitted = true), draw()),
  f: () => fault() && moveCamera(() => frame(fault(), 0.5)),
  "/": () => $("#filter").select(),
  arrowleft: () => pan(-32, 0),
  arrowright: () => pan(32, 0),
  arrowup: () => (document.activeElement === list ? step(-1) : pan(0, -32)),
  arrowdown: () => (document.activeElement === list ? step(1) : pan(0, 32)),
};

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (event.target === $("#filter")) {
    if (["enter", "escape", "arrowdown"].includes(key)) list.focus();
  } else if (KEYS[key] && !event.ctrlKey && !event.metaKey && !event.altKey && !(event.target === split && key.startsWith("arrow"))) {
    event.preventDefault();
    KEYS[key]();
  }
};
$("#tools").onclick = ({ target }) => {
  const { view, key } = target.closest("button")?.dataset ?? {};
  if (view) setView(view);
  if (key) KEYS[key]();
};
stage.onpointermove = (event) => (event.buttons ? pan(-event.movementX, -event.movementY) : readPixel(pointAt(event)));
let wheel = 0;
stage.onwheel = (event) => {
  event.preventDefault();
  // A touchpad sends many small turns, which add up to one step.
  wheel += event.deltaY;
  if (Math.abs(wheel) < 50) return;
  zoom(-Math.sign(wheel), pointAt(event));
  wheel = 0;
};
$("#filter").oninput = filter;
split.oninput = window.onresize = draw;

$("#title").textContent = report.title;
$("#summary").textContent = report.summary;
$("#driver").textContent = report.driver;
$("#orphans").hidden = !report.orphans.length;
$("#orphans summary").textContent = `Goldens that no case uses: ${report.orphans.length}`;
$("#orphans pre").textContent = report.orphans.join("\n");
list.replaceChildren(rows.reduce((all, row) => (all.append(row), all), new DocumentFragment()));
if (rows.length) select(0);
