// The numbers of the pixel under the pointer.

class Readout {
  #pictures = {};
  // Those of the current pictures that have been decoded, as promises.
  #decoded = {};
  #latest = null;

  show(pictures) {
    [this.#pictures, this.#decoded, this.#latest] = [pictures.reduced ? {} : pictures, {}, null];
    $("#pixel").textContent = "";
  }

  async read(point) {
    const [x, y] = (this.#latest = [Math.floor(point.x), Math.floor(point.y)]);
    const request = this.#latest;
    const holds = (picture) => picture && x >= 0 && y >= 0 && x < picture.width && y < picture.height;
    const kinds = ["expected", "actual"].filter((kind) => holds(this.#pictures[kind]));
    const readings = await Promise.all(kinds.map((kind) => this.#reading(kind, x, y)));
    if (request === this.#latest) $("#pixel").textContent = kinds.length ? `${x},${y}: ${readings.join(" · ")}` : "";
  }

  async #reading(kind, x, y) {
    const picture = this.#pictures[kind];
    const png = await (this.#decoded[kind] ??= readPng(picture.floats ?? picture.url));
    const each = (count, sample) => Array.from({ length: count }, (_, channel) => sample(channel));
    if (picture.floats) {
      const channels = png.width / picture.width;
      const floats = each(channels, (channel) => png.bytesAt(x * channels + channel, y).getFloat32(0));
      return `${kind} ${floats.map((value) => Number(value.toPrecision(7))).join(" ")} (linear)`;
    }
    const [bytes, isDeep] = [png.bytesAt(x, y), png.depth === 16];
    const samples = each(png.channels, (channel) => (isDeep ? bytes.getUint16(2 * channel) : bytes.getUint8(channel)));
    // Grey and RGB are spelled out as RGBA, so that both sides read alike.
    if (png.channels % 2) samples.push(2 ** png.depth - 1);
    if (png.channels < 3) samples.unshift(samples[0], samples[0]);
    const note = picture.is_true ? "" : " (as displayed, not the file's floats)";
    return `${kind} ${samples.join(" ")}${isDeep ? " (16-bit)" : note}`;
  }
}

