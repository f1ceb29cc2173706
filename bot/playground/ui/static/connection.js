// The socket to the stand-in. It reconnects by itself, since the playground may be restarted under the page.

const RETRY_MILLISECONDS = 1000;
const UNANSWERED = { type: "problem", text: "The playground did not confirm that. Try again once it is back." };

export function connect({ onOpen, onClose, onFrame }) {
  let socket;
  let asked = 0;
  const waiting = new Map();

  function settle(number, answer) {
    waiting.get(number)(answer);
    waiting.delete(number);
  }

  function open() {
    socket = new WebSocket(`ws://${location.host}/page`);
    socket.onopen = onOpen;
    socket.onmessage = (event) => {
      const frame = JSON.parse(event.data);
      if (waiting.has(frame.number)) settle(frame.number, frame);
      else onFrame(frame);
    };
    socket.onclose = () => {
      for (const number of waiting.keys()) settle(number, UNANSWERED);
      onClose();
      setTimeout(open, RETRY_MILLISECONDS);
    };
  }

  open();

  /** Gives the request's answer, which is of the type "problem" unless it is known to have been carried out. */
  return async function ask(request) {
    if (socket.readyState !== WebSocket.OPEN) return UNANSWERED;
    socket.send(JSON.stringify({ ...request, number: ++asked }));
    return new Promise((resolve) => waiting.set(asked, resolve));
  };
}
