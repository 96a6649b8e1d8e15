// The node tree, and where the chosen node shows or why it does not.

import { overlay } from "../../web/compare.js";
import { button, byId, counted, keyed, make, remark } from "../../web/dom.js";
import { onKey } from "../../web/keys.js";
import { navigate, state, update, watch } from "../../web/state.js";
import { ask } from "./api.js";
import { facts, pathOf, title } from "./facts.js";
import { keepFilled } from "./panels.js";

/**
 * The page that each open branch shows, by its path from the top. So a shared node opens in one
 * place only, and stays open in other frames.
 */
const opened = new Map();
/** Counts the reader's changes to `opened`. */
let edits = 0;
/** The node that the tree was last opened to, and whether it has yet to be scrolled to. */
let revealed = { node: null, isNew: false };
const [search, tree] = [byId("search"), byId("tree")];
const groupPath = (type) => `type ${type}`;

/** A page of undefined closes the branch. */
function turnTo(path, page) {
  if (page === undefined) opened.delete(path);
  else opened.set(path, page);
  edits++;
  update({});
}

async function item(scene, path, branch, name, ...label) {
  const isOpen = Boolean(branch) && opened.has(path);
  const twisty = button("twisty", isOpen ? "▾" : "▸", () => turnTo(path, opened.has(path) ? undefined : 0));
  Object.assign(twisty, { ariaExpanded: isOpen, ariaLabel: `Below ${name}` });
  const row = make("div.row", branch ? keyed(`open ${path}`, twisty) : make("span.twisty"), label);
  return make("li", row, isOpen && make("ul", await items(scene, path, branch)));
}

function choose(node) {
  if (!state.search.trim()) revealed = { node, isNew: false };
  navigate({ node });
}

async function items(scene, path, branch) {
  const { nodes, page, before, more } = await ask("branch", { ...scene, branch, page: opened.get(path) });
  const listed = nodes.map((node) => {
    const below = `${path}/${node.name}`;
    const link = keyed(below, button("link", pathOf(node) && !branch.search ? node.label : title(node), () => choose(node.name)));
    link.dataset.node = node.name;
    const note = node.exists ? node.below > 1 && make("span.quiet", node.below) : make("span.bad", "never appears");
    return item(scene, below, node.below && { below: node.name }, title(node), link, note);
  });
  const turn = (count, words, to) => count > 0 && make("li", keyed(`${words} ${path}`, button("small", `${count} ${words}`, () => turnTo(path, to))));
  return [turn(before, "before", page - 1), ...(await Promise.all(listed)), turn(more, "more", page + 1)].filter(Boolean);
}

/** Opens each branch on the way down to the chosen node. */
async function reveal(scene, node) {
  const lineage = node === null ? null : await ask("lineage", { ...scene, node });
  let path = groupPath(lineage?.type);
  for (const { name, page } of lineage?.steps ?? []) {
    opened.set(path, page);
    path += `/${name}`;
  }
  revealed = { node, isNew: true };
}

async function buildTree(scene) {
  const heading = make("h2", `Nodes of frame ${scene.frame}`);
  if (state.search.trim()) {
    const found = await items(scene, `search ${state.search}`, { search: state.search });
    return [heading, found.length ? make("ul", found) : remark("No node has that name or label in this frame.")];
  }
  if (revealed.node !== state.node) await reveal(scene, state.node);
  const group = ({ role, type, roots, nodes }) => {
    const name = role ?? (type === null ? "node" : `type ${type}`);
    const count = roots === nodes ? roots : `${roots} of ${nodes} have no parent`;
    return item(scene, groupPath(type), { roots: type }, name, make("b", name), make("span.quiet", count));
  };
  return [heading, make("ul", await Promise.all((await ask("groups", scene)).map(group)))];
}

function markChosen() {
  for (const link of tree.querySelectorAll("[data-node]")) {
    link.ariaCurrent = link.parentElement.classList.toggle("chosen", Number(link.dataset.node) === state.node);
  }
  const chosen = revealed.isNew && tree.querySelector(".chosen");
  if (chosen) tree.scrollTop += chosen.getBoundingClientRect().top - tree.getBoundingClientRect().top - tree.clientHeight / 4;
  revealed.isNew = false;
}

/** The box around the chosen node's pixels, and the node and scene that it is true of. */
let cover = null;
const coverSubject = (scene) => JSON.stringify([state.node, scene]);
const showCover = () => overlay(byId("cover"), state.tab === "nodes" && cover?.subject === coverSubject(state.shown) ? cover.box : null);

async function buildNode(scene) {
  if (state.node === null) return null;
  const subject = coverSubject(scene);
  const { nodes, visible, draws, sentences } = await ask("node", { ...scene, node: state.node });
  const { first, last, pixels } = visible ?? {};
  cover = visible && { subject, box: [...first, last[0] - first[0] + 1, last[1] - first[1] + 1] };
  const verdict = visible ? `Shows in ${counted(pixels, "pixel")} of frame ${scene.frame}, from ${counted(draws, "draw")}.` : `Not visible in frame ${scene.frame}.`;
  return [nodes.map(facts), make("p", verdict), sentences.map(remark)];
}

keepFilled("nodes", tree, ({ frame }) => [frame, state.search, state.node, edits], buildTree, markChosen);
keepFilled("nodes", byId("node"), (scene) => state.node !== null && [state.node, scene], buildNode, showCover);
watch(() => [state.tab, coverSubject(state.shown)], showCover);
watch(() => state.search, () => (search.value = state.search));

/** The list on screen may still be that of an earlier text, so this asks for its own. If that fails, the list says why. */
async function chooseFirstFound() {
  const text = state.search;
  const found = text.trim() && state.shown && (await ask("branch", { ...state.shown, branch: { search: text } }).catch(() => null));
  if (found?.nodes?.length && text === state.search) choose(found.nodes[0].name);
}

search.oninput = () => update({ search: search.value });
search.onkeydown = (event) => {
  if (event.key === "Enter") chooseFirstFound();
  // Out of the field, so that the page's keys work again.
  if (event.key === "Escape" && !search.value) byId("nodes-panel").focus({ preventScroll: true });
};
onKey("/", () => {
  navigate({ tab: "nodes" });
  search.select();
});
