// The prompts behind a table. An open group shows its rows, a page at a time.
import { chance, promptLine } from "./answer.js";
import { MIXED, partsTable } from "./audit.js";
import { $, button, counted, download, h, percent } from "./dom.js";
import { forget, send, status } from "./requests.js";
import { state, update } from "./state.js";
import { markedPair, textsOf } from "./texts.js";

const PAGE = 10;

const membersOf = ({ reply, view }) => reply.members.filter((row) => (row.group ?? 0) === view.open);

/** Group 0 is the unexplained rows. */
function open(request, number, first = 0) {
  Object.assign(request.view, { open: number, first });
  const pairs = membersOf(request).slice(first, first + PAGE).map(textsOf);
  if (pairs.length) send("rows", "batch", { pairs, top: 1 });
  else update(() => forget("rows"));
}

function rows(request) {
  const members = membersOf(request);
  const { first, open: number } = request.view;
  const { reply, view } = state.requests.rows ?? {};
  const turn = (label, to) => button(".small", () => {
    open(request, number, to);
    $("#rows").scrollIntoView({ block: "start" });
  }, label, { disabled: to < 0 || to >= members.length ? "" : null });
  const row = (member, place) => {
    const { prompt, confidence, note, candidates, evidence } = reply.results[place];
    return h("li", null,
      h("h3", null, `Row ${member.id}`),
      h("span.quiet", null, candidates.length ? `Taken alone: ${prompt} (${[chance(confidence), note].filter(Boolean).join("; ")})` : note),
      markedPair(member, evidence.spans, (view[place] ??= {})),
    );
  };
  return h("div", { id: "rows" },
    status("rows", { again: () => open(request, number, first) }),
    h("ol.plain", null, reply && members.slice(first, first + PAGE).map(row)),
    members.length > PAGE && h("p.row", null,
      turn("Earlier rows", first - PAGE),
      turn("Later rows", first + PAGE),
      h("span.quiet", null, `${first + 1} to ${Math.min(first + PAGE, members.length)} of ${members.length}`),
    ),
  );
}

const details = ({ prompt, confidence, mixed, halves, apart, alternatives, parts }) => h("div", null,
  promptLine(prompt),
  h("p.quiet", null, `${chance(confidence)}.`, apart && ` What sets it apart is the chance of ${apart}.`),
  alternatives.length > 0 && h("p.quiet", null, `Or else: ${alternatives.map((other) => `“${other}”`).join(", ")}`),
  mixed && h("p.flag", null, [MIXED, ...halves.map((half) => `“${half}”`)].join(" ")),
  partsTable(parts, (part) => part.text),
);

export function groups(request) {
  const { reply, view } = request;
  const entry = (number, title, count, group) => {
    const isOpen = view.open === number;
    const share = h("span.figure", null, `${counted(count, "row")}, ${percent(count / reply.rows)}`);
    return h("li.card", null,
      button(".group", () => open(request, isOpen ? undefined : number), [h("span", { dir: "auto" }, title), share], { "aria-expanded": isOpen }),
      isOpen && group && details(group),
      isOpen && rows(request),
    );
  };
  const stem = state.table.file.name.replace(/\.[^.]*$/, "");
  const saving = (ending, text, label) => button(".small", () => download(`${stem}-${ending}`, text), label);
  return h("div", null,
    h("h2", { id: "summary" }, `${counted(reply.rows, "row")}, ${counted(reply.groups.length, "prompt")}`),
    reply.groups.length < state.table.choices.groups && h("p.quiet", null, "The rows differ too little for more."),
    reply.note && h("p.flag", null, reply.note),
    h("ol.groups", { id: "groups" },
      reply.groups.map((group, place) => entry(place + 1, `${place + 1}. ${group.prompt}`, group.rows, group)),
      reply.unexplained > 0 && entry(0, "Unexplained", reply.unexplained),
    ),
    h("p.row", null,
      h("span.quiet", null, "Download"),
      saving("groups.csv", reply.groups_csv, "Each row with its group's prompt (CSV)"),
      saving("answers.csv", reply.csv, "Each row's answer, taken alone (CSV)"),
      saving("report.html", reply.report, "The report (HTML)"),
    ),
  );
}
