// Views describe elements, and `patch` makes the document match. Texts enter only as text nodes.

/** `tag` may carry classes: "p.quiet". A child that is false or null draws nothing. */
export function h(tag, props, ...children) {
  const [name, ...classes] = tag.split(".");
  const className = [...classes, props?.className].filter(Boolean).join(" ");
  return { name, props: { ...props, className }, children: children.flat() };
}

export const button = (tag, onclick, label, props) => h(`button${tag}`, { type: "button", onclick, ...props }, label);

/** A labelled menu. Each of `values` is a text, or a value and its text. `otherwise` is for none. */
export function menu(label, value, values, otherwise, choose) {
  const options = values.map((one) => [one].flat());
  if (value && !options.some(([known]) => known === value)) options.push([value]);
  return h("label", null, label,
    h("select", { value: value ?? "", onchange: (event) => choose(event.target.value) },
      [["", otherwise], ...options].map(([known, text = known]) => h("option", { value: known }, text)),
    ),
  );
}

export const submitting = (handle) => (event) => {
  event.preventDefault();
  handle();
};

/** Elements that stay keep their focus, caret and scroll position. */
export function patch(parent, children) {
  const nodes = [...parent.childNodes];
  children.forEach((child, place) => {
    const node = patched(nodes[place], child?.name ? child : String(child || ""));
    if (!nodes[place]) parent.append(node);
    else if (node !== nodes[place]) nodes[place].replaceWith(node);
  });
  nodes.slice(children.length).forEach((node) => node.remove());
}

function patched(old, view) {
  if (typeof view === "string") return old?.data === view ? old : new Text(view);
  const fits = old?.localName === view.name && old.props.id === view.props.id;
  const node = fits ? old : document.createElement(view.name);
  patch(node, view.children);
  for (const name in { ...node.props, ...view.props }) {
    const value = view.props[name];
    // A handler that happened to return false would cancel its event.
    if (name.startsWith("on")) node[name] = value && ((event) => void value(event));
    else if (name === "className" || (name === "value" && node.matches("input, textarea, select"))) {
      if (node[name] !== (value ?? "")) node[name] = value ?? "";
    } else if (value == null) node.removeAttribute(name);
    else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
  }
  node.props = view.props;
  return node;
}

export const $ = (selector) => document.querySelector(selector);

export const percent = (share) => `${Math.round(100 * share)}%`;

export const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

export function clipped(text, size) {
  const points = [...text.slice(0, 2 * size + 2)];
  return points.length > size ? `${points.slice(0, size).join("")}…` : text;
}

export function download(name, text) {
  const link = Object.assign(document.createElement("a"), { download: name });
  // Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
  link.href = URL.createObjectURL(new Blob([name.endsWith(".csv") ? "\ufeff" : "", text]));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
