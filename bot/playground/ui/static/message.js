// One message: created once, then updated in place whenever it is edited.

import { avatar } from "./avatar.js";
import { confirmed } from "./confirm.js";
import { element, fromTemplate, reconcile, setHtml, setText, whenChanged } from "./dom.js";
import { startEditing } from "./editor.js";
import { drawFiles } from "./files.js";
import { drawParts } from "./parts.js";
import { pickFromMenu, pickReaction } from "./picker.js";

const CLOCK = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });

const ROLES = { admin: "ADMIN", guest: "GUEST", outsider: "EXTERNAL" };
const DELETING = {
  title: "Delete message",
  html: "Are you sure you want to delete this message? This cannot be undone.",
  confirm: "Delete",
  deny: "Cancel",
  danger: true,
};

export function createMessage({ ts }, actions) {
  const node = fromTemplate("message-template");
  const when = new Date(Number(ts) * 1000);
  const time = { textContent: CLOCK.format(when), dateTime: when.toISOString(), title: when.toLocaleString() };
  Object.assign(node.querySelector("time"), time);
  node.querySelector(".react").onclick = (event) =>
    pickReaction(event.currentTarget, (name) => actions.react(ts, name, true));
  node.querySelector(".reply").onclick = node.querySelector(".replies").onclick = () => actions.openThread(ts);
  return node;
}

export function updateMessage(node, message, actions) {
  const find = (selector) => node.querySelector(selector);
  const { ts, author, replies, repliers } = message;
  node.classList.toggle("ephemeral", message.ephemeral);
  node.classList.toggle("tombstone", message.tombstone);
  whenChanged(find(".avatar-slot"), author, () => find(".avatar-slot").replaceChildren(avatar(author)));
  setText(find(".name"), author.name);
  setText(find(".you"), message.mine ? "(you)" : "");
  const tag = author.app ? "APP" : (ROLES[author.role] ?? "");
  setText(find(".tag"), tag);
  find(".tag").hidden = !tag;
  find(".edited").hidden = !message.edited;
  find(".only-you").hidden = !message.ephemeral;
  find(".tools").hidden = message.ephemeral || message.tombstone;
  drawParts(find(".parts"), message.parts, ({ id }) => actions.click(ts, id));
  drawFiles(find(".files"), message.files);
  find(".more").onclick = () => pickFromMenu(find(".more"), menu(node, message, actions));
  drawReactions(find(".reactions"), message.reactions, (name, present) => actions.react(ts, name, present));
  find(".replies").hidden = !replies;
  whenChanged(find(".faces"), repliers, () => find(".faces").replaceChildren(...repliers.map(avatar)));
  setText(find(".count"), replies === 1 ? "1 reply" : `${replies} replies`);
}

function menu(node, { ts, thread, source }, actions) {
  const shortcuts = actions.shortcuts().map(([id, label]) => [label, () => actions.shortcut(ts, id)]);
  const forAnyone = [...shortcuts, ["Copy link", () => actions.copyLink(ts, thread)]];
  if (source === null) return forAnyone;
  return [
    ...forAnyone,
    ["Edit message", () => startEditing(node, source, (text) => actions.edit(ts, text))],
    ["Delete message", async () => (await confirmed(DELETING)) && actions.remove(ts)],
  ];
}

function drawReactions(parent, reactions, react) {
  reconcile(parent, reactions, {
    key: ({ name }) => name,
    create: () => element("button", { type: "button", className: "reaction" }),
    update(node, { name, emoji, people, mine }) {
      setText(node, `${emoji} ${people.length}`);
      node.title = node.ariaLabel = `${people.join(", ")} reacted with :${name}:`;
      node.ariaPressed = String(mine);
      node.onclick = () => react(name, !mine);
    },
  });
}
