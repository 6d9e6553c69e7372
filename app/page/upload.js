// Send the chosen file to the server, with the choices of how to read it.
import { send } from "./requests.js";
import { state } from "./state.js";

export const LABELS = {
  original_column: "Original column",
  rewritten_column: "Rewrite column",
  id_column: "Id column",
  groups: "Number of prompts",
  sheet: "Sheet",
  header: "First row",
  encoding: "Encoding",
};

export const inPageTerms = (error) => error.replace(/`(\w+)`/g, (whole, name) => (LABELS[name] ? `“${LABELS[name]}”` : whole));

export function sendTable(name, path, more) {
  const { file, choices } = state.table;
  const query = new URLSearchParams(Object.entries({ ...choices, ...more, name: file.name }).filter(([, value]) => value));
  return send(name, `${path}?${query}`, file);
}
