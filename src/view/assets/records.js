// The records that make up a frame.

import { ask } from "./api.js";
import { button, byId, counted, figure, make } from "./dom.js";
import { nodeLink, table, values } from "./facts.js";
import { keepFilled } from "./panels.js";
import { shownFrame, state, update } from "./state.js";
import { seek } from "./transport.js";

/** A page that was turned to. It holds until the frame or the linked record changes. */
let turned = null;
const subject = () => JSON.stringify([state.status.epoch, shownFrame(), state.offset]);
const query = () => (turned?.subject === subject() ? turned : { frame: shownFrame(), offset: state.offset });

function unknownWords({ unknown, more }) {
  const rows = unknown.filter((word) => word.integer !== 0).map((word) => [word.word, word.hex, word.integer, figure(word.float)]);
  const summary = `${counted(unknown.length + more, "unknown word")}, ${rows.length}${more ? " of those listed" : ""} not zero`;
  const words = make("table", table([["word", "hex", "integer", "float"]], "th"), table(rows));
  return rows.length > 0 && make("details.values", make("summary", summary), words);
}

function line(record) {
  const element = make(
    "div.record",
    make(
      "div.row",
      make("span.quiet", `@${record.offset}`),
      make("b", record.name === "unknown" ? `action ${record.action}` : record.name),
      record.nodes.slice(0, 4).map((name) => nodeLink(name, `#${name}`)),
      make("span.quiet.last", counted(record.bytes, "byte")),
    ),
    values(record.fields),
    unknownWords(record),
  );
  element.classList.toggle("chosen", record.offset === state.offset);
  return element;
}

async function build() {
  const { frame, page, pages, total, records } = await ask("records", query());
  const turn = (kind, label, to) => {
    const go = () => {
      turned = { subject: subject(), frame, page: to };
      update({});
    };
    return Object.assign(button(kind, label, go), { disabled: to < 0 || to >= pages });
  };
  return [
    make(
      "div.row",
      make("h2", `Frame ${frame}: ${counted(total, "record")}`),
      frame !== shownFrame() && [
        button("link", "show its picture", () => seek(frame, { playing: false, offset: state.offset })),
        button("link", `back to frame ${shownFrame()}`, () => update({ offset: null })),
      ],
      pages > 1 && [turn("small.last", "‹", page - 1), make("span.quiet", `${page + 1} of ${pages}`), turn("small", "›", page + 1)],
    ),
    records.map(line),
  ];
}

const panel = byId("records");
keepFilled("records", panel, () => [subject(), query()], build, () => {
  panel.scrollTop = 0;
  panel.querySelector(".chosen")?.scrollIntoView({ block: "center" });
});
