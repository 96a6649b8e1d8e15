// The list of results, and what is said of the chosen one.

import { byId, commandLine, definitions, fill, make, prose } from "../../web/dom.js";
import { onKey } from "../../web/keys.js";
import { state, update, watch } from "../../web/state.js";
import { changedMaterials } from "./blame.js";
import { currentFinding, currentSubject, goTo, linkTo, report } from "./results.js";
import { strip } from "./timeline.js";

const badge = (status) => make(`span.badge.${status}`, status);
const subjectLinks = report.subjects.map((it) => linkTo(it, {}, badge(it.status), it.name, strip(it)));

/** An address that leaves the result or the frame open comes to name the worst. */
function chooseWorst() {
  const subject = state.capture === null ? report.subjects[0] : currentSubject();
  if (subject) update({ capture: subject.name, frame: state.frame ?? subject.findings[0]?.frame ?? null });
}

function showSubject() {
  const subject = currentSubject();
  subjectLinks.forEach((link, index) => (link.ariaCurrent = report.subjects[index] === subject));
  revealInList(subjectLinks[report.subjects.indexOf(subject)]);
  document.title = [state.capture, report.title].filter(Boolean).join(" · ");
  fill(byId("status"), subject && badge(subject.status));
  byId("name").textContent = state.capture ?? "Nothing was compared";
  fill(byId("headline"), prose(subject?.headline ?? (state.capture === null ? "" : "is not in this report")));
  // What a program printed is not ours to restyle.
  const facts = subject?.facts.map(([label, text]) => [label, label === "output" ? make("samp", text) : prose(text)]);
  const commands = subject?.commands.map(([label, text]) => [label, commandLine(text)]);
  fill(byId("facts"), subject && definitions([["changed pixels on", changedMaterials(subject)], ...facts, ...commands]));
}

/** Unlike `scrollIntoView`, this leaves the document where it is. */
function revealInList(link) {
  if (!link) return;
  const list = byId("subjects");
  const [outer, inner] = [list, link].map((element) => element.getBoundingClientRect());
  list.scrollTop += Math.min(0, inner.top - outer.top) + Math.max(0, inner.bottom - Math.min(outer.bottom, innerHeight));
  list.scrollLeft += Math.min(0, inner.left - outer.left) + Math.max(0, inner.right - outer.right);
}

const listedLinks = () => subjectLinks.filter((link) => !link.hidden);

/** The list is one stop for Tab, however long it is. The arrows move within it. */
function chooseTabStop() {
  const stop = listedLinks().find((link) => link.ariaCurrent === "true") ?? listedLinks()[0];
  for (const link of subjectLinks) link.tabIndex = link === stop ? 0 : -1;
}

function moveInList(event) {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const links = listedLinks();
  links[links.indexOf(event.target) + step]?.focus();
}

function applyFilter() {
  byId("filter").value = state.filter;
  const wanted = state.filter.trim().toLowerCase();
  subjectLinks.forEach((link, index) => (link.hidden = !report.subjects[index].name.toLowerCase().includes(wanted)));
  byId("no-match").textContent = wanted && !listedLinks().length ? `No name has “${state.filter}” in it.` : "";
}

function stepSubject(step) {
  let index = report.subjects.indexOf(currentSubject()) + step;
  while (subjectLinks[index]?.hidden) index += step;
  if (report.subjects[index]) goTo(report.subjects[index]);
}

function stepFinding(step) {
  const findings = currentSubject()?.findings ?? [];
  const next = findings[currentFinding() ? findings.indexOf(currentFinding()) + step : 0];
  if (next) goTo(currentSubject(), { frame: next.frame });
}

onKey("j", () => stepSubject(1));
onKey("k", () => stepSubject(-1));
onKey("n", () => stepFinding(1));
onKey("p", () => stepFinding(-1));
onKey("/", () => byId("filter").select());
byId("filter").oninput = ({ target }) => update({ filter: target.value });
byId("filter").onkeydown = (event) => {
  const first = event.key === "Enter" && listedLinks()[0];
  if (!first) return;
  event.preventDefault();
  first.focus();
  first.click();
};
byId("subjects").onkeydown = moveInList;
byId("title").textContent = report.title;
fill(byId("subjects"), subjectLinks);
watch(() => [state.capture, state.frame], chooseWorst);
watch(() => state.filter, applyFilter);
watch(() => state.capture, showSubject);
watch(() => [state.capture, state.filter], chooseTabStop);
update({});
