// The box that a person types in, with attachments and completion of @names.

import { avatar } from "./avatar.js";
import { element, fromTemplate, setText } from "./dom.js";
import { createTray } from "./files.js";

const NAME_BEING_TYPED = /(?<![\p{L}\p{N}@])@([^\s@]*)$/u;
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

function createCompletion(form, id, people) {
  const input = form.querySelector("textarea");
  const list = Object.assign(form.querySelector(".suggestions"), { id });
  let matches = [];
  let current = 0;

  const typed = () => NAME_BEING_TYPED.exec(input.value.slice(0, input.selectionStart));

  function show(candidates, selected = 0) {
    [matches, current] = [candidates, selected];
    list.hidden = !matches.length;
    list.replaceChildren(...matches.map(option));
    input.setAttribute("aria-activedescendant", matches.length ? `${id}-${current}` : "");
  }

  function option(person, index) {
    const state = { id: `${id}-${index}`, role: "option", ariaSelected: String(index === current) };
    const node = element("li", state, avatar({ name: person.name, logo: person.app }), person.name);
    if (person.app) node.append(element("span", { className: "tag" }, "APP"));
    node.onmousedown = (event) => {
      event.preventDefault();
      accept(person);
    };
    return node;
  }

  function accept({ name }) {
    const start = typed()?.index;
    if (start !== undefined) input.setRangeText(`@${name} `, start, input.selectionStart, "end");
    input.dispatchEvent(new Event("input"));
  }

  input.setAttribute("aria-controls", id);
  input.onblur = () => show([]);

  return {
    refresh() {
      const start = typed()?.[1].toLowerCase();
      // A name typed in full needs no completing, and leaves Enter free to send.
      const fits = ({ name }) =>
        start !== undefined && name.toLowerCase().startsWith(start) && name.length > start.length;
      show(people().filter(fits).sort((one, other) => other.app - one.app));
    },

    /** Acts on a key that is meant for the list, and says whether it was. */
    takes(key) {
      if (!matches.length) return false;
      if (key === "Enter" || key === "Tab") accept(matches[current]);
      else if (key === "ArrowDown") show(matches, (current + 1) % matches.length);
      else if (key === "ArrowUp") show(matches, (current + matches.length - 1) % matches.length);
      else if (key === "Escape") show([]);
      else return false;
      return true;
    },
  };
}
