// The worker's name says which build it runs: the small one of the first load, or the full one.
const build = self.name === "full" ? "./full/yates_wasm.js" : "./yates-wasm.js";

// Awaiting this at the top level would lose the messages that arrive in the meantime.
const ready = import(build).then(async ({ default: init, PageWorker }) => {
  await init();
  return new PageWorker();
});

const post = (reply, bytes) => postMessage([reply, bytes && new Blob([bytes])]);

// A panic rejects the promise, and `reportError` raises it in the page as the worker's `error` event.
self.onmessage = ({ data: [request, file] }) =>
  Promise.all([ready, file?.arrayBuffer()])
    .then(([worker, bytes]) => worker.handle(request, bytes, post))
    .catch(reportError);
