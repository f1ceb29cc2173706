// Editing a message where it stands.

import { fromTemplate } from "./dom.js";

/** `save(text)` gives whether the text was saved. */
export function startEditing(message, source, save) {
  const form = fromTemplate("editor-template");
  const input = form.querySelector("textarea");

  function stop() {
    // A save is confirmed a moment later, by when the person may have moved on.
    if (form.contains(document.activeElement)) message.focus();
    form.remove();
  }

  form.querySelector("[type=button]").onclick = stop;
  form.onsubmit = async (event) => {
    event.preventDefault();
    const text = input.value.trim();
    if (text === source || (text && (await save(text)))) stop();
  };
  form.onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") {
      event.stopPropagation();
      stop();
    } else if (event.key === "Enter" && !event.shiftKey && event.target === input) {
      event.preventDefault();
      form.requestSubmit();
    }
  };
  message.querySelector(".parts").after(form);
  input.value = source;
  input.focus();
  form.scrollIntoView({ block: "nearest" });
}
