// A table: the file, and the choices of how to read it.
import { comparison } from "./comparison.js";
import { button, h, menu } from "./dom.js";
import { groups } from "./groups.js";
import { forget, status } from "./requests.js";
import { newTable, state, update } from "./state.js";
import { inPageTerms, LABELS, sendTable } from "./upload.js";

const MOST_BYTES = 32 << 20; // the server's limit; a browser would take its refusal for a dead server
const COLUMNS = ["original_column", "rewritten_column", "id_column"];
const ENCODINGS = ["utf-16", "cp1252", "cp1250", "cp1251", "gb18030", "shift_jis"];
const FIRST_ROWS = [["true", "Column names"], ["false", "A pair"]];

/** A file that is refused leaves the last result as it is. */
export function openTable([file, ...others]) {
  if (!file) return;
  const refusal = (others.length > 0 && "The page reads one file at a time. Choose one, or join them into one table.")
    || (file.size > MOST_BYTES && `${file.name} is over 32 MB. Split it, or save it as Parquet.`);
  if (refusal) return update(() => (state.table.refusal = refusal));
  // A file that is chosen again keeps its columns. Its encoding or header may be what was mended.
  const kept = file.name === state.table.file?.name ? state.table.choices : {};
  const choices = Object.fromEntries([...COLUMNS, "groups", "sheet"].map((name) => [name, kept[name]]));
  state.table = { ...newTable(), file, choices };
  readTable();
}

export async function readTable() {
  const { table } = state;
  forget("rows", "comparison");
  Object.assign(table, { refusal: null, sets: {}, values: [] });
  const done = await sendTable("table", "table", { members: true });
  const { columns = table.columns, sheets = table.sheets, header = table.header } = done?.reply ?? done?.offered ?? {};
  update(() => Object.assign(table, { columns, sheets, header }));
}

function choices({ choices: chosen, columns, sheets, header }, used) {
  const choose = (name) => (value) => {
    chosen[name] = value;
    if (name === "sheet" || name === "header") {
      // Without its header, a column goes by its position.
      const renamed = (old) => (value === "false" && columns.includes(old) ? `column_${columns.indexOf(old) + 1}` : "");
      for (const column of COLUMNS) chosen[column] = name === "header" ? renamed(chosen[column]) : "";
    }
    readTable();
  };
  const choice = (name, values, otherwise) => menu(LABELS[name], chosen[name], values, otherwise, choose(name));
  const found = (name) => (used?.[name] && !chosen[name] ? `${used[name]} (found)` : "Find it");
  const number = {
    type: "number", min: 1, max: 1000, placeholder: "Find it", value: chosen.groups ?? "",
    oninput: (event) => (chosen.groups = event.target.value),
    onchange: (event) => event.target.reportValidity() && readTable(),
  };
  return h("div.choices", null,
    COLUMNS.map((name) => choice(name, columns, found(name))),
    h("label", null, LABELS.groups, h("input", number)),
    choice("header", FIRST_ROWS, header === null || chosen.header ? "Find it" : `${FIRST_ROWS[header ? 0 : 1][1]} (found)`),
    choice("encoding", ENCODINGS, "utf-8"),
    sheets.length > 1 && choice("sheet", sheets, "Find it"),
  );
}

export function table() {
  const { file, refusal, header, choices: chosen } = state.table;
  const isHeaderInDoubt = !chosen.header && chosen.original_column && chosen.rewritten_column && /\.(csv|tsv|txt|xlsx?|ods)$/i.test(file.name);
  const request = state.requests.table;
  const used = request?.reply?.used;
  const onchange = (event) => {
    openTable(event.target.files);
    event.target.value = ""; // or choosing the same file again would be no change
  };
  return h("section", { id: "table" },
    h("div.card", null,
      h("p.row", null,
        button(".primary", (event) => event.target.nextSibling.click(), "Choose a table"),
        h("input", { type: "file", hidden: "", onchange }),
        file ? h("b", { id: "file-name" }, file.name) : h("span.quiet", null, "or drop one here: CSV, TSV, JSON, Parquet or XLSX, with a pair in each row."),
        file && !request && button("", readTable, "Start again"),
      ),
      refusal && h("p.failed", { role: "alert" }, refusal),
      file && choices(state.table, used),
      used && isHeaderInDoubt && h("p.flag", { id: "header" }, `The first row was taken for ${header ? "column names" : "a pair"}. If that is wrong, change “First row”.`),
      used && !used.id_column && h("p.quiet", { id: "numbered" }, "The table has no id column, so its rows are numbered from 0."),
      status("table", { word: inPageTerms, again: readTable }),
    ),
    request?.reply && groups(request),
    request?.reply && comparison(),
  );
}
