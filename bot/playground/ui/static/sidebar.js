// Who you are, the places that you can go, and the card about the model.

import { HOME } from "./address.js";
import { byId, element, reconcile, setText } from "./dom.js";

export function drawChannels(channels, current) {
  reconcile(byId("channels"), channels, {
    key: ({ id }) => id,
    create({ id, name, private: closed }) {
      const mark = element("span", { className: closed ? "mark lock" : "mark hash", ariaHidden: "true" });
      const title = closed ? "Private channel" : "Public channel";
      return element("li", {}, element("a", { href: `/archives/${id}`, title }, mark, name));
    },
    update: (node, { id }) => (node.firstChild.ariaCurrent = id === current ? "page" : null),
  });
}

export function drawApp(dm, current) {
  byId("app").hidden = !dm;
  byId("dm-link").href = `/archives/${dm}`;
  byId("dm-link").ariaCurrent = current === dm ? "page" : null;
  byId("home-link").ariaCurrent = current === HOME ? "page" : null;
}

export function drawViewers(viewers, current) {
  reconcile(byId("viewer"), viewers, {
    key: ({ id }) => id,
    create: ({ id, name, role }) => element("option", { value: id }, `${name} (${role})`),
  });
  byId("viewer").value = current;
}

export function drawNotice(notice) {
  const { title = "", detail = "", state = "", done_bytes: done, total_bytes: total } = notice ?? {};
  const working = state === "working";
  byId("model").dataset.state = state;
  setText(byId("model-title"), title);
  setText(byId("model-detail"), detail);
  setText(byId("model-size"), working ? progressInWords(done, total) : "");
  const bar = byId("model-progress");
  bar.hidden = !working;
  if (total) bar.value = (done ?? 0) / total;
  else bar.removeAttribute("value");
}

function progressInWords(done, total) {
  if (!total) return done ? size(done) : "";
  return `${size(done ?? 0)} of ${size(total)} · ${Math.floor((100 * (done ?? 0)) / total)}%`;
}

function size(bytes) {
  return bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.round(bytes / 1e6)} MB`;
}
