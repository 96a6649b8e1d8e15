// The list of results, their timelines and the keys. Data reaches the page only as text nodes.

const { title, subjects } = JSON.parse($("#data").textContent);
const chosen = { subject: 0, finding: 0 };

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (onclick, ...children) => element("button", { type: "button", onclick }, ...children);
const code = (text) => text && element("code", {}, text);

function fillFacts(list, facts) {
  const row = ([label, value]) => [element("dt", {}, label), element("dd", {}, value)];
  list.replaceChildren(...facts.filter(([, value]) => value).flatMap(row));
}

function press(container, index) {
  container.querySelectorAll("button").forEach((it, n) => (it.ariaPressed = n === index));
}

function strip({ timeline, frames, frames_per_cell: perCell, status }) {
  const cell = (failing, index) => {
    const first = index * perCell;
    const count = Math.min(perCell, frames - first);
    const which = count > 1 ? `frames ${first}-${first + count - 1}` : `frame ${first}`;
    const made = element("i", { title: `${which}: ${failing} failing` });
    made.style.opacity = failing && 0.5 + (0.5 * failing) / count;
    return made;
  };
  const cells = status === "passed" ? [] : timeline.map(cell);
  return element("div", { className: "strip", hidden: frames < 2 }, ...cells);
}

function showSubject(index, finding = 0) {
  const subject = subjects[index];
  if (!subject) return;
  chosen.subject = index;
  press($("#subjects"), index);
  $("#subjects").children[index].scrollIntoView({ block: "nearest" });
  Object.assign($("#status"), { className: `badge ${subject.status}`, textContent: subject.status });
  $("#name").textContent = subject.name;
  $("#headline").textContent = subject.headline;
  fillFacts($("#facts"), [...subject.facts, ["to accept", code(subject.accept)]]);

  const marker = ({ frame }, n) => {
    const made = Object.assign(button(() => showFinding(n)), { title: `frame ${frame}`, tabIndex: -1 });
    made.style.left = `${(100 * (frame + 0.5)) / subject.frames}%`;
    return made;
  };
  const ends = [0, subject.frames - 1].map((frame) => element("span", {}, `frame ${frame}`));
  $("#timeline").hidden = subject.frames < 2;
  $("#timeline").replaceChildren(
    strip(subject),
    element("div", { className: "ends hint" }, ...ends),
    ...subject.findings.map(marker),
  );
  const tabs = subject.findings.map(({ frame }, n) => button(() => showFinding(n), `${frame}`));
  $("#frames").replaceChildren("Frames, worst first:", ...tabs);
  $("#finding").hidden = tabs.length === 0;
  history.replaceState(null, "", `#${index}`);
  showFinding(subject.findings[finding] ? finding : 0);
}

function showFinding(index) {
  const finding = subjects[chosen.subject].findings[index];
  if (!finding) return;
  chosen.finding = index;
  history.replaceState(null, "", `#${chosen.subject}/${index}`);
  press($("#frames"), index);
  press($("#timeline"), index);
  $("#frame-headline").textContent = `Frame ${finding.frame}: ${finding.headline}`;
  const links = Object.entries(finding.pictures).map(([view, href]) => element("a", { href }, view));
  fillFacts($("#frame-facts"), [
    ...finding.notes.map((note) => ["note", note]),
    ["reproduce", code(finding.reproduce)],
    ["files", element("span", {}, ...links)],
  ]);
  $("#blame").replaceChildren(...finding.blame.map(culprit));
  $("#blame-title").hidden = $("#outline").hidden = finding.blame.length === 0;
  fillFields(finding);
  showPictures(finding);
}

function culprit({ headline, nodes }, index) {
  const summary = element("summary", {}, headline);
  const origins = nodes.map(([node, origin]) => element("p", { className: "hint" }, `${node}: ${origin}`));
  const item = element("li", {}, element("details", { open: index === 0 }, summary, ...origins));
  item.style.setProperty("--mark", markColour(index));
  item.onpointerenter = summary.onfocus = () => singleOut(index);
  item.onpointerleave = summary.onblur = () => singleOut(null);
  return item;
}

function fillFields({ fields, field_count: count }) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((it) => element(tag, {}, it ?? "none")));
  $("#fields").hidden = count === 0;
  $("#fields").replaceChildren(
    element("caption", { hidden: count === fields.length }, `The first ${fields.length} of ${count}`),
    row("th", ["node", "field", "expected", "actual"]),
    ...fields.map((it) => row("td", [it.node, it.field, it.expected, it.actual])),
  );
}

function stepSubject(step) {
  let index = chosen.subject + step;
  while ($("#subjects").children[index]?.hidden) index += step;
  showSubject(index);
}

function toggleTheme() {
  const { style } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
}

const PAGE_KEYS = { j: () => stepSubject(1), k: () => stepSubject(-1), t: toggleTheme };
const FINDING_KEYS = {
  n: () => showFinding(chosen.finding + 1),
  p: () => showFinding(chosen.finding - 1),
  f: () => setMode("flip"),
  s: () => setMode("swipe"),
  d: () => setMode("diff"),
  b: toggleOutlines,
  "+": () => zoom(1),
  "=": () => zoom(1),
  "-": () => zoom(-1),
  arrowleft: () => nudge(-1, 0),
  arrowright: () => nudge(1, 0),
  arrowup: () => nudge(0, -1),
  arrowdown: () => nudge(0, 1),
};

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const forInput = event.target === $("#filter") || (event.target === $("#swipe") && key.startsWith("arrow"));
  const action = PAGE_KEYS[key] ?? (!$("#finding").hidden && FINDING_KEYS[key]);
  if (!action || forInput || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};
$("#theme").onclick = toggleTheme;
$("#filter").oninput = () => {
  const wanted = $("#filter").value.toLowerCase();
  subjects.forEach(({ name }, n) => ($("#subjects").children[n].hidden = !name.toLowerCase().includes(wanted)));
};

document.title = $("#title").textContent = title;
subjects.forEach((subject, index) => {
  const badge = element("span", { className: `badge ${subject.status}` }, subject.status);
  $("#subjects").append(button(() => showSubject(index), badge, subject.name, strip(subject)));
});
const [linkedSubject, linkedFinding] = location.hash.slice(1).split("/").map(Number);
showSubject(subjects[linkedSubject] ? linkedSubject : 0, linkedFinding);
