// One input's outputs, and the dialog that shows them.

// A card takes the smallest size that has this many pixels.
const CARD_PIXELS = 256 * 256;

// Sorts out the endings of an input's outputs, such as `.512.view03.png`. Only several sizes are named in them.
function outputsOf(endings) {
  const files = endings.map((ending) => {
    const [size = "", width = 0, height = width] = ending.match(/^\.(\d+)(?:x(\d+))?(?=\.)/) ?? [];
    const label = ending.slice(size.length + 1).replace(/\.?\w+$/, "");
    const tag = /\.(mp4|webm)$/.test(ending) ? "video" : /\.(a?png|jpg|webp|gif)$/.test(ending) ? "img" : null;
    return { ending, pixels: width * height, label, tag };
  });
  const shown = files.filter((file) => file.tag).sort((a, b) => a.pixels - b.pixels);
  const views = shown.filter((file) => file.pixels === shown.at(-1).pixels);
  return { endings, views, cover: shown.find((file) => file.pixels >= CARD_PIXELS) ?? views[0] };
}

function media({ name, stem }, { ending, tag }, properties) {
  const usual = tag === "video" ? { muted: true, loop: true, playsInline: true, preload: "metadata" } : { alt: name };
  const node = element(tag, { ...usual, ...properties, src: stem + ending });
  node.onerror = () => node.replaceWith(element("p", {}, `${name}${ending} is gone, or this browser cannot show it.`));
  return node;
}

function showDetail(input) {
  const { name, stem, outputs, error, warnings } = input;
  const button = (view) => {
    const face = element("span", { className: "frame" }, media(input, view, { loading: "lazy" }));
    return element("button", { onclick: () => showView(input, view) }, face, view.label);
  };
  const link = (ending) => element("a", { href: stem + ending }, ending.slice(1));
  $("#name").textContent = name;
  $("#error").textContent = error;
  $("#views").replaceChildren(...(outputs.views.length > 1 ? outputs.views.map(button) : []));
  $("#warnings").replaceChildren(...warnings.map((text) => element("li", {}, text)));
  $("#files").replaceChildren(...outputs.endings.map(link));
  showView(input, outputs.views[0]);
}

function showView(input, view) {
  const large = view && media(input, view, view.tag === "video" && { autoplay: true, controls: true });
  $("#large").hidden = !view;
  $("#large").replaceChildren(large ?? "");
  input.outputs.views.forEach((other, index) => $("#views").children[index]?.setAttribute("aria-pressed", other === view));
  showFacts(input, {});
  if (large) large.onload = large.onloadedmetadata = () => large.isConnected && showFacts(input, large);
}

function showFacts({ name, status, bytes, uses }, { naturalWidth, naturalHeight, videoWidth, videoHeight, duration }) {
  const [width, height] = [naturalWidth ?? videoWidth, naturalHeight ?? videoHeight];
  const facts = {
    Result: { ok: "made", cached: "made by an earlier run" }[status] ?? status,
    Input: [name.match(/\.(\w+)$/)?.[1].toUpperCase(), bytes !== null && fileSize(bytes)].filter(Boolean).join(", "),
    Uses: uses && counted(uses, "other file"),
    Picture: width && `${width}×${height}`,
    Length: duration && `${duration.toFixed(1)} s`,
  };
  const known = Object.entries(facts).filter(([, value]) => value);
  $("#facts").replaceChildren(...known.flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]));
}

function fileSize(bytes) {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 3);
  return power ? `${(bytes / 1000 ** power).toFixed(1)} ${"kMG"[power - 1]}B` : counted(bytes, "byte");
}

