// A place in the workspace, {channel, thread, message}, to and from an address shaped like Slack's permalinks.

const PERMALINK = /^\/archives\/(\w+)(?:\/p(\d+)(\d{6}))?$/;
// Marks the history entries that the page made, to tell a reload from an arrival.
const OURS = "playground";

export const HOME = "home";

/** Any port will do: a link that was saved before a restart still names the old one. */
export function placeAt(href) {
  const url = new URL(href);
  if (url.origin === location.origin && url.pathname === "/home") return { channel: HOME, thread: null, message: null };
  const match = ["127.0.0.1", "localhost"].includes(url.hostname) && PERMALINK.exec(url.pathname);
  if (!match) return null;
  const ts = match[2] ? `${match[2]}.${match[3]}` : null;
  const root = url.searchParams.get("thread_ts");
  return { channel: match[1], thread: root ?? ts, message: root ? ts : null };
}

export function currentPlace() {
  return placeAt(location.href) ?? { channel: "", thread: null, message: null };
}

function addressOf({ channel, thread }) {
  if (channel === HOME) return "/home";
  if (!channel) return "/";
  return `/archives/${channel}${thread ? `/p${thread.replace(".", "")}` : ""}`;
}

export function permalink(channel, ts, root) {
  return location.origin + addressOf({ channel, thread: ts }) + (root ? `?thread_ts=${root}&cid=${channel}` : "");
}

/** For a move that the person made, which Back undoes. */
export function pushAddress(place) {
  if (addressOf(place) !== location.pathname) history.pushState(OURS, "", addressOf(place));
}

/** For a correction, such as when a thread turns out to be gone. */
export function replaceAddress(place) {
  if (addressOf(place) !== location.pathname + location.search) history.replaceState(OURS, "", addressOf(place));
}

/** On a narrow screen a thread covers its channel, so Back leads there even from a link straight to the thread. */
export function putChannelBehind({ channel, thread }) {
  if (!thread || history.state === OURS) return;
  const { href } = location;
  replaceAddress({ channel, thread: null });
  history.pushState(OURS, "", href);
}
