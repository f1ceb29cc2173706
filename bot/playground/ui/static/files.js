// Files: those that a message carries, and those waiting in a composer to be sent.

import { element, whenChanged } from "./dom.js";

const MAX_BYTES = 50e6;

export function drawFiles(parent, files) {
  const link = (file) =>
    element("a", { className: "file", ...(file.url && { href: file.url, download: file.name }) }, ...card(file));
  whenChanged(parent, files, () => parent.replaceChildren(...files.map(link)));
}

export function createTray(form, { changed, complain }) {
  const chooser = form.querySelector("[type=file]");
  let held = [];

  function hold(files) {
    held = files;
    form.querySelector(".tray").replaceChildren(...files.map(removable));
    changed();
  }

  function removable(file) {
    const onclick = () => {
      hold(held.filter((other) => other !== file));
      form.querySelector("textarea").focus();
    };
    const remove = { type: "button", className: "icon-button", ariaLabel: `Remove ${file.name}`, onclick };
    return element("div", { className: "file" }, ...card(file), element("button", remove, "✕"));
  }

  form.querySelector(".attach").onclick = () => chooser.click();
  chooser.onchange = async () => {
    const chosen = [...chooser.files];
    chooser.value = "";
    form.querySelector("textarea").focus();
    if ([...held, ...chosen].reduce((sum, { size }) => sum + size, 0) > MAX_BYTES) {
      complain(`In the playground, a message can carry up to ${inWords(MAX_BYTES)} of files.`);
      return;
    }
    try {
      const files = await Promise.all(chosen.map(read));
      hold([...held, ...files]);
    } catch {
      complain("That file could not be read.");
    }
  };

  return { hold, files: () => held };
}

function read(file) {
  const { name, size } = file;
  // Browsers have no type for some text files that Slack knows.
  const type = file.type || (/\.(md|txt|log|ya?ml|toml|py)$/i.test(name) ? "text/plain" : "");
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name, size, type, content: reader.result.split(",")[1] ?? "" });
    reader.onerror = reject;
    reader.readAsDataURL(file);
  });
}

function card({ name, size }) {
  const kind = /\.(\w{1,4})$/.exec(name)?.[1].toUpperCase() ?? "FILE";
  return [
    element("span", { className: "file-kind", ariaHidden: "true" }, kind),
    element("span", {}, element("b", {}, name), element("small", {}, inWords(size))),
  ];
}

function inWords(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${Number((bytes / 1e6).toFixed(1))} MB`;
}
