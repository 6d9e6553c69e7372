// All that the page shows. It is drawn again after every update.
import { newJob, storable } from "./history.js";

const STORED = "unprompt texts";

export const blankPair = () => ({ original: "", rewritten: "" });

// `columns`, `sheets`, `header` and `values` are what the server found in the file.
export const newTable = () => ({ file: null, refusal: null, choices: {}, columns: [], sheets: [], header: null, sets: {}, values: [] });

// What the user typed. It outlives a reload, but not the tab, and so is not left on a shared machine.
const typed = {
  tab: "one",
  token: "",
  one: newJob([blankPair()]),
  audit: newJob([blankPair(), blankPair()]),
};

export const state = {
  ...typed,
  ...attempt(() => JSON.parse(sessionStorage.getItem(STORED))),
  isSaved: true,
  lock: null, // "needed" or "wrong", while the server refuses the token
  table: newTable(),
  // By name: {progress}, {error} or {reply, view}. A request's view goes when its reply does.
  requests: {},
  copied: null,
};

let draw;

export function start(drawPage) {
  draw = drawPage;
  draw();
}

export function update(change) {
  change?.();
  draw();
}

/** As `update`, for a change to what the user typed. */
export function save(change) {
  change();
  const kept = { tab: state.tab, token: state.token, one: storable(state.one), audit: storable(state.audit) };
  state.isSaved = attempt(() => sessionStorage.setItem(STORED, JSON.stringify(kept))) !== null;
  draw();
}

// A browser may refuse storage, or have too little.
function attempt(use) {
  try {
    return use();
  } catch {
    return null;
  }
}
