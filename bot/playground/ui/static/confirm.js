// The dialog that asks before something is done.

import { byId, setHtml, setText } from "./dom.js";

/** Resolves to whether the person agreed. */
export function confirmed({ title, html, confirm, deny, danger }) {
  const dialog = byId("confirm");
  setText(byId("confirm-title"), title);
  setHtml(byId("confirm-text"), html);
  setText(byId("confirm-no"), deny);
  setText(byId("confirm-yes"), confirm);
  byId("confirm-yes").className = `button ${danger ? "danger" : "primary"}`;
  byId("confirm-no").onclick = () => dialog.close();
  byId("confirm-yes").onclick = () => dialog.close("yes");
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
