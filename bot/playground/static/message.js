// One message: created once, then updated in place whenever it is edited.

import { avatar } from "./avatar.js";
import { element, fromTemplate, reconcile, setHtml, setText, whenChanged } from "./dom.js";
import { pickReaction } from "./picker.js";

const CLOCK = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });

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
  find(".tag").hidden = !author.app;
  find(".edited").hidden = !message.edited;
  find(".only-you").hidden = !message.ephemeral;
  find(".tools").hidden = message.ephemeral || message.tombstone;
  drawParts(find(".parts"), message.parts, (id) => actions.click(ts, id));
  drawReactions(find(".reactions"), message.reactions, (name, present) => actions.react(ts, name, present));
  find(".replies").hidden = !replies;
  whenChanged(find(".faces"), repliers, () => find(".faces").replaceChildren(...repliers.map(avatar)));
  setText(find(".count"), replies === 1 ? "1 reply" : `${replies} replies`);
}

function drawParts(parent, parts, click) {
  // Counted within its kind, so that a row of buttons keeps its key when a line appears above it.
  const seen = {};
  reconcile(parent, parts, {
    key: ({ kind }) => `${kind}${(seen[kind] = (seen[kind] ?? 0) + 1)}`,
    create: ({ kind }) => element("div", { className: `part ${kind}` }),
    update: (node, part) => (part.buttons ? drawButtons(node, part.buttons, click) : setHtml(node, part.html)),
  });
}

function drawButtons(parent, buttons, click) {
  reconcile(parent, buttons, {
    // By position, so that a button that turns into its opposite keeps the focus.
    key: (_, index) => index,
    create: () => element("button", { type: "button" }),
    update(node, button) {
      node.className = `button ${button.style}`;
      node.onclick = () => click(button.id);
      setHtml(node, button.html);
    },
  });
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
