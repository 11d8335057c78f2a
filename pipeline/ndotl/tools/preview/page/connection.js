// The WebSocket. At most one request is sent per animation frame, and the server responds only to the latest.

const IDLE_DELAY_MS = 140; // after the last change, until a lossless frame is requested
const RECONNECT_DELAY_MS = 1000;

export function connect({ getState, onFrame, onDetails, onOnline, onBusy }) {
  let socket,
    idleTimer,
    scheduled = false,
    interactive = false,
    lastRequestId = 0;

  function openSocket() {
    socket = new WebSocket(`ws://${location.host}/frames`);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => (onOnline(true), requestFrame());
    socket.onclose = () => (onOnline(false), onBusy(false), setTimeout(openSocket, RECONNECT_DELAY_MS));
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") return onDetails(JSON.parse(data));
      const length = new DataView(data).getUint32(0, true);
      const report = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)));
      report.current = report.id === lastRequestId && !scheduled;
      onBusy(false);
      onFrame(report, new Uint8ClampedArray(data, 4 + length));
    };
  }

  function sendRequest() {
    scheduled = false;
    if (socket.readyState !== WebSocket.OPEN) return;
    socket.send(JSON.stringify({ ...getState(), id: ++lastRequestId, interactive }));
    if (!interactive) onBusy(true);
  }

  function requestFrame(isInteractive = false) {
    interactive = isInteractive;
    clearTimeout(idleTimer);
    if (isInteractive) idleTimer = setTimeout(requestFrame, IDLE_DELAY_MS);
    if (!scheduled) requestAnimationFrame(sendRequest);
    scheduled = true;
  }

  openSocket();
  return requestFrame;
}
