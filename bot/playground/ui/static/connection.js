// The socket to the stand-in. It reconnects by itself, since the playground may be restarted under the page.

const RETRY_MILLISECONDS = 1000;

export function connect({ onOpen, onClose, onFrame }) {
  let socket;

  function open() {
    socket = new WebSocket(`ws://${location.host}/page`);
    socket.onopen = onOpen;
    socket.onmessage = (event) => onFrame(JSON.parse(event.data));
    socket.onclose = () => {
      onClose();
      setTimeout(open, RETRY_MILLISECONDS);
    };
  }

  open();

  /** Returns whether the request went out. */
  return function send(request) {
    if (socket.readyState !== WebSocket.OPEN) return false;
    socket.send(JSON.stringify(request));
    return true;
  };
}
