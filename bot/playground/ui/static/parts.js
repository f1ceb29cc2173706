// The blocks of a message or a view: text, buttons and inputs.

import { addCopyButtons } from "./code.js";
import { confirmed } from "./confirm.js";
import { element, reconcile, setHtml } from "./dom.js";
import { updateInput } from "./inputs.js";

/** `press(button)` is called once any question that the button asks has been answered with yes. */
export function drawParts(parent, parts, press) {
  // Counted within its kind, so that a row of buttons keeps its key when a line appears above it.
  const seen = {};
  reconcile(parent, parts, {
    key: ({ kind, block, id, control }) =>
      kind === "input" ? JSON.stringify([block, id, control]) : `${kind}${(seen[kind] = (seen[kind] ?? 0) + 1)}`,
    create: ({ kind }) => element("div", { className: `part ${kind}` }),
    update(node, part) {
      if (part.kind === "input") updateInput(node, part);
      else if (part.kind === "actions") drawButtons(node, part.buttons, press);
      else if (part.kind === "accessorised") drawAccessorised(node, part, press);
      else drawText(node, part.html);
    },
  });
}

function drawText(node, html) {
  if (setHtml(node, html)) addCopyButtons(node);
}

function drawAccessorised(node, { html, buttons }, press) {
  if (!node.firstChild) node.append(element("div"), element("div"));
  drawText(node.firstChild, html);
  drawButtons(node.lastChild, buttons, press);
}

function drawButtons(parent, buttons, press) {
  reconcile(parent, buttons, {
    // By position, so that a button that turns into its opposite keeps the focus.
    key: ({ url }, index) => `${index}${url ? "link" : ""}`,
    create: ({ url }) =>
      url ? element("a", { target: "_blank", rel: "noopener noreferrer" }) : element("button", { type: "button" }),
    update(node, button) {
      node.className = `button ${button.style}`;
      if (button.url) node.href = button.url;
      node.onclick = async (event) => {
        if (button.confirm) {
          event.preventDefault();
          if (!(await confirmed(button.confirm))) return;
          if (button.url) open(button.url, "_blank", "noopener,noreferrer");
        }
        press(button);
      };
      setHtml(node, button.html);
    },
  });
}
