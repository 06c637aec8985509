import init, { PageWorker } from "./yates-wasm.js";

// Awaiting this at the top level would lose the messages that arrive in the meantime.
const ready = init().then(() => new PageWorker());

// A panic rejects the promise, and `reportError` raises it in the page as the worker's `error` event.
self.onmessage = ({ data: [request, bytes] }) =>
  ready.then((worker) => worker.handle(request, bytes, (reply) => postMessage(reply))).catch(reportError);
