// Texts enter the page only as text nodes, never as markup.
const $ = (selector, root = document) => root.querySelector(selector);
const SIDES = ["original", "rewritten"];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  children.forEach((child) => node.append(child));
  return node;
}

const clipped = (text, size) => ([...text].length > size ? [...text].slice(0, size).join("") + "…" : text);
const item = (text, figure, detail = "") =>
  element("li", "", element("span", "figure", figure), text, element("span", "quiet", detail));

async function call(path, body) {
  const isFile = body instanceof Blob;
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: {
      "Content-Type": isFile ? "application/octet-stream" : "application/json",
      Authorization: `Bearer ${$("#token").value}`,
    },
    body: isFile ? body : JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("The server did not answer. Is it still running?")));
  $("#unlock").hidden = response.status !== 401;
  const reply = await response.json().catch(() => ({ detail: response.statusText }));
  if (!response.ok) throw new Error(response.status === 401 ? "Enter the token above." : reply.detail);
  return reply;
}

// Runs a request for one panel, and shows its reply unless a later request has overtaken it.
async function run(panel, request, show) {
  const status = $(".status", panel);
  const turn = (panel.turn = Symbol());
  status.className = "status quiet";
  status.textContent = "Working…";
  try {
    const reply = await request();
    if (panel.turn === turn) status.textContent = show(reply) ?? "";
  } catch (error) {
    if (panel.turn !== turn) return;
    status.className = "status failed";
    status.textContent = error.message;
  }
}

function addPair(texts = {}) {
  const pair = $("#pair").content.firstElementChild.cloneNode(true);
  for (const side of SIDES) $(`[name=${side}]`, pair).value = texts[side] ?? "";
  $(".remove", pair).onclick = () => {
    pair.remove();
    $("#add").focus();
  };
  $("#pairs").append(pair);
  return pair;
}

const readPairs = () =>
  [...$("#pairs").children].map((pair) =>
    Object.fromEntries(SIDES.map((side) => [side, $(`[name=${side}]`, pair).value])),
  );

function marked(text, side, spans) {
  const points = [...text]; // the server counts code points, and JavaScript counts UTF-16 units
  const node = element("div", `card text ${side}`);
  Object.assign(node, { dir: "auto", tabIndex: 0 });
  let done = 0;
  for (const { start, end } of spans.filter((span) => span.side === side)) {
    node.append(points.slice(done, start).join(""), element("mark", "", points.slice(start, end).join("")));
    done = end;
  }
  node.append(points.slice(done).join(""));
  return node;
}

function showAnswer(answer, pairs) {
  const evidence = answer.pairs ?? [answer.evidence];
  $("#prompt").textContent = answer.prompt;
  $("#meter").value = answer.confidence;
  $("#confidence").textContent = `${answer.confidence.toFixed(2)}, ${answer.confidence_in_words}`;
  $("#note").textContent = answer.note === answer.confidence_in_words ? "" : answer.note;
  $("#evidence").replaceChildren(
    ...evidence.flatMap(({ changes, spans }, place) => [
      element("div", "row", ...changes.map((change) => element("span", "chip", change))),
      element("div", "columns", ...SIDES.map((side) => marked(pairs[place][side], side, spans))),
    ]),
  );
  $("#alternatives").replaceChildren(
    ...answer.candidates.slice(1).map(({ prompt, confidence }) => item(prompt, confidence.toFixed(2))),
  );
  $("#neighbours").replaceChildren(
    ...evidence[0].neighbours.map(({ prompt, similarity, original, rewritten }) =>
      item(prompt, similarity.toFixed(2), `${clipped(original, 50)} → ${clipped(rewritten, 70)}`),
    ),
  );
  $("#result").hidden = false;
}

function onSubmit(form, handle) {
  form.onsubmit = (event) => {
    event.preventDefault();
    handle();
  };
}

onSubmit($("#recover"), () => {
  const pairs = readPairs();
  const request = () => (pairs.length > 1 ? call("group", { pairs }) : call("recover", pairs[0]));
  run($("#recover"), request, (answer) => showAnswer(answer, pairs));
});

onSubmit($("#ask"), () => {
  const pairs = readPairs();
  const name = (side, place) => (pairs.length > 1 ? `pair ${place + 1}, ` : "") + `${side}_text`;
  const texts = Object.fromEntries(pairs.flatMap((pair, place) => SIDES.map((s) => [name(s, place), pair[s]])));
  run($("#ask"), () => call("ask", { question: $("#question").value, texts }), ({ passages }) => {
    $("#passages").replaceChildren(
      ...passages.map((p) => item(p.answer, p.score.toFixed(2), `${p.file.replace("_", " ")}: ${p.passage}`)),
    );
    if (!passages.length) return "No answer was found in the texts.";
  });
});

function sendTable(file) {
  if (!file) return;
  const link = $("#download");
  link.hidden = true;
  $("#groups").replaceChildren();
  run($("#table"), () => call("table", file), ({ rows, groups, unexplained, csv }) => {
    $("#groups").replaceChildren(
      ...groups.map((g) => item(g.prompt, `${Math.round(100 * g.share)}%`, clipped(g.examples[0][2], 90))),
    );
    URL.revokeObjectURL(link.href);
    link.href = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
    link.hidden = false;
    return `${rows} rows, ${unexplained} unexplained.`;
  });
}

function loadExamples() {
  run($("#recover"), () => call("examples"), (examples) => {
    const buttons = examples.map((example) => {
      const button = element("button", "", clipped(example.rewritten.replace(/^\W+/, ""), 20));
      button.type = "button";
      button.onclick = () => {
        $("#pairs").replaceChildren();
        addPair(example);
        $("#recover").requestSubmit();
      };
      return button;
    });
    $("#examples").replaceChildren($("#examples span"), ...buttons);
  });
}

onSubmit($("#unlock"), loadExamples);
$("#add").onclick = () => $("textarea", addPair()).focus();
$("#recover").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("#recover").requestSubmit();
};
$("#file").onchange = (event) => sendTable(event.target.files[0]);
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("#table").classList.toggle("dragging", type === "dragover");
    if (type === "drop") sendTable(event.dataTransfer.files[0]);
  });
}
addPair();
loadExamples();
