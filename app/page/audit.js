// The instruction that several pairs share: its parts with their counts, and the numbered pairs.
import { alternatives, answerCard, partButton } from "./answer.js";
import { button, download, h, percent } from "./dom.js";
import { state } from "./state.js";
import { markedPair, quotedIn } from "./texts.js";

export const MIXED = "These pairs look like more than one instruction.";

export const partsTable = (parts, name, title = "Part") =>
  parts.length > 0 && h("table", null,
    h("tr", null, [title, "Pairs that show it, of those that could", "Chance it was asked for"].map((title) => h("th", null, title))),
    parts.map((part, place) => h("tr", null,
      h("td", null, name(part, place)),
      h("td", null, `${part.shown} of ${part.of}`),
      h("td", null, percent(part.confidence)),
    )),
  );

export function auditAnswer({ reply: { answer, audit, spans, report }, view }) {
  if (!answer.candidates.length) return answerCard({ ...answer, note: "No pair shows a change." });
  const part = audit.parts[view.part];
  const remark = (id) => {
    if (id in audit.left_out) return h("span.flag", null, `Left out: ${audit.left_out[id]}`);
    if (part?.ids.includes(id)) return h("span.flag.shows", null, "Shows this part");
    if (part) return h("span.flag", null, "Does not show it, or cannot");
    return audit.misfits.includes(id) && h("span.flag", null, "Does not fit");
  };
  return h("section", { id: "result" },
    answerCard(answer, "The instruction",
      audit.mixed && h("p.flag", null, MIXED),
      partsTable(audit.parts, ({ text }, place) => partButton(view, place, text)),
      h("p", { id: "degree" }, audit.degree?.text),
      partsTable(audit.also_observed, ({ text }) => text, "Also observed, but probably not asked for"),
      h("p.row", null,
        button(".small", () => download("audit.html", report), "Download the report"),
        h("span.quiet", null, "Choose a part to see which pairs show it."),
      ),
    ),
    h("ol.plain", { id: "audited" }, state.audit.pairs.map((pair, place) => h("li", null,
      h("h3.row", null, `Pair ${place + 1}`, remark(String(place + 1))),
      markedPair(pair, spans[place], (view[place] ??= {}), quotedIn(part?.text ?? "")),
    ))),
    alternatives(answer),
  );
}
