// Two groups of a table's rows, told apart by a column, and how they were rewritten differently.
import { promptLine } from "./answer.js";
import { button, download, h, menu } from "./dom.js";
import { forget, status } from "./requests.js";
import { state, update } from "./state.js";
import { inPageTerms, sendTable } from "./upload.js";

async function compare() {
  const { table } = state;
  if (!table.sets.by) return update(() => forget("comparison"));
  const done = await sendTable("comparison", "table/compare", table.sets);
  if (!done) return;
  update(() => {
    table.values = (done.reply ?? done.offered)?.values ?? table.values;
    if (done.reply) [table.sets.first, table.sets.second] = done.reply.names;
  });
}

const result = ({ verdict, differences, names, audits, report }) => h("div", null,
  h("p", { id: "verdict" }, h("b", null, verdict)),
  h("ul", null, differences.map(({ text }) => h("li", null, text))),
  h("div.columns", null, audits.map(({ prompt, degree }, place) => h("div", null,
    h("h3", null, names[place]),
    promptLine(prompt),
    h("p.quiet", null, degree?.text),
  ))),
  h("p", null, button(".small", () => download("comparison.html", report), "Download the comparison")),
);

export function comparison() {
  const { table } = state;
  const reply = state.requests.comparison?.reply;
  const chooseColumn = (by) => {
    Object.assign(table, { sets: { by }, values: [] });
    compare();
  };
  const value = (name, label) => menu(label, table.sets[name], table.values, "Choose one", (chosen) => {
    table.sets[name] = chosen;
    compare();
  });
  return h("div.card.apart", { id: "comparison" },
    h("h2", null, "Were two groups of rows rewritten differently?"),
    h("div.choices", null,
      menu("Compare by", table.sets.by, table.columns, "Choose a column", chooseColumn),
      table.values.length > 2 && [value("first", "First group"), value("second", "Second group")],
    ),
    status("comparison", { word: inPageTerms, again: compare }),
    reply && result(reply),
  );
}
