// A place in the workspace, {channel, thread, message}, to and from an address shaped like Slack's permalinks.

const PERMALINK = /^\/archives\/(\w+)(?:\/p(\d+)(\d{6}))?$/;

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

export function remember({ channel, thread }) {
  const permalink = `/archives/${channel}${thread ? `/p${thread.replace(".", "")}` : ""}`;
  history.replaceState(null, "", channel === HOME ? "/home" : permalink);
}
