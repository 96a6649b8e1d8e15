// From a pixel to its polygons, nodes and records.

import { ask } from "./api.js";
import { byId, counted, figure, make } from "./dom.js";
import { facts, recordLink, table, title } from "./facts.js";
import { keepFilled, remark } from "./panels.js";
import { overlay } from "./screen.js";
import { scene, state, watch } from "./state.js";

function surface(found, index, samples) {
  const showing = {
    visible: `${found.samples} of ${samples} samples`,
    hidden: "hidden",
    cut_out: "cut out",
    screen_door: "screen door",
  };
  const corners = found.corners.slice(0, 16).map(({ vertex, position }) => [make("i", `vertex ${vertex}`), ...position.map(figure)]);
  const details = make(
    "details.surface",
    make("summary", make("b", title(found.geometry)), make("span.quiet", ` · depth ${figure(found.depth)} · ${showing[found.showing]}`)),
    make("div.facts", make("b", `polygon ${found.polygon}`), make("div.values", make("table", table(corners)))),
    [found.geometry, found.geogroup, ...found.paint, ...found.path.toReversed()].map(facts),
  );
  details.open = index === 0;
  return details;
}

async function build() {
  if (!state.pixel) return remark("Click a pixel to see the polygons, nodes and records behind it.");
  const pick = await ask("pick", { ...scene(), pixel: state.pixel });
  const swatch = make("span.swatch");
  swatch.style.background = `rgb(${pick.colour.join(" ")})`;
  return [
    make("div.row", swatch, make("h2", `Pixel ${pick.x},${pick.y} of frame ${pick.frame}`), make("span.values", `rgb ${pick.colour.join(", ")}`)),
    make("div.row.values", recordLink("draw_scene", pick.commit), recordLink("camera", pick.camera)),
    pick.surfaces.map((found, index) => surface(found, index, pick.samples)),
    pick.more > 0 && remark(`Farther still: ${counted(pick.more, "surface")}.`),
    !pick.surfaces.length && [remark("Only the view's background is here."), pick.view && facts(pick.view)],
  ];
}

keepFilled("pick", byId("pick"), () => state.pixel && [state.pixel, scene()], build);
watch(
  () => state.pixel,
  () => overlay(byId("marker"), state.pixel?.map((value) => value + 0.5)),
);
