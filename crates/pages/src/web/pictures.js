// Decoded pictures, and the exact values of their pixels.

/** What one 8-bit step is worth in 16 bits. */
export const STEP = 257;

/** The content of bytes in zlib format, as a `Response`. */
export const inflated = (bytes) => new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));

/** The parts of a PNG file that hold its samples. By the others a browser would turn the picture, or change its colours. */
function bareChunks(png) {
  const [parts, bytes] = [[png.subarray(0, 8)], new DataView(png.buffer, png.byteOffset, png.length)];
  for (let start = 8, end; start + 12 <= png.length; start = end) {
    end = start + 12 + bytes.getUint32(start);
    const kind = String.fromCharCode(...png.subarray(start + 4, start + 8));
    if (["IHDR", "PLTE", "tRNS", "IDAT", "IEND"].includes(kind)) parts.push(png.subarray(start, end));
  }
  return parts;
}

/**
 * A picture has a `width`, a `height`, and `pixels()` as `ImageData`. A canvas multiplies colours by alpha and keeps 8 bits.
 * So a file with alpha or 16-bit values comes with `deep`: its RGBA samples as little-endian 16-bit words, in zlib format.
 */
export async function decodePicture(png, deep) {
  const bitmap = await createImageBitmap(new Blob(bareChunks(png)));
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, 0, 0);
  bitmap.close();
  let image;
  const samples = deep && new Uint16Array(await inflated(deep).arrayBuffer());
  return { width, height, samples, pixels: () => (image ??= context.getImageData(0, 0, width, height)) };
}

/** The RGB picture that was used last. They take turns in one buffer, since fresh memory costs more than the copy. */
const staged = { pieces: null, image: new ImageData(1, 1) };

function stage(pieces, width, height) {
  if (staged.image.width !== width || staged.image.height !== height) staged.image = new ImageData(width, height);
  // The RGB goes at the end, and is spread from the start. So no byte is overwritten before it is read.
  const [bytes, pixels] = [new DataView(staged.image.data.buffer), width * height];
  let end = pixels;
  for (const piece of pieces) {
    new Uint8Array(bytes.buffer).set(piece, end);
    end += piece.length;
  }
  for (let pixel = 0; pixel < pixels; pixel++) {
    bytes.setInt32(4 * pixel, (bytes.getInt32(pixels + 3 * pixel - 1, true) >> 8) | (255 << 24), true);
  }
  staged.pieces = pieces;
  return staged.image;
}

/** From the pieces of its RGB bytes. */
export const pictureOfRgb = (pieces, [width, height]) => ({ width, height, pixels: () => (staged.pieces === pieces ? staged.image : stage(pieces, width, height)) });

const samplesOf = (picture) => picture.samples ?? picture.pixels().data;
const scaleOf = (samples) => (samples.BYTES_PER_ELEMENT === 1 ? STEP : 1);

/** Red, green, blue and alpha in 16 bits, or null outside the picture. */
export function valuesAt(picture, [x, y]) {
  if (x >= picture.width || y >= picture.height) return null;
  const [samples, start] = [samplesOf(picture), 4 * (y * picture.width + x)];
  return Array.from(samples.subarray(start, start + 4), (value) => value * scaleOf(samples));
}

export const liesIn = ([x, y], box) => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;

/** The first pixel at which two pictures of one size differ most, within the bounds and outside the `ignored` rectangles. */
export function greatestDifference(one, other, { left, top, right, bottom }, ignored) {
  const [a, b] = [one, other].map(samplesOf);
  const [scaleA, scaleB] = [a, b].map(scaleOf);
  let best = { delta: 0, pixel: [left, top] };
  for (let y = top; y <= bottom; y++) {
    for (let sample = 4 * left; sample < 4 * (right + 1); sample++) {
      const index = 4 * y * one.width + sample;
      const delta = Math.abs(a[index] * scaleA - b[index] * scaleB);
      if (delta > best.delta && !ignored.some((box) => liesIn([sample >> 2, y], box))) best = { delta, pixel: [sample >> 2, y] };
    }
  }
  return best.pixel;
}
