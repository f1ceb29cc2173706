// A labelled field in a view, with its hint and its error.

import { element, setText, whenChanged } from "./dom.js";

let created = 0;

export function updateInput(node, part) {
  if (!node.firstChild) build(node, part);
  const [label, control, error, hint] = node.children;
  setText(label.firstChild, part.label);
  setText(label.lastChild, part.optional ? " (optional)" : "");
  setText(hint, part.hint);
  setText(error, part.error);
  control.required = !part.optional;
  control.ariaInvalid = String(Boolean(part.error));
  if (part.control === "select") drawOptions(control, part);
  // A browser's date field shows its own format in place of a placeholder, so ours becomes the tooltip.
  else if (part.control === "date") control.title = part.placeholder;
  else control.placeholder = part.placeholder;
  if (!control.dataset.touched) control.value = part.value;
}

/** What the person has changed, by block id. The server knows the rest. */
export function enteredIn(parent) {
  const touched = [...parent.querySelectorAll("[data-touched]")];
  return Object.fromEntries(touched.map(({ name, value }) => [name, value]));
}

function build(node, { block, control: kind }) {
  const id = `input-${++created}`;
  const control = kind === "date" ? element("input", { type: "date", max: "9999-12-31" }) : element(kind);
  Object.assign(control, { id, name: block, autocomplete: "off" });
  control.setAttribute("aria-describedby", `${id}-error ${id}-hint`);
  control.oninput = () => (control.dataset.touched = "true");
  node.append(
    element("label", { htmlFor: id }, element("span"), element("span", { className: "optional" })),
    control,
    element("p", { id: `${id}-error`, className: "input-error" }),
    element("p", { id: `${id}-hint`, className: "input-hint" }),
  );
}

function drawOptions(select, { options, placeholder, optional }) {
  whenChanged(select, [options, placeholder, optional], () => {
    const chosen = select.value;
    const none = element("option", { value: "", hidden: !optional }, placeholder || "Select an item");
    select.replaceChildren(none, ...options.map(([value, text]) => element("option", { value }, text)));
    select.value = chosen;
    if (select.selectedIndex < 0) delete select.dataset.touched;
  });
}
