// Trunk's own loader is an inline script, which the Content-Security-Policy forbids.
const { js, wasm } = document.getElementById("boot").dataset;
try {
  const { default: init } = await import(js);
  await init({ module_or_path: wasm });
  // It fetches the whole site for use offline, so it waits until the first worker has had the line.
  // Where it is refused, as on plain http, the page still works while online.
  setTimeout(() => navigator.serviceWorker?.register("service-worker.js").catch(console.warn), 1500);
} catch (error) {
  document.getElementById("loading").textContent =
    `Yates could not start (${error}). Reload the page, or try a newer browser.`;
}
