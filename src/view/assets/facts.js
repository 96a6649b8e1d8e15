// Nodes, values and byte offsets as every panel shows them, each a link to its own panel.

import { button, figure, make } from "./dom.js";
import { state, update } from "./state.js";
import { toggleFilter } from "./toolbar.js";

const RECORDS = { created: "create", flushed: "flush", posed: "pose", vertices: "vertices", polygons: "polygons", texels: "texels", linked: "link" };

export const kindName = ({ role, type }) => role ?? (type === null ? "node" : `type ${type} node`);

export const title = (node) => `${kindName(node)} ${node.name}${node.label ? ` “${node.label}”` : ""}`;

export const nodeLink = (name, text) => button("link", text, () => update({ tab: "nodes", node: name }));

export const recordLink = (what, offset) =>
  offset !== null && button("link", `${what} @${offset}`, () => update({ tab: "records", offset }));

export const table = (rows, cell = "td") => rows.map((row) => make("tr", row.map((value) => make(cell, value))));

function value(datum) {
  if (datum === null) return "none";
  if (typeof datum === "number") return figure(datum);
  if (!Array.isArray(datum)) return String(datum);
  if (datum.length !== 9 && datum.length !== 12) return datum.map(figure).join(", ");
  const rows = Array.from({ length: datum.length / 3 }, (_, row) => datum.slice(row * 3, row * 3 + 3).map(figure));
  return make("table", table(rows));
}

export const values = (fields) =>
  make("div.values", Object.entries(fields).map(([key, datum]) => [make("span", make("i", key), " ", value(datum)), " "]));

export function facts(node) {
  const filter = (kind, list, label) => {
    const toggle = button(kind, label, () => toggleFilter(list, node.name));
    toggle.ariaPressed = state[list].includes(node.name);
    return toggle;
  };
  const canFilter = node.role !== "view" && node.role !== "light";
  return make(
    "div.facts",
    make(
      "div.row",
      make("b", nodeLink(node.name, title(node))),
      !node.exists && make("span.bad", "never appears"),
      canFilter && [filter("small.last", "hide", "Hide"), filter("small", "isolate", "Only")],
    ),
    values(node.fields),
    make("div.row.values", Object.entries(RECORDS).map(([key, what]) => recordLink(what, node[key]))),
  );
}
