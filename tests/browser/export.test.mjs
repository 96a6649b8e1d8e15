// `vpxm export` against the Khronos validator, and against a ray cast through the file's own camera.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import validator from "gltf-validator";
import { vpxmPath } from "./browser.mjs";

const captures = fileURLToPath(new URL("../../captures/", import.meta.url));
const vpxm = (...args) => execFileSync(vpxmPath(), args, { cwd: captures, maxBuffer: 1 << 28, stdio: "pipe" });
const exported = (capture, ...args) => vpxm("export", capture, "-o", "-", ...args);

async function validate(glb, name) {
  const { issues, info } = await validator.validateBytes(new Uint8Array(glb), { maxIssues: 0 });
  assert.deepEqual(issues.messages.filter((issue) => issue.severity <= 1), [], `${name}: errors and warnings`);
  return info;
}

test("the arena is valid glTF, with textures and one mesh for many instances", async () => {
  const glb = exported("arena.raw.bin", "--frame", "60");
  const info = await validate(glb, "arena");
  const { gltf } = parse(glb);
  assert.ok(info.hasTextures && info.totalTriangleCount > 10000);
  assert.ok(gltf.nodes.filter((node) => "mesh" in node).length > gltf.meshes.length);
});

test("every generated capture, and an empty scene, is valid glTF", async () => {
  const names = readdirSync(`${captures}generated`).filter((name) => name.endsWith(".raw.bin"));
  assert.ok(names.length > 10);
  for (const name of names) await validate(exported(`generated/${name}`, "--frame", "-1"), name);
  await validate(exported("arena.raw.bin", "--isolate", "no such label"), "empty");
});

for (const capture of ["arena.raw.bin", "generated/colour-bars.raw.bin", "generated/canal.raw.bin"]) {
  test(`${capture}: the file's camera sees what pick does`, () => {
    const { gltf, read } = parse(exported(capture));
    const { triangles, camera } = flatten(gltf, read);
    const [width, height] = JSON.parse(vpxm("info", capture, "--json")).fullest.view.size;
    const { yfov, aspectRatio } = gltf.cameras[0].perspective;
    let hits = 0;
    for (let spot = 0; spot < 12; spot++) {
      const [x, y] = [Math.floor((width * (spot + 0.37)) / 12), Math.floor((height * (((spot * 5) % 12) + 0.41)) / 12)];
      const slope = Math.tan(yfov / 2);
      const through = [((2 * x + 1) / width - 1) * slope * aspectRatio, (1 - (2 * y + 1) / height) * slope, -1];
      const eye = camera([0, 0, 0]);
      const hit = nearest(triangles, eye, minus(camera(through), eye));
      const { surfaces } = JSON.parse(vpxm("pick", capture, `${x},${y}`, "--ss", "1", "--json"));
      const [front] = surfaces.sort((a, b) => a.depth - b.depth);
      if (!front) continue;
      assert.match(hit.name, new RegExp(`geometry ${front.geometry.name}\\b`), `pixel ${x},${y}`);
      assert.ok(Math.abs(hit.depth / front.depth - 1) < 0.01, `pixel ${x},${y}: ${hit.depth} and ${front.depth}`);
      hits++;
    }
    assert.ok(hits >= 6, `only ${hits} rays hit anything`);
  });
}

function parse(glb) {
  const end = 20 + glb.readUInt32LE(12);
  const gltf = JSON.parse(glb.subarray(20, end));
  const binary = new Uint8Array(glb.subarray(end + 8)).buffer;
  const read = (Type, accessor) => {
    const view = gltf.bufferViews[gltf.accessors[accessor].bufferView];
    return new Type(binary, view.byteOffset, view.byteLength / 4);
  };
  return { gltf, read };
}

const minus = (a, b) => a.map((value, axis) => value - b[axis]);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** The scene's triangles in world space, and the function that takes a point from the camera's space there. */
function flatten(gltf, read) {
  const found = { triangles: [] };
  const visit = (index, above) => {
    const { scale = [1, 1, 1], rotation = [0, 0, 0, 1], translation = [0, 0, 0], ...node } = gltf.nodes[index];
    const toWorld = (point) => {
      const scaled = point.map((value, axis) => value * scale[axis]);
      const once = cross(rotation, scaled);
      const twice = cross(rotation, once);
      return above(scaled.map((value, axis) => value + 2 * (rotation[3] * once[axis] + twice[axis]) + translation[axis]));
    };
    if ("camera" in node) found.camera = toWorld;
    for (const { attributes, indices } of gltf.meshes[node.mesh]?.primitives ?? []) {
      const [points, corners] = [read(Float32Array, attributes.POSITION), read(Uint32Array, indices)];
      const corner = (at) => toWorld([...points.subarray(3 * corners[at], 3 * corners[at] + 3)]);
      for (let at = 0; at < corners.length; at += 3) {
        found.triangles.push({ name: node.name, corners: [corner(at), corner(at + 1), corner(at + 2)] });
      }
    }
    node.children?.forEach((child) => visit(child, toWorld));
  };
  gltf.scenes[0].nodes.forEach((root) => visit(root, (point) => point));
  return found;
}

function nearest(triangles, eye, ray) {
  let best = { name: "nothing", depth: Infinity };
  for (const { name, corners } of triangles) {
    const [a, b, c] = corners.map((corner) => minus(corner, eye));
    const weights = [cross(b, c), cross(c, a), cross(a, b)].map((plane) => dot(plane, ray));
    const sum = weights[0] + weights[1] + weights[2];
    const depth = dot(a, cross(b, c)) / sum;
    if (weights.every((weight) => weight / sum >= 0) && depth > 0 && depth < best.depth) best = { name, depth };
  }
  return best;
}
