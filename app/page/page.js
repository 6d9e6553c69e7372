// The page: a tab for each of the three jobs, drawn from the state.
import { oneAnswer } from "./answer.js";
import { auditAnswer } from "./audit.js";
import { $, button, h, patch, submitting } from "./dom.js";
import { editor } from "./editor.js";
import { question } from "./question.js";
import { forget, send, status } from "./requests.js";
import { save, start, state, update } from "./state.js";
import { openTable, readTable, table } from "./table.js";

const TABS = { one: "One pair", audit: "Audit several", table: "A table" };

const connect = () => send("examples", "examples");

function unlock() {
  const oninput = (event) => save(() => Object.assign(state, { token: event.target.value, lock: "needed" }));
  const retry = async () => {
    if (!(await connect())?.reply) return;
    const refused = Object.keys(state.requests).filter((name) => state.requests[name].error);
    update(() => forget(...refused));
    if (refused.includes("table")) readTable();
  };
  return h("form.card", { id: "unlock", onsubmit: submitting(retry) },
    h("label", { for: "token" }, "This server needs its token"),
    h("div.row", null,
      h("input", { id: "token", type: "password", autocomplete: "off", required: "", value: state.token, oninput }),
      h("button.primary", null, "Unlock"),
    ),
    h("p.failed", { role: "alert" }, state.lock === "wrong" && "That token is wrong. Check it, also for quotes that were copied with it."),
  );
}

function pairs(tab) {
  const request = state.requests[tab];
  const show = tab === "one" ? oneAnswer : auditAnswer;
  return h("div", { id: tab }, editor(tab), request?.reply && show(request), question(tab));
}

const page = () => [
  state.lock ? unlock() : state.requests.examples?.error && status("examples", { again: connect }),
  h("nav.row", { "aria-label": "Jobs" }, Object.entries(TABS).map(([tab, label]) =>
    button("", () => save(() => (state.tab = tab)), label, { "aria-current": state.tab === tab }),
  )),
  state.tab === "table" ? table() : pairs(state.tab),
];

for (const type of ["dragover", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (type !== "drop") return;
    save(() => (state.tab = "table"));
    openTable(event.dataTransfer.files);
  });
}
addEventListener("beforeunload", (event) => {
  const { reply, progress } = state.requests.table ?? {};
  if (!state.isSaved || reply || progress) event.preventDefault();
});
start(() => patch($("main"), page()));
connect();
