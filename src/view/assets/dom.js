// Building the page. Text from a capture only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

/** `make("div.row", child, "text")`. Arrays are flattened, and null and false left out. */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function button(kind, label, onclick) {
  return Object.assign(make(`button.${kind}`, label), { onclick });
}

export const press = (element, isOn) => element.setAttribute("aria-pressed", Boolean(isOn));

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Six significant digits. JSON has no infinity or NaN, and sends null for them. */
export const figure = (value) =>
  value === null ? "not finite" : String(Number.isInteger(value) ? value : Number(value.toPrecision(6)));

const shortcuts = new Map();

/** Keys go by `KeyboardEvent.key`, in lower case. */
export function onKey(key, action) {
  shortcuts.set(key, action);
}

export const isForPage = (event) =>
  !(event.ctrlKey || event.metaKey || event.altKey) &&
  !event.target.closest("input:not([type=range]), select, dialog");

addEventListener("keydown", (event) => {
  if (event.key === "Escape") event.target.closest("input")?.blur();
  const action = isForPage(event) && shortcuts.get(event.key.toLowerCase());
  if (action) {
    event.preventDefault();
    action(event);
  }
});
