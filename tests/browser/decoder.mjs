// A decoder for a protocol of two actions: node decoder.mjs CAPTURE [--rate N] [--no-ends]
// Action 50 sets the red of the first mech's arm, and action 51 ends a frame. Any other is an error.

import { openSync, readSync } from "node:fs";
import { parseArgs } from "node:util";
import { commit } from "./captures.mjs";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { rate: { type: "string", default: "60" }, "no-ends": { type: "boolean" } } });
const [START, VIEW, MATERIAL, MESH, GROUP, DRAW] = [16, 17, 20, 21, 22, 23];

const packer = (Type) => (...items) => Buffer.from(Type.from(items).buffer);
const [u32, f32, f64] = [Uint32Array, Float32Array, Float64Array].map(packer);
const offset = (value) => packer(BigInt64Array)(BigInt(value));

function send(kind, ...parts) {
  const body = Buffer.concat([Buffer.from("vpxm"), u32(kind), ...parts]);
  process.stdout.write(Buffer.concat([Buffer.from("VPXM"), u32(body.length), body]));
}

const node = (kind, name, source, label, ...parts) => send(kind, u32(name), offset(source), u32(Buffer.byteLength(label)), Buffer.from(label), ...parts);
const material = (name, source, ...rgb) => node(MATERIAL, name, source, "", u32(0, 0), f32(...rgb, 0, 0, 0, 1));

// The picture is 160 x 100. The arms are squares around 40,50 and 120,50.
send(START, u32(1), f64(values.rate));
node(MESH, 1, -1, "", u32(0, 0, 4, 1), f32(-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0), u32(4, 0, 1, 2, 3));
for (const mech of [1, 2]) {
  material(10 + mech, -1, 0, 0, 1);
  node(GROUP, 20 + mech, -1, `mech ${mech}`, u32(0));
  node(DRAW, 30 + mech, -1, "arm, 50% <b>", u32(20 + mech, 1, 10 + mech, 0), f64(1, 0, 0, 4 * mech - 6, 0, 1, 0, 0, 0, 0, 1, -5));
}

function decode(at, action, payload) {
  if (action === 50) return material(11, at, payload.readUInt32LE() / 255, 1, 0);
  if (action !== 51) throw new Error(`no such action: ${action}`);
  const [camera, eye, planes] = [f64(100, 0, 0, 0, 0, -100, 0, 0, 0, 0, -1, 0), f64(0, 0, 0), f32(1, 100)];
  const [background, fog, lighting] = [12, 20, 32].map((bytes) => Buffer.alloc(bytes));
  send(VIEW, offset(values["no-ends"] ? -1 : at), u32(160, 100), camera, eye, planes, background, fog, lighting);
  process.stdout.write(commit());
}

const [file, chunk] = [openSync(positionals[0]), Buffer.alloc(4096)];
for (let at = 0, rest = Buffer.alloc(0), count; (count = readSync(file, chunk)); ) {
  rest = Buffer.concat([rest, chunk.subarray(0, count)]);
  for (let end; rest.length >= 8 && rest.length >= (end = 8 + rest.readUInt32LE(4)); rest = rest.subarray(end), at += end) {
    decode(at, rest.readUInt32LE(8), rest.subarray(12, end));
  }
}
