// Nodes, values and byte offsets as every panel shows them, each a link to its own panel.

import { button, keyed, make, press, table } from "../../web/dom.js";
import { navigate, state } from "../../web/state.js";
import { toggleFilter } from "./toolbar.js";

const RECORDS = { created: "create", flushed: "flush", posed: "pose", vertices: "vertices", polygons: "polygons", texels: "texels", linked: "link" };

/** Six significant digits. JSON has no infinity or NaN, and sends null for them. */
export const figure = (value) => (value === null ? "not finite" : String(Number.isInteger(value) ? value : Number(value.toPrecision(6))));

/** What a decoder calls a node, if `--hide` would take that for a path and not for a number. */
export const pathOf = ({ label, path }) => (state.status.is_decoded && label && !/^\s|\s$|^(\+?\d+|0x[\da-f]+)$/i.test(path) ? path : null);

/** As the search takes it. */
export function title(node) {
  const { role, type, name, label } = node;
  return pathOf(node) ?? `${role ?? "node"} ${name}${role || type === null ? "" : ` of type ${type}`}${label ? ` “${label}”` : ""}`;
}

export const nodeLink = (name, text) => button("link", text, () => navigate({ tab: "nodes", node: name, search: "" }));

export const recordLink = (what, offset) => offset !== null && button("link", `${what} @${offset}`, () => navigate({ tab: "records", offset }));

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
  // A decoder's part keeps its path from frame to frame, but not its number.
  const name = pathOf(node) ?? node.name;
  const filter = (kind, list, label) => {
    const toggle = keyed(`${list} ${name}`, button(kind, label, () => toggleFilter(list, name)));
    toggle.ariaLabel = `${label} ${title(node)}`;
    press(toggle, state[list].includes(name));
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
    make(
      "div.row.values",
      Object.entries(RECORDS).map(([key, what]) => recordLink(what, node[key])),
      node.borrowed?.map(({ field, offset }) => recordLink(field, offset)),
    ),
  );
}
