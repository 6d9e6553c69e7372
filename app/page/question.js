// A question about the texts of a tab.
import { h, submitting } from "./dom.js";
import { forget, send, status } from "./requests.js";
import { save, state } from "./state.js";
import { SIDES } from "./texts.js";

function passage({ answer, file, start, end, passage, passage_start: offset }) {
  const points = [...passage];
  const where = file.replace("original_text", "the original").replace("rewritten_text", "the rewrite");
  return h("li", null,
    h("b", { dir: "auto" }, answer),
    h("span.quiet", null, `Found in ${where}.`),
    h("span.quiet", { dir: "auto" }, points.slice(0, start - offset).join(""), h("mark", null, answer), points.slice(end - offset).join("")),
  );
}

export function question(tab) {
  const job = state[tab];
  const name = `${tab} question`;
  const ask = () => {
    const label = (side, place) => (tab === "audit" ? `pair ${place + 1}, ` : "") + `${side}_text`;
    const texts = job.pairs.flatMap((pair, place) => SIDES.map(([side]) => [label(side, place), pair[side]]));
    send(name, "ask", { question: job.question, texts: Object.fromEntries(texts) });
  };
  const oninput = (event) => {
    forget(name);
    save(() => (job.question = event.target.value));
  };
  const passages = state.requests[name]?.reply?.passages;
  return h("form.card.apart", { id: "ask", onsubmit: submitting(ask) },
    h("h2", null, h("label", { for: "question" }, "Ask about the texts")),
    h("div.row", null,
      h("input", { id: "question", required: "", placeholder: "A fact that they state, such as: When is it?", value: job.question, oninput }),
      h("button", null, "Ask"),
    ),
    status(name),
    h("ul.plain", { id: "passages", "aria-live": "polite" },
      passages?.length === 0 ? h("li", null, "The texts hold no answer to that.") : passages?.map(passage),
    ),
  );
}
