// The picture beside a name: an icon from a URL, an emoji, the logo, or an initial.

import { element } from "./dom.js";

const TINTS = 6;

export function avatar({ name, emoji, image, logo }) {
  const letters = [...name];
  const tint = letters.reduce((sum, letter) => (sum * 5 + letter.codePointAt(0)) % 9973, 0) % TINTS;
  const className = `avatar tint-${tint} ${emoji ? "emoji" : "initial"}`;
  const drawn = element("span", { className, ariaHidden: "true" }, emoji ?? letters[0].toUpperCase());
  const src = image ?? (logo && !emoji ? "/static/logo.svg" : null);
  if (!src) return drawn;
  const picture = element("img", { className: "avatar", alt: "", src });
  picture.onerror = () => picture.replaceWith(drawn);
  return picture;
}
