// A scrolling list of messages. It follows new ones only while the reader is at its end.

import { reconcile } from "./dom.js";
import { createMessage, updateMessage } from "./message.js";

const NEAR_END = 40;

export function createPane(section, actions) {
  const scroller = section.querySelector(".scroller");
  const list = section.querySelector(".messages");
  const shown = new WeakMap();
  let following = true;
  let lastTop = 0;

  function noteScroll() {
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END) following = true;
    else if (scrollTop < lastTop) following = false;
    lastTop = scrollTop;
  }

  function follow() {
    if (!following || !list.childElementCount) return;
    scroller.scrollTop = scroller.scrollHeight;
    lastTop = scroller.scrollTop;
  }

  scroller.addEventListener("scroll", noteScroll);
  new ResizeObserver(follow).observe(scroller);

  return {
    draw(messages) {
      noteScroll();
      reconcile(list, messages, {
        key: ({ ts }) => ts,
        create: (message) => createMessage(message, actions),
        update(node, message) {
          if (shown.get(node) !== message) updateMessage(node, message, actions);
          shown.set(node, message);
        },
      });
      follow();
    },

    toEnd() {
      following = true;
      follow();
    },

    /** Scrolls to a message and marks it. Returns whether it is here. */
    reveal(ts) {
      const node = [...list.children].find((child) => child.dataset.key === ts);
      if (!node) return false;
      following = false;
      list.querySelector(".revealed")?.classList.remove("revealed");
      node.classList.add("revealed");
      node.scrollIntoView({ block: "start" });
      node.focus({ preventScroll: true });
      return true;
    },
  };
}
