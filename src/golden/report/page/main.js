// The list of results, and the keys and buttons.

const PAN_PIXELS = 32;
const SLIDE_PERCENT = 5;
const VIEWS = ["side", "slider", "blink", "heat"];

const [report, keptPictures] = data;
const [stage, ticks] = [new Stage(), new Ticks()];
const results = report.results.map((result, index) => {
  const { name, status, accept } = result;
  const box = element("input", { type: "checkbox", disabled: !accept, ariaLabel: `Accept ${name}`, tabIndex: -1 });
  const link = element("a", { href: `#${new URLSearchParams({ case: name })}`, tabIndex: -1 }, name);
  const row = element("li", {}, box, link);
  row.dataset.status = link.dataset.status = status;
  return { ...result, pictures: keptPictures[index], text: searchable(`${status} ${name}`), row, box, link };
});
let listed = results;
let current = null;

function select(result) {
  if (current) current.row.ariaCurrent = null;
  current = result;
  $("main").hidden = !result;
  if (!result) return;
  result.row.ariaCurrent = "true";
  scrollListTo(result.row);
  address.replace({ case: result.name });
  const place = listed.indexOf(result);
  $("#place").textContent = `${place + 1} of ${listed.length}`;
  $("#previous").disabled = place === 0;
  $("#next").disabled = place === listed.length - 1;
  $("#status").textContent = $("#status").dataset.status = result.status;
  $("#name").textContent = result.name;
  $("#files").textContent = `expected: ${result.expected}` + (result.actual ? `\nactual: ${result.actual}` : "");
  $("#details").textContent = result.details.filter((line) => line !== `golden: ${result.expected}`).join("\n");
  $("#notice").textContent = notice(result);
  $("#tick").checked = ticks.has(result.name);
  offerCommand($("#accept"), [result]);
  offerDownload(result);
  $("#viewer").hidden = !result.pictures;
  stage.show(result.pictures ?? {}, result.comparison?.regions ?? []);
}

// Unlike scrollIntoView, it leaves the page where it is on a phone.
function scrollListTo(row) {
  const [list, { offsetTop, offsetHeight }] = [$("#list"), row];
  list.scrollTop = clamp(list.scrollTop, offsetTop + offsetHeight - list.clientHeight, offsetTop);
}

function notice({ pictures, status }) {
  const alone = "Run this one alone to see it in full.";
  if (pictures?.reduced) return `The report was nearly full, so these are previews. ${alone}`;
  const hadPictures = ["different", "missing"].includes(status);
  if (!pictures) return hadPictures ? `The report had no room for these pictures. ${alone}` : "";
  const hasFloats = [pictures.expected, pictures.actual].some((picture) => picture && !picture.is_true);
  return hasFloats ? "Floats are displayed in 8-bit sRGB, so light past white is clipped." : "";
}

function offerDownload({ name, pictures }) {
  const actual = pictures?.actual;
  const stem = name.split("/").pop().replace(/\.\w+$/, "");
  Object.assign($("#save"), {
    hidden: !actual || pictures.reduced,
    href: actual?.url ?? "",
    download: actual?.is_true ? `${stem}.png` : `${stem}.preview.png`,
    textContent: actual?.is_true ? "Save actual" : "Save 8-bit preview",
  });
}

function step(by) {
  const next = listed[listed.indexOf(current) + by];
  if (next) select(next);
}

// Lists the results that match the filter, and selects `wanted` if it is one of them.
function filter(wanted) {
  const matches = matcher($("#filter").value);
  listed = results.filter((result) => !(result.row.hidden = !matches(result.text)));
  $("#no-match").hidden = listed.length > 0;
  $("#tick-all").hidden = listed.filter((result) => result.accept).length < 2;
  address.replace({ filter: $("#filter").value });
  select(listed.includes(wanted) ? wanted : listed[0]);
}

function tick(some, isTicked) {
  ticks.set(some.filter((result) => result?.accept).map((result) => result.name), isTicked);
  for (const result of results) result.box.checked = ticks.has(result.name);
  $("#tick").checked = ticks.has(current?.name);
  $("#ticked span").textContent = `Accept ${ticks.size} ticked:`;
  offerCommand($("#ticked"), results.filter((result) => result.box.checked));
}

function setView(view, byHand) {
  address.replace({ view });
  stage.setView(view, byHand);
}

function followAddress() {
  const [name, view] = [address.get("case"), address.get("view")];
  const wanted = results.find((result) => result.name === name);
  $("#filter").value = address.get("filter");
  filter(wanted);
  if (name && !wanted) $("#notice").textContent = `This report has no result named ${name}.`;
  if (VIEWS.includes(view)) stage.setView(view);
}

const KEYS = {
  ...Object.fromEntries(VIEWS.map((view, index) => [index + 1, () => setView(view)])),
  j: () => step(1),
  k: () => step(-1),
  x: () => tick([current], !ticks.has(current?.name)),
  b: () => setView("blink", true),
  "[": () => stage.slide(-SLIDE_PERCENT),
  "]": () => stage.slide(SLIDE_PERCENT),
  "+": () => stage.zoom(1),
  "=": () => stage.zoom(1),
  "-": () => stage.zoom(-1),
  0: () => stage.fit(),
  f: () => stage.stepRegion(0),
  n: () => stage.stepRegion(1),
  p: () => stage.stepRegion(-1),
  "/": () => $("#filter").select(),
  arrowleft: () => stage.pan(-PAN_PIXELS, 0),
  arrowright: () => stage.pan(PAN_PIXELS, 0),
  arrowup: () => ($("#list").contains(document.activeElement) ? step(-1) : stage.pan(0, -PAN_PIXELS)),
  arrowdown: () => ($("#list").contains(document.activeElement) ? step(1) : stage.pan(0, PAN_PIXELS)),
};

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const isTheControls = key.startsWith("arrow") && event.target.matches("#split, #regions");
  if (event.target === $("#filter")) {
    if (["enter", "escape", "arrowdown"].includes(key)) $("#list").focus();
  } else if (KEYS[key] && !hasModifier(event) && !isTheControls) {
    event.preventDefault();
    KEYS[key]();
  }
};
$("main").onclick = ({ target }) => {
  const { view, key } = target.closest("button")?.dataset ?? {};
  if (view) setView(view);
  if (key) KEYS[key]();
};
for (const result of results) {
  result.box.onchange = () => tick([result], result.box.checked);
  result.link.onclick = (event) => {
    if (hasModifier(event)) return;
    event.preventDefault();
    select(result);
  };
  $("#list").append(result.row);
}
$("#tick").onchange = KEYS.x;
$("#tick-all").onclick = () => tick(listed, true);
$("#untick").onclick = () => tick(results, false);
$("#filter").oninput = () => filter(current);
onhashchange = followAddress;

$("#title").textContent = report.title;
$("#summary").textContent = report.summary;
$("#driver").textContent = report.driver;
$("#orphans").hidden = !report.orphans.length;
$("#orphans summary").textContent = `Goldens that no case uses: ${report.orphans.length}`;
$("#orphans pre").textContent = report.orphans.join("\n");
followAddress();
tick([], false);
