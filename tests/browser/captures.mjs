// Rel4.10 captures and PNG files, written here so that their pixels can be known without our own encoders.

import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { crc32, deflateSync } from "node:zlib";

export const CENTRE = [416, 256];
export const committed = (name) => fileURLToPath(new URL(`../../captures/${name}.raw.bin`, import.meta.url));

const floats = (...values) => [...new Uint32Array(new Float32Array(values).buffer)];
const zeros = (count) => Array(count).fill(0);
export const record = (action, ...words) => Buffer.from(new Uint32Array([0x4d585056, 4 + 4 * words.length, action, ...words]).buffer);
export const paint = (material, ...rgb) => record(3, material, 11, ...zeros(10), ...floats(...rgb), ...zeros(8));
/** At the origin, unrotated. */
export const camera = () => record(31, 3, 0, ...floats(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0));
export const commit = () => record(9, 0);

/** Geogroup MATERIAL + 1 and geometry MATERIAL + 2, unless `geogroup` says otherwise. */
export function square(material, size, z, { x = 0, y = 0, geogroup = material + 1 } = {}) {
  const geometry = geogroup + 1;
  const corners = [[-1, -1], [1, -1], [1, 1], [-1, 1]].flatMap(([across, up]) => [x + across * size, y + up * size, z]);
  return Buffer.concat([
    record(3, geogroup, 9, ...zeros(14), material, 0, 0, 0),
    record(1, 10, geometry),
    record(23, geometry, 0, 4, 3, 1, 1, 5, 4, ...floats(1)),
    record(23, ...floats(...corners)),
    record(25, geometry, 1, 5, 0),
    record(25, 0, 1, 2, 3, 0),
    record(11, geogroup, geometry),
  ]);
}

/** A small square whose red is the frame's number, before a large blue one. */
export const opening = () => Buffer.concat([square(10, 2, -20), square(20, 20, -60), paint(20, 0, 0, 1)]);
export const frames = (first, count) => Buffer.concat(zeros(count).flatMap((_, index) => [paint(10, (first + index) / 255, 1, 0), commit()]));

/** A red square in the middle of the default view, 208 pixels a side, with each frame's blue. */
export const blues = (...values) => Buffer.concat([square(11, 25, -130), ...values.flatMap((blue) => [paint(11, 1, 0, blue), commit()])]);

/** A square in RGBA of 8 or 16 bits. `rgba` is one colour, or gives that of each x and y. `extras` are further chunks, by kind. */
export function png(side, bits, rgba, extras = {}) {
  const bigEndian = (...values) => Buffer.from(Uint32Array.from(values).buffer).swap32();
  const chunk = (kind, data) => {
    const body = Buffer.concat([Buffer.from(kind), data]);
    return Buffer.concat([bigEndian(data.length), body, bigEndian(crc32(body))]);
  };
  const colourAt = Array.isArray(rgba) ? () => rgba : rgba;
  const pixel = (x, y) => colourAt(x, y).flatMap((value) => (bits === 8 ? value : [value >> 8, value & 255]));
  const row = (_, y) => Buffer.from([0, ...zeros(side).flatMap((_, x) => pixel(x, y))]);
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([bigEndian(side, side), Buffer.from([bits, 6, 0, 0, 0])])),
    ...Object.entries(extras).map(([kind, data]) => chunk(kind, data)),
    chunk("IDAT", deflateSync(Buffer.concat(zeros(side).map(row)))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

export function save(folder, name, ...parts) {
  const file = path.join(folder, name);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, Buffer.concat(parts));
  return file;
}
