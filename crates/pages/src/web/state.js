// All that a page shows follows from one object, and the address holds what the reader chose in it, by name.

export const state = {};

const watchers = [];

export function update(changes) {
  Object.assign(state, changes);
  for (const watcher of watchers) watcher();
}

/** Calls `act` at the first update, and whenever what `depends` returns has changed. */
export function watch(depends, act) {
  let before;
  watchers.push(() => {
    const now = JSON.stringify([depends()]);
    if (now !== before) {
      before = now;
      act();
    }
  });
}

/** Browsers limit how often the address may change. */
const ADDRESS_INTERVAL_MS = 250;
const addressFields = {};
let addressTimer = null;

/** Readers of a field's text. Each gives undefined for text that it cannot take. */
export const read = {
  text: (text) => text,
  count: (text) => (/^\d{1,15}$/.test(text) ? Number(text) : undefined),
  finite: (text) => (text && Number.isFinite(Math.fround(text)) ? Number(text) : undefined),
  oneOf: (...choices) => (text) => choices.find((choice) => String(choice) === text),
  list: (readItem, length) => (text) => {
    const items = text.split(",").map((item) => readItem(item.replace(/%2[5C]/g, decodeURIComponent)));
    return items.includes(undefined) || items.length !== (length ?? items.length) ? undefined : items;
  },
};

function fromAddress(fields) {
  const given = new URLSearchParams(location.hash.slice(1));
  const value = (name, [fallback, readField]) => (given.has(name) ? readField(given.get(name)) : undefined) ?? fallback;
  return Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, value(name, field)]));
}

function currentAddress() {
  const spell = (value) => (Array.isArray(value) ? value.map((item) => String(item).replace(/[%,]/g, encodeURIComponent)).join() : String(value));
  const escape = (value) => encodeURIComponent(spell(value).toWellFormed()).replace(/%2[CF]/g, decodeURIComponent);
  const isChosen = (name) => JSON.stringify(state[name]) !== JSON.stringify(addressFields[name][0]);
  const chosen = Object.keys(addressFields).filter(isChosen).sort();
  return `#${chosen.map((name) => `${name}=${escape(state[name])}`).join("&")}`;
}

function replaceAddress() {
  const isDue = currentAddress() !== (location.hash || "#");
  if (isDue) history.replaceState(null, "", currentAddress());
  clearTimeout(addressTimer);
  addressTimer = isDue ? setTimeout(replaceAddress, ADDRESS_INTERVAL_MS) : null;
}

/** Adds fields to the state that the address keeps. Each is `name: [default, reader]`. */
export function keepInAddress(fields) {
  Object.assign(addressFields, fields);
  Object.assign(state, fromAddress(fields));
}

/** The defaults of the named fields. */
export const defaults = (...names) => Object.fromEntries(names.map((name) => [name, addressFields[name][0]]));

/** An update that the browser's Back button undoes. */
export function navigate(changes) {
  replaceAddress();
  const before = currentAddress();
  Object.assign(state, changes);
  if (currentAddress() !== before) history.pushState(null, "", currentAddress());
  update({});
}

watch(currentAddress, () => addressTimer ?? replaceAddress());
addEventListener("popstate", () => update(fromAddress(addressFields)));
