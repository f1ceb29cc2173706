// The app's own places: its Home tab, and the modal that it opens over the page.

import { byId, setText } from "./dom.js";
import { enteredIn } from "./inputs.js";
import { drawParts } from "./parts.js";

export function createSurfaces(send) {
  const dialog = byId("modal");
  const submit = byId("modal-submit");

  function drawBlocks(parent, view) {
    // What was entered in one view must not turn up in the next.
    if (parent.dataset.view !== view?.id) parent.replaceChildren();
    parent.dataset.view = view?.id ?? "";
    drawParts(parent, view?.parts ?? [], ({ block, id }) =>
      send({ type: "press", block, id, values: enteredIn(parent) }),
    );
  }

  function drawModal(modal) {
    if (!modal) dialog.close();
    drawBlocks(byId("modal-blocks"), modal);
    submit.disabled = false;
    if (!modal) return;
    setText(byId("modal-title"), modal.title);
    setText(byId("modal-trouble"), modal.trouble);
    setText(byId("modal-close"), modal.close || (modal.submit ? "Cancel" : "Close"));
    setText(submit, modal.submit);
    submit.hidden = !modal.submit;
    if (!dialog.open) dialog.showModal();
  }

  byId("modal-close").onclick = dialog.oncancel = () => {
    send({ type: "close" });
    dialog.close();
  };
  dialog.querySelector("form").onsubmit = async (event) => {
    event.preventDefault();
    if (submit.hidden) return;
    submit.disabled = true;
    if (!(await send({ type: "submit", values: enteredIn(dialog) }))) submit.disabled = false;
  };

  return {
    draw({ home, modal }) {
      byId("home-empty").hidden = Boolean(home);
      drawBlocks(byId("home-blocks"), home);
      drawModal(modal);
    },

    submitted() {
      submit.disabled = false;
      if (dialog.open) (dialog.querySelector("[aria-invalid=true]") ?? dialog.querySelector("[name], button")).focus();
    },
  };
}
