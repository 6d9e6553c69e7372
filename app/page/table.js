// A table: the file, and the choices of how to read it.
import { button, h } from "./dom.js";
import { groups } from "./groups.js";
import { forget, send, status } from "./requests.js";
import { state, update } from "./state.js";

const MOST_BYTES = 32 << 20; // the server's limit; a browser would take its refusal for a dead server
const LABELS = {
  original_column: "Original column",
  rewritten_column: "Rewrite column",
  id_column: "Id column",
  groups: "Number of prompts",
  encoding: "Encoding",
};
const ENCODINGS = ["utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "gb18030", "shift_jis"];

export function openTable(file) {
  if (!file) return;
  state.table = { file, choices: {}, columns: [] };
  read();
}

async function read() {
  const { table } = state;
  forget("table", "rows");
  if (table.file.size > MOST_BYTES) return update();
  const chosen = Object.entries(table.choices).filter(([, value]) => value);
  const query = new URLSearchParams([...chosen, ["name", table.file.name], ["members", true]]);
  const done = await send("table", `table?${query}`, table.file);
  update(() => (table.columns = (done?.reply ?? done)?.columns ?? table.columns));
}

const inPageTerms = (error) => error.replace(/`(\w+)`/g, (whole, name) => (LABELS[name] ? `“${LABELS[name]}”` : whole));

function choices({ choices: chosen, columns }, used = {}) {
  const props = (name) => ({
    value: chosen[name] ?? "",
    oninput: (event) => (chosen[name] = event.target.value),
    onchange: (event) => event.target.reportValidity() && read(),
  });
  const menu = (name, values, otherwise) => h("label", null, LABELS[name],
    h("select", props(name), h("option", { value: "" }, otherwise), values.map((value) => h("option", { value }, value))),
  );
  const found = (name) => (used[name] && !chosen[name] ? `${used[name]} (found)` : "Find it");
  return h("div.choices", null,
    ["original_column", "rewritten_column", "id_column"].map((name) => menu(name, columns, found(name))),
    h("label", null, LABELS.groups, h("input", { type: "number", min: 1, max: 1000, placeholder: "Find it", ...props("groups") })),
    menu("encoding", ENCODINGS.slice(1), ENCODINGS[0]),
  );
}

export function table() {
  const { file } = state.table;
  const request = state.requests.table;
  const onchange = (event) => {
    openTable(event.target.files[0]);
    event.target.value = ""; // or choosing the same file again would be no change
  };
  const isTooLarge = file?.size > MOST_BYTES;
  return h("section", { id: "table" },
    h("div.card", null,
      h("p.row", null,
        button(".primary", (event) => event.target.nextSibling.click(), "Choose a table"),
        h("input", { type: "file", hidden: "", onchange }),
        file ? h("b", { id: "file-name" }, file.name) : h("span.quiet", null, "or drop one here: CSV, TSV, JSON, Parquet or XLSX, with a pair in each row."),
        file && !request && !isTooLarge && button("", read, "Start again"),
      ),
      isTooLarge && h("p.failed", null, "This file is over 32 MB. Split it, or save it as Parquet."),
      file && !isTooLarge && choices(state.table, request?.reply?.used),
      status("table", inPageTerms),
    ),
    request?.reply && groups(request),
  );
}
