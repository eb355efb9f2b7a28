// The tabs, the search and the cards. Each changes the page's address, and the page follows that.

const TABS = {
  All: () => true,
  Failed: (input) => input.status === "failed",
  Warnings: (input) => input.warnings.length > 0,
  Skipped: (input) => input.status === "skipped",
};
const WRITTEN = new Date(document.lastModified).toLocaleString();

const outputLists = data.endings.map(outputsOf);
const inputs = data.inputs.map(([name, path, endings, error, warnings, status, bytes, uses]) => {
  return { name, stem: `./${path}`, outputs: outputLists[endings], error, warnings, status, bytes, uses };
});
const grid = new Grid($("#cards"), card);
const shown = { tab: null, search: null, inputs: [], open: null };

function card(input) {
  const { name, outputs, error, warnings, status } = input;
  const face = outputs.cover ? media(input, outputs.cover) : element("p", {}, error ?? "No preview");
  const notes = [
    outputs.views.length > 1 ? counted(outputs.views.length, "view") : "",
    warnings.length ? element("span", { className: "warnings" }, counted(warnings.length, "warning")) : "",
  ];
  const caption = element("span", { className: "caption" }, element("bdi", {}, name), element("small", {}, ...notes));
  const link = element("a", { className: `card ${status}`, href: address.with({ open: name }), title: name });
  link.append(element("span", { className: "frame" }, face), caption);
  link.onclick = (event) => {
    if (hasModifier(event)) return;
    event.preventDefault();
    history.pushState("opened", "", link.href);
    followAddress();
  };
  if (face.play) {
    // Leaving the card at once interrupts the request to play, which is no error.
    link.onpointerenter = () => face.play().catch(() => {});
    link.onpointerleave = () => face.pause();
  }
  return link;
}

function showMatches(tab, search) {
  const matches = matcher(search);
  const textOf = (input) => (input.text ??= searchable([input.name, input.error, ...input.warnings].join("\n")));
  Object.assign(shown, { tab, search });
  shown.inputs = inputs.filter((input) => TABS[tab](input) && (!search || matches(textOf(input))));
  for (const button of $("#tabs").children) button.ariaPressed = button.name === tab;
  $("#search").value = search;
  $("#count").textContent = `${shown.inputs.length} of ${inputs.length}, as of ${WRITTEN}`;
  $("#no-match").hidden = shown.inputs.length > 0;
  grid.show(shown.inputs);
}

function followAddress() {
  const tab = Object.hasOwn(TABS, address.get("tab")) ? address.get("tab") : "All";
  const [search, name] = [address.get("search"), address.get("open")];
  if (tab !== shown.tab || search !== shown.search) showMatches(tab, search);
  shown.open = name && inputs.find((input) => input.name === name);
  if (!shown.open) {
    $("#large").replaceChildren();
    return $("#detail").close();
  }
  showDetail(shown.open);
  $("#previous").disabled = !neighbour(-1);
  $("#next").disabled = !neighbour(1);
  if (!$("#detail").open) $("#detail").showModal();
}

function change(state) {
  address.replace(state);
  followAddress();
}

function narrow(state) {
  scrollTo(0, 0);
  change(state);
}

const neighbour = (by) => shown.inputs[shown.inputs.indexOf(shown.open) + by];
const step = (by) => neighbour(by) && change({ open: neighbour(by).name });
// A dialog that a link opened has no grid behind it in the history.
const closeDetail = () => (history.state === "opened" ? history.back() : change({ open: "" }));

for (const [name, test] of Object.entries(TABS)) {
  const label = `${name} ${inputs.filter(test).length}`;
  $("#tabs").append(element("button", { name, onclick: () => narrow({ tab: name }) }, label));
}
$("#search").oninput = () => narrow({ search: $("#search").value });
$("#previous").onclick = () => step(-1);
$("#next").onclick = () => step(1);
$("#close").onclick = closeDetail;
$("#detail").onclick = ({ target }) => target === $("#detail") && closeDetail();
$("#detail").oncancel = (event) => {
  event.preventDefault();
  closeDetail();
};
document.onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && shown.open && !hasModifier(event) && !event.target.matches("video")) step(by);
};
onpopstate = followAddress;
followAddress();
