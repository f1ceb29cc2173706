// The small menus on a message: its reactions, and its other actions.

import { element } from "./dom.js";

const CHOICES = [
  ["octagonal_sign", "🛑", "Stop sign"],
  ["+1", "👍", "Thumbs up"],
  ["-1", "👎", "Thumbs down"],
  ["eyes", "👀", "Eyes"],
  ["thinking_face", "🤔", "Thinking"],
  ["white_check_mark", "✅", "Check mark"],
];
const GAP = 6;
const STEPS = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };

const picker = document.getElementById("picker");

export function pickReaction(anchor, chosen) {
  const buttons = CHOICES.map(([name, emoji, label]) =>
    choice(anchor, emoji, () => chosen(name), { title: label, ariaLabel: label }),
  );
  show(anchor, buttons, { className: "picker", role: "group", ariaLabel: "Reactions" });
}

/** Each item is a label and what choosing it does. */
export function pickFromMenu(anchor, items) {
  const buttons = items.map(([label, chosen]) => choice(anchor, label, chosen, { role: "menuitem" }));
  show(anchor, buttons, { className: "picker menu", role: "menu", ariaLabel: "Message actions" });
}

picker.onkeydown = (event) => {
  const step = STEPS[event.key];
  if (!step) return;
  event.preventDefault();
  const buttons = [...picker.children];
  buttons.at((buttons.indexOf(document.activeElement) + step) % buttons.length).focus();
};

function choice(anchor, text, chosen, properties) {
  const onclick = () => {
    picker.hidePopover();
    anchor.focus();
    chosen();
  };
  return element("button", { type: "button", onclick, ...properties }, text);
}

function show(anchor, buttons, properties) {
  Object.assign(picker, properties).replaceChildren(...buttons);
  picker.showPopover();
  const { bottom, right } = anchor.getBoundingClientRect();
  picker.style.top = `${Math.min(bottom + GAP, innerHeight - picker.offsetHeight - GAP)}px`;
  picker.style.left = `${Math.max(GAP, right - picker.offsetWidth)}px`;
  buttons[0].focus();
}

export function isPicking() {
  return picker.matches(":popover-open");
}
