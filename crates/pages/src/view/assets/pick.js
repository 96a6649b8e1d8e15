// From a pixel to its polygons, nodes and records.

import { byId, counted, keyed, make, remark, table } from "../../web/dom.js";
import { onKey } from "../../web/keys.js";
import { centrePixel } from "../../web/loupe.js";
import { navigate, state, watch } from "../../web/state.js";
import { ask } from "./api.js";
import { facts, figure, pathOf, recordLink, title } from "./facts.js";
import { keepFilled } from "./panels.js";
import { pause } from "./transport.js";

const MAX_CORNERS = 16;

/** `frame` is the one that was on screen, if frames are arriving. */
export function pickPixel(pixel, frame) {
  pause(frame);
  navigate({ pixel, tab: "pick" });
}

/** Of a colour from 0 to 1. */
function swatch(colour) {
  const element = make("span.swatch");
  element.style.background = `rgb(${colour.map((channel) => 255 * channel).join(" ")})`;
  return element;
}

function colourFactors({ texel, emissive, diffuse, vertex_colour: vertexColour, light, fog }) {
  const colours = { texel, emissive, diffuse, "vertex colour": vertexColour, light, "fog colour": fog?.colour };
  const row = ([name, colour]) => [make("i", name), ...(colour ? [swatch(colour), ...colour.map((it) => it?.toFixed(3) ?? "not finite")] : ["", "none"])];
  return make(
    "div.facts.factors",
    make("b", "colour"),
    make("span.quiet", " = texel × (emissive + diffuse × vertex colour × light), then fog and gamma"),
    make("div.values", make("table", table(Object.entries(colours).map(row)), fog && table([[make("i", "fog share"), "", fog.share.toFixed(3)]]))),
  );
}

function surface(found, index, samples) {
  const showing = {
    visible: `${found.samples} of ${samples} samples`,
    hidden: "hidden",
    cut_out: "cut out",
    screen_door: "screen door",
  };
  const corner = ({ vertex, position, colour }) => [make("i", `vertex ${vertex}`), ...position.map(figure), colour && swatch(colour)];
  const more = found.corners.length - MAX_CORNERS;
  const details = make(
    "details.surface",
    { open: index === 0 },
    make("summary", make("b", [found.geogroup, ...found.path.toReversed()].map(pathOf).find(Boolean) ?? title(found.geometry)), make("span.quiet", ` · depth ${figure(found.depth)} · ${showing[found.showing]}`)),
    found.factors && colourFactors(found.factors),
    make(
      "div.facts",
      make("b", `polygon ${found.polygon}`),
      make("div.values", make("table", table(found.corners.slice(0, MAX_CORNERS).map(corner))), more > 0 && remark(`and ${counted(more, "more corner")}`)),
    ),
    [found.geometry, found.geogroup, ...found.paint, ...found.path.toReversed()].map(facts),
  );
  return keyed(`${index} ${found.geometry.name}`, details);
}

async function build(scene) {
  if (!state.pixel) return remark("Click a pixel, or press P, to see the polygons, nodes and records behind it.");
  const pick = await ask("pick", { ...scene, pixel: state.pixel });
  return [
    make("div.row", swatch(pick.colour.map((it) => it / 255)), make("h2", `Pixel ${pick.x},${pick.y} of frame ${pick.frame}`), make("span.values", `rgb ${pick.colour.join(", ")}`)),
    make("div.row.values", recordLink(state.status.is_decoded ? "end of frame" : "draw_scene", pick.commit), recordLink("camera", pick.camera)),
    pick.surfaces.map((found, index) => surface(found, index, pick.samples)),
    pick.more > 0 && remark(`Farther still: ${counted(pick.more, "surface")}.`),
    !pick.surfaces.length && [remark("Only the view's background is here."), pick.view && facts(pick.view)],
  ];
}

keepFilled("pick", byId("pick"), (scene) => state.pixel && [state.pixel, scene], build);
watch(() => state.pixel, () => (byId("loupes").hidden = !state.pixel));
onKey("p", () => {
  pickPixel(state.pixel ?? centrePixel());
  byId("loupes").focus({ preventScroll: true });
  byId("pick-panel").scrollTop = 0;
});
