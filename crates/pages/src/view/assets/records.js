// The records that make up a frame.

import { button, byId, counted, keyed, make, table } from "../../web/dom.js";
import { navigate, state, update } from "../../web/state.js";
import { ask } from "./api.js";
import { figure, nodeLink, values } from "./facts.js";
import { keepFilled } from "./panels.js";

/** A page that was turned to. It holds until the frame or the linked record changes. */
let turned = null;
const subject = (scene) => JSON.stringify([scene.as_of, scene.frame, state.offset]);
const query = (scene) => (turned?.subject === subject(scene) ? turned : { frame: scene.frame, offset: state.offset });

/** A decoder's offset may lie within a record. */
const isChosen = ({ offset, end }) => state.offset !== null && offset <= state.offset && state.offset < end;

/** Of a record that a decoder read, we know only the words. */
function unknownWords(record, isOriginal) {
  const { offset, unknown, more } = record;
  const rows = unknown.filter((word) => word.integer !== 0).map((word) => [word.word, word.hex, word.integer, figure(word.float)]);
  const summary = `${counted(unknown.length + more, isOriginal ? "word" : "unknown word")}, ${rows.length}${more ? " of those listed" : ""} not zero`;
  const words = make("table", table([["word", "hex", "integer", "float"]], "th"), table(rows));
  return rows.length > 0 && keyed(`${offset} ${isChosen(record)}`, make("details.values", { open: isOriginal && isChosen(record) }, make("summary", summary), words));
}

function line(record, isOriginal) {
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
    unknownWords(record, isOriginal),
  );
  element.classList.toggle("chosen", isChosen(record));
  return element;
}

async function build(scene) {
  const { frame, is_unbounded: isUnbounded, is_original: isOriginal, page, pages, total, records } = await ask("records", { as_of: scene.as_of, ...query(scene) });
  const turn = (kind, label, ariaLabel, to) => {
    const go = () => {
      turned = { subject: subject(scene), frame, page: to };
      update({});
    };
    return Object.assign(button(kind, label, go), { ariaLabel, disabled: to < 0 || to >= pages });
  };
  const part = !isUnbounded ? `Frame ${frame}` : frame > 0 ? `After frame ${frame - 1}` : "The capture";
  const heading = make(
    "div.row.heading",
    make("h2", `${part}: ${counted(total, "record")}`),
    pages > 1 && [turn("small.last", "‹", "Previous page", page - 1), make("span.quiet", `${page + 1} of ${pages}`), turn("small", "›", "Next page", page + 1)],
    !isUnbounded &&
      frame !== scene.frame &&
      make(
        "div.row.elsewhere",
        `The picture is of frame ${scene.frame}.`,
        button("link", `Show frame ${frame}`, () => navigate({ frame, playing: false })),
        button("link", `List frame ${scene.frame}`, () => navigate({ offset: null })),
      ),
  );
  return [heading, records.map((record) => line(record, isOriginal))];
}

function scrollToChosen() {
  const [panel, chosen] = [byId("records-panel"), byId("records").querySelector(".chosen")];
  const top = (element) => element.getBoundingClientRect().top;
  panel.scrollTop = chosen ? panel.scrollTop + top(chosen) - top(panel) - panel.clientHeight / 3 : 0;
}

keepFilled("records", byId("records"), (scene) => [subject(scene), query(scene)], build, scrollToChosen);
