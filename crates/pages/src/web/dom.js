// Building a page. Text from a capture or a file's name only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

const asNodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/**
 * `make("div.row", { title: "optional properties" }, child, "text")`.
 * Arrays are flattened, and null and false left out.
 */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...asNodes(children));
  return element;
}

/** Says which part of new content stands for which of the old, where their text does not. */
export function keyed(key, element) {
  element.dataset.key = key;
  return element;
}

/** Replaces an element's content. The focus, and each keyed `details` that was open, stay with their counterparts. */
export function fill(element, ...children) {
  const controls = () => [...element.querySelectorAll("a, button:enabled, summary, [tabindex]")];
  const folds = () => [...element.querySelectorAll("details[data-key]")];
  const identity = (control) => control.dataset.key ?? control.textContent;
  const focused = document.activeElement;
  const place = element.contains(focused) ? controls().indexOf(focused) : -1;
  const wasOpen = new Map(folds().map((fold) => [fold.dataset.key, fold.open]));

  element.replaceChildren(...asNodes(children));

  for (const fold of folds()) fold.open = wasOpen.get(fold.dataset.key) ?? fold.open;
  if (place >= 0) {
    const all = controls().filter((control) => control.checkVisibility());
    const heir = all.find((control) => identity(control) === identity(focused)) ?? all[place] ?? all.at(-1);
    (heir ?? element.closest("[tabindex]"))?.focus({ preventScroll: true });
  }
  return element;
}

export const button = (kind, label, onclick) => make(kind ? `button.${kind}` : "button", { type: "button", onclick }, label);

export const press = (element, isOn) => element.setAttribute("aria-pressed", Boolean(isOn));

/** A message of vpxm's, with the words that it puts in backticks as code. */
export const prose = (text) => text.split(/(?<![^\s(])`([^`\n]+)`(?![^\s.,:;)])/).map((part, index) => (index % 2 ? make("code", part) : part));

export const remark = (text) => make("p.quiet", prose(text));

export const table = (rows, cell = "td") => rows.map((row) => make("tr", row.map((value) => make(cell, value))));

/** The terms and values of a `dl`, less those with no value. */
export const definitions = (rows) => rows.filter(([, value]) => value).map(([term, value]) => [make("dt", term), make("dd", value)]);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** A command, which vpxm has quoted, beside a button that copies it. */
export function commandLine(text) {
  const code = make("code", text);
  const copy = button("small", "Copy", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      copy.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(code);
      copy.textContent = "Press Ctrl+C";
    }
    setTimeout(() => (copy.textContent = "Copy"), 2000);
  });
  copy.ariaLive = "polite";
  return make("div.command", code, copy);
}
