// Single-key shortcuts, which give way to whatever the focused control does with a key.

const CONTROLS_OWN_KEYS = [
  ["dialog, input[type=search], input[type=text]", /./],
  ["input[type=number]", /^[^ ]/],
  ["select", /^\d$/],
  ["input, select", /^(Arrow|Home$|End$)/],
  ["button, summary, select", /^ $/],
];

const shortcuts = new Map();

/** Keys go by `KeyboardEvent.key`, in lower case. An action that returns false leaves the key to the browser. */
export function onKey(key, action) {
  shortcuts.set(key, action);
}

export const isForPage = (event) =>
  !(event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) &&
  !CONTROLS_OWN_KEYS.some(([controls, keys]) => keys.test(event.key) && event.target.closest(controls));

addEventListener("keydown", (event) => {
  const action = isForPage(event) && shortcuts.get(event.key.toLowerCase());
  if (action && action(event) !== false) event.preventDefault();
});

/** A control that the pointer has worked gives the focus back, or it would take the next Space for itself. */
let isPointing = false;
addEventListener("pointerdown", () => (isPointing = true), { capture: true });
addEventListener("keydown", () => (isPointing = false), { capture: true });
for (const [type, controls] of [["click", "button, summary"], ["change", "select"]]) {
  addEventListener(type, ({ target }) => isPointing && target.closest(controls)?.blur(), { capture: true });
}

// Enter and Esc leave a frame field, so that the page's keys work again.
addEventListener("keydown", ({ key, target }) => target.type === "number" && ["Enter", "Escape"].includes(key) && target.blur());
