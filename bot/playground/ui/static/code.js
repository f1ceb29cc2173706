// The Copy button on each block of code.

import { element, setText } from "./dom.js";

const LABEL = "Copy";
const RESULT_MILLISECONDS = 2000;
// An app puts this invisible character inside `@here` and the like so that they ping nobody. It would break the code.
const WORD_JOINER = "\u2060";

export function addCopyButtons(parent) {
  for (const pre of parent.querySelectorAll("pre")) {
    // Markdown counts the line break before the closing fence as part of the block.
    const code = pre.textContent.replace(/\n$/, "").replaceAll(WORD_JOINER, "");
    const button = element("button", { type: "button", className: "button copy", ariaLive: "polite" }, LABEL);
    button.onclick = () => copy(code, button);
    const block = element("div", { className: "code-block" });
    pre.replaceWith(block);
    block.append(pre, button);
  }
}

async function copy(code, button) {
  try {
    await navigator.clipboard.writeText(code);
    setText(button, "Copied");
  } catch {
    setText(button, "Not copied");
  }
  setTimeout(() => setText(button, LABEL), RESULT_MILLISECONDS);
}
