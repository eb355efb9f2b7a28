// A reader for the report's own PNG files. A canvas would round their numbers to 8 bits and multiply them by alpha.

const CHANNELS_BY_COLOR_TYPE = { 0: 1, 2: 3, 4: 2, 6: 4 };

// Gives `bytesAt(x, y)`, which is a view of one pixel's big-endian samples.
async function readPng(url) {
  const text = atob(url.slice(url.indexOf(",") + 1));
  const file = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const view = new DataView(file.buffer);
  const [width, depth, channels] = [view.getUint32(16), file[24], CHANNELS_BY_COLOR_TYPE[file[25]]];
  const chunks = [];
  for (let at = 8; at < file.length; at += 12 + view.getUint32(at)) {
    if (text.startsWith("IDAT", at + 4)) chunks.push(file.subarray(at + 8, at + 8 + view.getUint32(at)));
  }
  const inflated = new Blob(chunks).stream().pipeThrough(new DecompressionStream("deflate"));
  const rows = new Uint8Array(await new Response(inflated).arrayBuffer());
  const pixel = (channels * depth) / 8;
  const stride = 1 + width * pixel;
  unfilter(rows, stride, pixel);
  return { width, depth, channels, bytesAt: (x, y) => new DataView(rows.buffer, y * stride + 1 + x * pixel, pixel) };
}

function unfilter(rows, stride, pixel) {
  const predictors = [() => 0, (left) => left, (_, up) => up, (left, up) => (left + up) >> 1, paeth];
  for (let start = 0; start < rows.length; start += stride) {
    const predict = predictors[rows[start]];
    for (let at = start + 1; at < start + stride; at++) {
      const hasLeft = at - pixel > start;
      const up = start ? rows[at - stride] : 0;
      const corner = start && hasLeft ? rows[at - stride - pixel] : 0;
      rows[at] += predict(hasLeft ? rows[at - pixel] : 0, up, corner);
    }
  }
}

function paeth(left, up, corner) {
  const toLeft = Math.abs(up - corner);
  const toUp = Math.abs(left - corner);
  const toCorner = Math.abs(left + up - 2 * corner);
  if (toLeft <= toUp && toLeft <= toCorner) return left;
  return toUp <= toCorner ? up : corner;
}

