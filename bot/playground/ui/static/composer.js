// The box that a person types in, with attachments and completion of @names.

import { createCompletion } from "./completion.js";
import { fromTemplate, setText } from "./dom.js";
import { createTray } from "./files.js";

const EMPTY = { text: "", files: [], refusal: "" };

/** `send(text, files)` gives the reason if they were not sent; `people()` gives those who can be mentioned. */
export function createComposer(section, { send, people, complain }) {
  const form = section.appendChild(fromTemplate("composer-template"));
  const input = form.querySelector("textarea");
  const refusal = form.querySelector(".refusal");
  const completion = createCompletion(form, `${section.id}-suggestions`, people);
  const tray = createTray(form, { changed: refresh, complain });
  const hasContent = () => input.value.trim() || tray.files().length;
  const drafts = new Map();
  let place = null;

  const draft = () => ({ text: input.value, files: tray.files(), refusal: refusal.textContent });

  function show(shown) {
    input.value = shown.text;
    setText(refusal, shown.refusal);
    tray.hold(shown.files);
  }

  /** What was not sent goes back where it was typed, before anything typed there since. */
  function putBack(origin, sent, reason) {
    const since = origin === place ? draft() : drafts.get(origin);
    const text = [sent.text, since.text].filter(Boolean).join("\n");
    drafts.set(origin, { text, files: [...sent.files, ...since.files], refusal: reason });
    if (origin === place) show(drafts.get(origin));
  }

  function refresh() {
    form.querySelector(".send").disabled = !hasContent();
    input.style.height = "auto";
    if (input.value) input.style.height = `${input.scrollHeight}px`;
    completion.refresh();
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    input.focus();
    if (!hasContent()) return;
    const [origin, sent] = [place, draft()];
    show(EMPTY);
    const reason = await send(sent.text.trim(), sent.files);
    if (reason) putBack(origin, sent, reason);
  };
  input.oninput = refresh;
  input.onkeydown = (event) => {
    if (event.isComposing) return;
    if (completion.takes(event.key)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      form.requestSubmit();
    }
  };

  return {
    focus: () => input.focus(),

    /** Each channel and thread keeps its own unsent text and files. */
    moveTo(newPlace, label) {
      input.placeholder = input.ariaLabel = label;
      if (newPlace === place) return;
      if (place) {
        drafts.set(place, draft());
        show(drafts.get(newPlace) ?? EMPTY);
      }
      place = newPlace;
      refresh();
    },
  };
}
