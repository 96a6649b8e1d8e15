// The materials and surfaces under the changed pixels, as a list and as outlines on the picture.

import { overlay, viewInForce } from "../../web/compare.js";
import { byId, counted, fill, make, press } from "../../web/dom.js";
import { onKey } from "../../web/keys.js";
import { keepInAddress, read, state, update, watch } from "../../web/state.js";
import { currentFinding, linkTo } from "./results.js";

const MARK_COLOURS = ["#ff4fd8", "#ffd21f", "#3ddc84", "#4fb3ff", "#ff8a3d", "#b78cff"];
/** More materials than this are folded away at the top of a result. */
const LEADING_MATERIALS = 8;

keepInAddress({ outlines: [true, read.oneOf(true, false)] });
/** The one entry to outline, while the reader points at it. */
state.pointed = null;

const markColour = (index) => MARK_COLOURS[index] ?? "#aaa";

/** The entry that a material's link has singled out, if this frame has it. */
export const chosenGroup = () => currentFinding()?.blame.find(({ title }) => title === state.material);

/** Every material that lies under changed pixels in any frame, each a link to the frame where it has most. */
export function changedMaterials(subject) {
  const shares = subject.findings.flatMap(({ frame, blame }) => blame.map((group) => ({ frame, ...group })));
  const largest = new Map();
  for (const share of shares.sort((a, b) => b.pixels - a.pixels)) {
    if (!largest.has(share.title)) largest.set(share.title, share);
  }
  const entry = ({ frame, title, pixels }) => make("span.material", linkTo(subject, { frame, material: title }, title), make("span.hint", counted(pixels, "pixel")));
  const links = [...largest.values()].map(entry);
  if (!links.length) return null;
  const rest = links.splice(LEADING_MATERIALS);
  const isCut = subject.findings.some((finding) => finding.more_materials);
  return [
    links,
    rest.length > 0 && make("details", make("summary", `and ${rest.length} more`), rest),
    isCut && make("span.hint", "there are more"),
  ];
}

/** An entry that opens, and that outlines its regions alone while it is pointed at or focused. */
function blameEntry({ headline, regions }, colour, ...content) {
  const summary = make("summary", headline);
  summary.onpointerenter = summary.onfocus = () => update({ pointed: { regions, colour } });
  summary.onpointerleave = summary.onblur = () => update({ pointed: null });
  return make("details", summary, content);
}

function listBlame() {
  const { blame = [], more_materials: more } = currentFinding() ?? {};
  const hint = (text) => make("p.hint", text);
  const item = (group, index) => {
    const surface = (it) => blameEntry(it, markColour(index), it.origins.map(hint));
    const cut = group.more_surfaces > 0 && hint(`and ${counted(group.more_surfaces, "smaller surface")}`);
    const entry = blameEntry(group, markColour(index), group.origins.map(hint), group.surfaces.map(surface), cut);
    entry.open = blame.length === 1 || group === chosenGroup();
    return make("li", { style: `--mark: ${markColour(index)}`, ariaCurrent: group === chosenGroup() }, entry);
  };
  byId("blame-part").hidden = !blame.length;
  fill(byId("blame"), blame.map(item), more > 0 && make("li", `The list is cut: ${counted(more, "more material")} changed in fewer pixels. Their outlines are grey.`));
  update({ pointed: null });
}

function drawOutlines() {
  // A report that was merged from older shards has regions only for its surfaces.
  const regionsOf = ({ regions, surfaces }) => (regions.length ? regions : surfaces.flatMap((it) => it.regions));
  const all = currentFinding()?.blame.map((group, index) => ({ group, regions: regionsOf(group), colour: markColour(index) })) ?? [];
  all.push({ group: null, regions: currentFinding()?.other_regions ?? [], colour: markColour(Infinity) });
  const single = state.pointed ?? all.find(({ group }) => group === chosenGroup());
  const outlined = single ? [single] : state.outlines ? all : [];
  const boxes = ({ regions, colour }) =>
    regions.map(({ left, top, right, bottom }) =>
      overlay(make("div.outline", { style: `--mark: ${colour}` }), [left - 2, top - 2, right - left + 5, bottom - top + 5]),
    );
  const ignored = ({ x, y, width, height }) => overlay(make("div.ignored-box", "ignored"), [x, y, width, height]);
  fill(byId("outlines"), viewInForce() && [state.ignored.map(ignored), outlined.toReversed().map(boxes)]);
  press(byId("outline"), state.outlines && !chosenGroup());
}

byId("outline").onclick = () => update({ outlines: Boolean(chosenGroup()) || !state.outlines, material: null });
onKey("b", byId("outline").onclick);
watch(() => [state.capture, state.frame, state.material], listBlame);
watch(() => [state.pictureSerial, state.outlines, state.pointed, state.material], drawOutlines);
