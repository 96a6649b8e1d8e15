// Decoded pictures, and the exact values of their pixels.

/** What one 8-bit step is worth in 16 bits. */
export const STEP = 257;

/** The content of bytes in zlib format, as a `Response`. */
export const inflated = (bytes) => new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));

/**
 * A canvas multiplies colours by alpha and keeps 8 bits. So a picture with alpha or 16-bit values
 * comes with `deep`: its RGBA samples as little-endian 16-bit words, in zlib format.
 */
export async function decodePicture(png, deep) {
  const bitmap = await createImageBitmap(new Blob([png]), { colorSpaceConversion: "none" });
  const picture = { bitmap, width: bitmap.width, height: bitmap.height };
  if (deep) picture.samples = new Uint16Array(await inflated(deep).arrayBuffer());
  return picture;
}

export async function pictureOfRgb(rgb, [width, height]) {
  // A word at a time is faster than a byte at a time. Every browser is little-endian.
  const words = new Uint32Array(width * height);
  for (let pixel = 0, byte = 0; pixel < words.length; pixel++, byte += 3) {
    words[pixel] = rgb[byte] | (rgb[byte + 1] << 8) | (rgb[byte + 2] << 16) | (255 << 24);
  }
  const samples = new Uint8ClampedArray(words.buffer);
  return { bitmap: await createImageBitmap(new ImageData(samples, width)), width, height, samples };
}

function samplesOf(picture) {
  if (!picture.samples) {
    const { bitmap, width, height } = picture;
    const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    context.drawImage(bitmap, 0, 0);
    picture.samples = context.getImageData(0, 0, width, height).data;
  }
  return picture.samples;
}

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
