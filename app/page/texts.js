// A pair with its changes marked. What is unchanged folds away, and two buttons step through the rest.
import { button, counted, h } from "./dom.js";
import { update } from "./state.js";

export const SIDES = [["original", "Original"], ["rewritten", "Rewrite"]];

export const textsOf = ({ original, rewritten }) => ({ original, rewritten });

const CONTEXT = 90; // characters that stay on each side of a fold
const SHORT = 600; // such a text is shown whole

/** The words that a finding or an instruction quotes. */
export const quotedIn = (text) => text.toLowerCase().split('"').filter((_, place) => place % 2);

const wordsOf = (text) => ` ${text.toLowerCase().match(/[\p{L}\p{N}']+|\S/gu)?.join(" ")} `;

/** The places of the changes that bear on `quotes`; of all changes, if none does. */
function placesOf(spans, quotes) {
  const wanted = quotes.map(wordsOf);
  const bears = (words) => wanted.some((quote) => words.includes(quote) || (words.length > 5 && quote.includes(words)));
  const some = wanted.length ? spans.filter((span) => bears(wordsOf(span.text))) : [];
  return [...new Set((some.length ? some : spans).map((span) => span.place))].sort((a, b) => a - b);
}

/** `view` is this pair's own part of the state: the current change, and the opened folds. */
export function markedPair(pair, spans, view, quotes = []) {
  const places = placesOf(spans, quotes);
  const at = places.indexOf(view.current);
  const step = (by) => (event) => {
    const root = event.target.closest(".marked");
    update(() => (view.current = places.at(at < 0 ? Math.min(by, 0) : (at + by) % places.length)));
    for (const mark of root.querySelectorAll("mark.current")) {
      mark.parentNode.scrollTop = mark.offsetTop - mark.parentNode.clientHeight / 3;
    }
    root.scrollIntoView({ block: "nearest" });
  };
  const chosen = new Set(places);
  const kind = (span) => (span.place === view.current ? "current" : chosen.has(span.place) ? "" : "aside");
  const isLong = pair.original.length + pair.rewritten.length > SHORT;
  return h("div.marked", null,
    isLong && places.length > 0 && h("div.row", null,
      button(".small", step(-1), "Previous change"),
      button(".small", step(1), "Next change"),
      h("span.quiet.step", { role: "status" }, at < 0 ? counted(places.length, "change") : `Change ${at + 1} of ${places.length}`),
    ),
    h("div.columns", null, SIDES.map(([side, label]) =>
      h(`div.card.text.${side}`, { dir: "auto", tabindex: isLong ? 0 : null, role: "group", "aria-label": `${label}, marked` },
        pieces(pair[side], spans.filter((span) => span.side === side), kind, (view[side] ??= [])),
      ),
    )),
  );
}

function pieces(text, spans, kind, opened) {
  const points = [...text]; // the server counts code points, and JavaScript counts UTF-16 units
  const slice = (start, end) => points.slice(start, end).join("");
  const nextSpace = (at) => at + points.slice(at, at + 20).indexOf(" ") + 1;
  const unchanged = (start, end) => {
    const from = start && nextSpace(start + CONTEXT);
    const to = end === points.length ? end : nextSpace(end - CONTEXT);
    if (points.length < SHORT || to - from < 2 * CONTEXT || opened.includes(start)) return [slice(start, end)];
    const open = () => update(() => opened.push(start));
    return [slice(start, from), button(".fold", open, `… ${counted(to - from, "unchanged character")} …`), slice(to, end)];
  };
  const marked = spans.flatMap((span, place) => [
    ...unchanged(spans[place - 1]?.end ?? 0, span.start),
    h("mark", { className: kind(span) }, slice(span.start, span.end)),
  ]);
  return [...marked, ...unchanged(spans.at(-1)?.end ?? 0, points.length)];
}
