// The node tree, and where the chosen node shows or why it does not.

import { ask } from "./api.js";
import { button, byId, counted, make, onKey } from "./dom.js";
import { facts, kindName, title } from "./facts.js";
import { keepFilled, remark } from "./panels.js";
import { overlay } from "./screen.js";
import { scene, shownFrame, state, update, watch } from "./state.js";

/** Paths from the top, so that a shared node opens in one place only, and stays open in other frames. */
const opened = new Set();
const search = byId("search");

async function item(path, branch, ...label) {
  const twisty = button("twisty", "", () => show(!opened.has(path)).catch(() => show(false)));
  const element = make("li", make("div.row", twisty, label));
  async function show(isOpen) {
    opened[isOpen ? "add" : "delete"](path);
    Object.assign(twisty, { textContent: isOpen ? "▾" : "▸", ariaExpanded: isOpen, ariaLabel: "Children" });
    const list = isOpen && make("ul", await items(path, branch));
    element.querySelector("ul")?.remove();
    if (list && opened.has(path)) element.append(list);
    markChosen();
  }
  if (branch) await show(opened.has(path));
  else twisty.disabled = true;
  return element;
}

async function items(path, branch, skip = 0) {
  const { nodes, more } = await ask("branch", { frame: shownFrame(), branch, skip });
  const listed = await Promise.all(
    nodes.map((node) => {
      const link = button("link", title(node), () => update({ node: node.name }));
      link.dataset.node = node.name;
      const note = node.exists ? node.below > 1 && make("span.quiet", node.below) : make("span.bad", "never appears");
      return item(`${path}/${node.name}`, node.below && { below: node.name }, link, note);
    }),
  );
  const showMore = async () => rest.replaceWith(...(await items(path, branch, skip + nodes.length).catch(() => [])));
  const rest = make("li", button("small", `${more} more`, showMore));
  return more ? [...listed, rest] : listed;
}

async function buildTree() {
  if (search.value.trim()) {
    const found = await items("search", { search: search.value });
    return found.length ? make("ul", found) : remark("No node has that name or label in this frame.");
  }
  const groups = await ask("groups", { frame: shownFrame() });
  const group = (group) => {
    const count = group.roots === group.nodes ? group.roots : `${group.roots} of ${group.nodes} have no parent`;
    return item(`type ${group.type}`, { roots: group.type }, make("b", kindName(group)), make("span.quiet", count));
  };
  return make("ul", await Promise.all(groups.map(group)));
}

async function buildNode() {
  if (state.node === null) return null;
  const { nodes, visible, draws, sentences } = await ask("node", { ...scene(), node: state.node });
  const verdict = make("p", visible ? `Shows in ${counted(visible.pixels, "pixel")}, from ${counted(draws, "draw")}.` : "Not visible.");
  if (visible) {
    const { first, last } = visible;
    verdict.cover = [...first, last[0] - first[0] + 1, last[1] - first[1] + 1];
  }
  return [nodes.map(facts), verdict, sentences.map(remark)];
}

function markChosen() {
  for (const link of byId("tree").querySelectorAll("[data-node]")) {
    link.parentElement.classList.toggle("chosen", Number(link.dataset.node) === state.node);
  }
}

const aboutNode = () => state.node !== null && [state.node, scene()];
keepFilled("nodes", byId("tree"), () => [state.status.epoch, shownFrame(), search.value], buildTree, markChosen);
keepFilled("nodes", byId("node"), aboutNode, buildNode, () => overlay(byId("cover"), byId("node").querySelector("p")?.cover));
watch(() => [state.tab, aboutNode()], () => overlay(byId("cover"), null));
watch(() => state.node, markChosen);

search.oninput = () => update({});
onKey("/", () => {
  update({ tab: "nodes" });
  search.select();
});
