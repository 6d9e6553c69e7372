// A prompt with its confidence and its alternatives, and one pair's evidence for it.
import { button, clipped, h, percent } from "./dom.js";
import { state, update } from "./state.js";
import { markedPair, quotedIn } from "./texts.js";

function copyButton(text) {
  const copy = async (event) => {
    const prompt = event.target.parentNode.querySelector(".prompt");
    // Without HTTPS, a page from another machine has no clipboard: select the text instead.
    const isCopied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    if (!isCopied) getSelection().selectAllChildren(prompt);
    update(() => (state.copied = { text, label: isCopied ? "Copied" : "Press Ctrl + C" }));
    setTimeout(() => state.copied?.text === text && update(() => (state.copied = null)), 3000);
  };
  const label = state.copied?.text === text ? state.copied.label : "Copy";
  return button(".small", copy, label, { "aria-label": `${label}: ${text}` });
}

export const promptLine = (text, id) =>
  h("div.row.across.top", null, h("span.prompt", { id, dir: "auto" }, text), copyButton(text));

export const chance = (confidence) => `${percent(confidence)} chance that it is usable`;

export function answerCard({ prompt, confidence, confidence_in_words: words, note, candidates }, title, ...more) {
  const card = (...children) => h("div.card.answer", { id: "answer", "aria-live": "polite" }, ...children);
  if (!candidates.length) return card(h("p", null, `${note} There is no prompt to recover.`));
  return card(
    h("h2", null, title),
    promptLine(prompt, "prompt"),
    h("p.row", null, h("meter", { value: confidence, "aria-hidden": true }), h("span", { id: "confidence" }, `${chance(confidence)}: ${words}`)),
    note !== words && h("p.quiet", null, note),
    ...more,
  );
}

export const alternatives = ({ candidates }) =>
  candidates.length > 1 && h("div", null,
    h("h2", null, "Or else"),
    h("ol.plain", { id: "alternatives" }, candidates.slice(1).map(({ prompt, confidence }) =>
      h("li", null, promptLine(prompt), h("span.quiet", null, chance(confidence))),
    )),
  );

/** A part of an answer. One at most is chosen, and choosing it again lets go. */
export function partButton(view, place, label) {
  const choose = () => update(() => (view.part = view.part === place ? undefined : place));
  return button(".small.part", choose, label, { "aria-pressed": view.part === place });
}

export function oneAnswer({ reply, view }) {
  if (!reply.candidates.length) return answerCard(reply);
  const { spans, changes, neighbours, parts } = reply.evidence;
  const part = parts[view.part];
  const findings = part ? [part.finding || "No rule can prove this. It rests on the marked words, and on known pairs like them."] : changes;
  return h("section", { id: "result" },
    answerCard(reply, "The prompt"),
    h("h2", null, "Evidence"),
    parts.length > 0 && h("div.row", null, h("span.quiet", null, "Show it for"), parts.map(({ text }, place) => partButton(view, place, text))),
    h("p", { id: "findings", "aria-live": "polite" }, findings.join(" · ")),
    markedPair(state.one.pairs[0], spans, view, quotedIn(part?.finding ?? "")),
    h("div.columns", null,
      alternatives(reply),
      neighbours.length > 0 && h("div", null,
        h("h2", null, "Nearest known pairs"),
        h("ul.plain", { id: "neighbours" }, neighbours.map(({ prompt, similarity, original, rewritten }) =>
          h("li", null, prompt, h("span.quiet", null, `${clipped(original, 50)} → ${clipped(rewritten, 70)} (similarity ${similarity.toFixed(2)} of 1)`)),
        )),
      ),
    ),
  );
}
