// The small menu of reactions.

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

const picker = document.getElementById("picker");

export function pickReaction(anchor, chosen) {
  const buttons = CHOICES.map(([name, emoji, label]) => {
    const onclick = () => {
      picker.hidePopover();
      chosen(name);
    };
    return element("button", { type: "button", title: label, ariaLabel: label, onclick }, emoji);
  });
  picker.replaceChildren(...buttons);
  picker.showPopover();
  const { bottom, right } = anchor.getBoundingClientRect();
  picker.style.top = `${Math.min(bottom + GAP, innerHeight - picker.offsetHeight - GAP)}px`;
  picker.style.left = `${Math.max(GAP, right - picker.offsetWidth)}px`;
  buttons[0].focus();
}

export function isPicking() {
  return picker.matches(":popover-open");
}
