// Holds what the page knows, and joins the socket to the parts that draw it.

import { HOME, currentPlace, permalink, placeAt, pushAddress, putChannelBehind, replaceAddress } from "./address.js";
import { addressable } from "./completion.js";
import { createComposer } from "./composer.js";
import { connect } from "./connection.js";
import { byId, element, reconcile, setText } from "./dom.js";
import { createPane } from "./pane.js";
import { isPicking } from "./picker.js";
import { drawApp, drawChannels, drawNotice, drawViewers } from "./sidebar.js";
import { createSurfaces } from "./surfaces.js";

const PROBLEM_MILLISECONDS = 5000;

let place = currentPlace();
let visits = 0;
let overview = { botConnected: true, notice: null, starters: [], channels: [], people: [], viewers: [] };
// Kept for each tab, so that two tabs can be two people.
let viewer = sessionStorage.getItem("viewer");
let offline = false;
let problem = "";
const messages = new Map();
// People can type before the page knows which channel it shows.
let loaded;
const loading = new Promise((resolve) => (loaded = resolve));

const frames = {
  overview(frame) {
    overview = frame;
  },
  surfaces: (frame) => surfaces.draw(frame),
  submitted: () => surfaces.submitted(),
  messages({ visit, channel, whole, changed, gone }) {
    if (visit !== visits) return;
    if (whole) {
      messages.clear();
      place.channel = channel;
    }
    for (const message of changed) messages.set(message.ts, message);
    for (const ts of gone) messages.delete(ts);
    if (!messages.has(place.thread)) place.thread = null;
    replaceAddress(place);
    loaded();
  },
  problem: ({ text }) => complain(text),
};

const ask = connect({
  onOpen() {
    offline = false;
    openChannel();
  },
  onClose() {
    offline = true;
    loaded();
    draw();
  },
  onFrame(frame) {
    frames[frame.type](frame);
    draw();
  },
});

const actions = {
  react: (ts, name, present) => send({ type: "react", ts, name, present }),
  click: (ts, id) => send({ type: "click", ts, id }),
  edit: (ts, text) => send({ type: "edit", ts, text }),
  remove: (ts) => send({ type: "delete", ts }),
  shortcut: (ts, id) => send({ type: "shortcut", ts, id }),
  shortcuts: () => overview.shortcuts,
  copyLink: (ts, root) => navigator.clipboard.writeText(permalink(place.channel, ts, root)),
  openThread(ts) {
    go({ channel: place.channel, thread: ts });
    threadComposer.focus();
  },
};

const channelPane = createPane(byId("channel"), actions);
const threadPane = createPane(byId("thread"), actions);
const composerIn = (id, thread) =>
  createComposer(byId(id), {
    people: () => addressable(overview.people, repliesTo(thread())),
    complain,
    send: (text, files) => say(text, thread(), files),
  });
const channelComposer = composerIn("channel", () => null);
const threadComposer = composerIn("thread", () => place.thread);
const surfaces = createSurfaces(send);

function repliesTo(root) {
  return root ? [...messages.values()].filter(({ thread }) => thread === root) : [];
}

/** Gives whether the request was carried out, and shows why if not. */
async function send(request) {
  const answer = await ask(request);
  if (answer.type === "problem") complain(answer.text);
  return answer.type !== "problem";
}

/** Gives the reason why it was not said, if it was not. */
async function say(text, thread, files = []) {
  await loading;
  const { channel } = place;
  (thread ? threadPane : channelPane).toEnd();
  const answer = await ask({ type: "say", text, thread, files });
  if (answer.calledBot && !thread && place.channel === channel) actions.openThread(answer.ts);
  return answer.type === "problem" ? answer.text : "";
}

function complain(text) {
  problem = text;
  draw();
  setTimeout(() => {
    problem = "";
    draw();
  }, PROBLEM_MILLISECONDS);
}

function openChannel() {
  ask({ type: "open", channel: place.channel, viewer, visit: ++visits });
}

function go(next) {
  pushAddress(next);
  show(next);
}

function show(next) {
  const before = place;
  place = next;
  if (place.channel !== before.channel) {
    messages.clear();
    openChannel();
    channelPane.toEnd();
  }
  if (place.thread !== before.thread) threadPane.toEnd();
  draw();
}

function closeThread() {
  go({ channel: place.channel, thread: null });
  channelComposer.focus();
}

function draw() {
  const channel = overview.channels.find(({ id }) => id === place.channel);
  const direct = place.channel === overview.dm;
  const name = channel ? `${channel.private ? "" : "#"}${channel.name}` : direct ? "Roundtable" : "";
  const all = [...messages.values()].sort((one, other) => (one.ts < other.ts ? -1 : 1));
  setText(byId("banner"), banner());
  setText(byId("channel-name"), name);
  setText(byId("thread-channel"), name);
  drawChannels(overview.channels, place.channel);
  drawApp(overview.dm, place.channel);
  drawViewers(overview.viewers, overview.viewer);
  drawNotice(overview.notice);
  drawStarters();
  byId("home").hidden = place.channel !== HOME;
  byId("channel").hidden = place.channel === HOME;
  byId("thread").hidden = !place.thread;
  channelPane.draw(all.filter(({ inChannel }) => inChannel));
  threadPane.draw(place.thread ? all.filter(({ ts, thread }) => (thread ?? ts) === place.thread) : []);
  channelComposer.moveTo(place.channel, `Message ${name}`);
  threadComposer.moveTo(place.thread ?? "no thread", "Reply…");
  if (place.message && threadPane.reveal(place.message)) place.message = null;
}

function banner() {
  if (offline) return "The playground is not running. This page reconnects when it is back.";
  if (problem || overview.botConnected) return problem;
  if (overview.notice?.state === "failed") return `Roundtable could not start: ${overview.notice.title}`;
  return "Roundtable is getting ready. Ask now, and it answers as soon as it can.";
}

function drawStarters() {
  reconcile(byId("starters"), overview.starters, {
    key: (text) => text,
    create(text) {
      const [, mention, rest] = /^(@\S+)?(.*)$/s.exec(text);
      const onclick = async () => complain(await say(text, null));
      const button = element("button", { type: "button", onclick }, rest);
      if (mention) button.prepend(element("span", { className: "mention" }, mention));
      return element("li", {}, button);
    },
  });
}

byId("close-thread").onclick = closeThread;

byId("viewer").onchange = (event) => {
  viewer = event.target.value;
  sessionStorage.setItem("viewer", viewer);
  openChannel();
};

putChannelBehind(place);
addEventListener("popstate", () => show(currentPlace()));

document.addEventListener("keydown", (event) => {
  const covered = isPicking() || document.querySelector("dialog[open]");
  if (event.key === "Escape" && place.thread && !event.isComposing && !covered) closeThread();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const target = link && !event.ctrlKey && !event.metaKey && placeAt(link.href);
  if (!target || event.defaultPrevented) return;
  event.preventDefault();
  go(target);
});

// On a phone, focus would raise the keyboard over the starter questions.
if (matchMedia("(hover: hover)").matches) (place.thread ? threadComposer : channelComposer).focus();
