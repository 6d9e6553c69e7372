// All that the page shows. It is drawn again after every update.

export const blankPair = () => ({ original: "", rewritten: "" });

// What the user typed. It outlives a reload, but not the tab, and so is not left on a shared machine.
const typed = {
  tab: "one",
  token: "",
  one: { pairs: [blankPair()], removed: [], question: "" },
  audit: { pairs: [blankPair(), blankPair()], removed: [], question: "" },
};

export const state = {
  ...typed,
  ...attempt(() => JSON.parse(sessionStorage.getItem("unprompt"))),
  isSaved: true,
  lock: null, // "needed" or "wrong", while the server refuses the token
  table: { file: null, choices: {}, columns: [] },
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
  const kept = Object.fromEntries(Object.keys(typed).map((name) => [name, state[name]]));
  state.isSaved = attempt(() => sessionStorage.setItem("unprompt", JSON.stringify(kept))) !== null;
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
