// Trunk's own loader is an inline script, which the Content-Security-Policy forbids.
const { js, wasm } = document.getElementById("boot").dataset;
try {
  const { default: init } = await import(js);
  await init({ module_or_path: wasm });
} catch (error) {
  document.getElementById("loading").textContent =
    `Yates could not start (${error}). Reload the page, or try a newer browser.`;
}
