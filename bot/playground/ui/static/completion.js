// The list of @names that opens over a composer.

import { avatar } from "./avatar.js";
import { element } from "./dom.js";

const NAME_BEING_TYPED = /(?<![\p{L}\p{N}@])@([^\n@]*)$/u;

/** The app, then the personas that these messages name, then people. */
export function addressable(people, messages) {
  const personas = new Map();
  for (const { author, personas: names } of messages) {
    for (const name of names) {
      // Only a persona who has spoken has a picture.
      if (name === author.name) personas.set(name, { ...author, tag: "AGENT" });
      else if (!personas.has(name)) personas.set(name, { name, tag: "AGENT" });
    }
  }
  const apps = people.filter(({ app }) => app).map(({ name }) => ({ name, logo: true, tag: "APP" }));
  return [...apps, ...personas.values(), ...people.filter(({ app }) => !app)];
}

export function createCompletion(form, id, people) {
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
    const node = element("li", state, avatar(person), person.name);
    if (person.tag) node.append(element("span", { className: "tag" }, person.tag));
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
      show(people().filter(fits));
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
