// The pairs of the tabs "one" and "audit". Every change to them can be undone.
import { $, button, clipped, h, submitting } from "./dom.js";
import { record, redo, undo } from "./history.js";
import { forget, send, status } from "./requests.js";
import { blankPair, save, state } from "./state.js";
import { SIDES, textsOf } from "./texts.js";

const AUDIT_EXAMPLE = [
  ["hey the color you wanted is out of stock, should be back in like 2 weeks", "The colour you chose is out of stock and should return in two weeks. Thank you for your patience."],
  ["we canceled it, money's going back on your card in a few days", "We have cancelled the order, and your card will be refunded shortly. Thank you for your patience."],
  ["ugh the repair center is way behind, won't be done till friday", "Our repair centre is running late and will finish on Friday. Thank you for your patience."],
  ["gonna organize a pickup for the broken chair, someone'll call you", "We will organise a collection of the chair, and a colleague will call you. Thank you for your patience."],
  ["sorry, the catalog had the wrong price, you'll get the lower one", "The catalogue showed the wrong price, and you will pay the lower one. Thank you for your patience."],
].map(([original, rewritten]) => ({ original, rewritten }));

/** The one way to change pairs: no answer outlives the texts that it was for. */
function travel(tab, change) {
  forget(tab, `${tab} question`);
  save(() => change(state[tab]));
}

function edit(tab, kind, change) {
  travel(tab, (job) => {
    record(job, kind);
    change(job);
  });
}

async function recover(tab) {
  const pairs = state[tab].pairs.map(textsOf);
  const done = await (tab === "one" ? send(tab, "recover", pairs[0]) : send(tab, "audit", { pairs }));
  if (done?.reply) $("#answer")?.scrollIntoView({ block: "nearest" });
}

function examples(tab) {
  const load = (pairs) => () => {
    edit(tab, "example", (job) => (job.pairs = pairs.map(textsOf)));
    recover(tab);
  };
  if (tab === "audit") return [button(".small", load(AUDIT_EXAMPLE), "Five support replies")];
  const all = state.requests.examples?.reply ?? [];
  return all.map((pair) => button(".small", load([pair]), clipped(pair.rewritten.replace(/^\W+/, ""), 20)));
}

function pairFields(tab, pair, place, all) {
  const type = (side) => (event) => edit(tab, `typing ${place} ${side}`, (job) => (job.pairs[place][side] = event.target.value));
  const removeOnce = (event) => {
    if (event.detail > 1) return; // a double click's second half would hit the next pair's button
    edit(tab, null, (job) => job.pairs.splice(place, 1));
    $("#add").focus({ preventScroll: true });
  };
  return h("div.columns.pair", { role: "group", "aria-label": `Pair ${place + 1}` },
    tab === "audit" && h("div.row.across", null,
      h("span.quiet", null, `Pair ${place + 1}`),
      all.length > 1 && button(".small", removeOnce, "Remove", { "aria-label": `Remove pair ${place + 1}` }),
    ),
    SIDES.map(([side, label]) => h("label", null, label,
      h("textarea", { rows: 4, dir: "auto", spellcheck: false, value: pair[side], oninput: type(side) }),
    )),
  );
}

export function editor(tab) {
  const { pairs, past, future } = state[tab];
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && recover(tab);
  const add = () => {
    edit(tab, null, (job) => job.pairs.push(blankPair()));
    [...document.querySelectorAll("textarea")].at(-2).focus();
  };
  const step = (steps, change, label) => button("", () => travel(tab, change), label, { disabled: steps.length ? null : "" });
  return h("form", { id: `${tab}-pairs`, onsubmit: submitting(() => recover(tab)), onkeydown },
    h("div.row", { role: "group", "aria-label": "Examples" }, h("span.quiet", null, "Try"), examples(tab)),
    h("div", null, pairs.map((pair, place) => pairFields(tab, pair, place, pairs))),
    h("div.row", null,
      h("button.primary", null, tab === "one" ? "Recover the prompt" : "Audit the pairs"),
      h("span.quiet.wide-only", null, "or Ctrl + Enter"),
      tab === "audit" && button("", add, "Add a pair", { id: "add" }),
      past.length + future.length > 0 && [step(past, undo, "Undo"), step(future, redo, "Redo")],
    ),
    !state.isSaved && h("p.quiet", null, "The browser cannot store these texts, so a reload would lose them."),
    status(tab),
  );
}
