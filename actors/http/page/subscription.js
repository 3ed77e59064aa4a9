// One GraphQL subscription over a WebSocket. It begins again whenever the connection is lost.

import { parseExactly } from './json.js';

const RETRY_MS = 1500;
/** Only by sending does a socket find that its server's machine has restarted. */
const PING_MS = 5000;
/** Close codes by which the server says that asking again would not help. */
const isFinal = (code) => code === 1009 || code >= 4400;

/** Calls `next(response)`, `lost()` and at last `ended(errors)`, until `signal` aborts. */
export function subscribe(url, request, signal, listener) {
  const socket = new WebSocket(url.replace(/^http/, 'ws'), 'graphql-transport-ws');
  const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
  const on = (event, handle) => socket.addEventListener(event, handle, { signal });
  const close = () => socket.close();
  const pinging = setInterval(() => send({ type: 'ping' }), PING_MS);
  signal.addEventListener('abort', close);
  socket.addEventListener('close', () => {
    clearInterval(pinging);
    signal.removeEventListener('abort', close);
  });
  on('open', () => send({ type: 'connection_init' }));
  on('close', ({ code, reason }) => {
    if (isFinal(code)) {
      listener.ended([{ message: reason || `The server closed the connection with code ${code}` }]);
      return;
    }
    listener.lost();
    setTimeout(() => signal.aborted || subscribe(url, request, signal, listener), RETRY_MS);
  });
  on('message', ({ data }) => {
    const { type, payload } = parseExactly(data);
    if (type === 'connection_ack') send({ type: 'subscribe', id: '1', payload: request });
    if (type === 'ping') send({ type: 'pong' });
    if (type === 'next') listener.next(payload);
    if (type === 'error' || type === 'complete') listener.ended(payload);
  });
}
