import instantiate from "./yates_wasm.js";

export { initSync, tool_manifest, Workspace } from "./yates_wasm.js";

/** Loads the WebAssembly. Node cannot fetch a file, so there it is read from disk. */
export default async function init(options) {
  const url = new URL("./yates_wasm_bg.wasm", import.meta.url);
  const disk = url.protocol === "file:" && globalThis.process?.getBuiltinModule?.("node:fs/promises");
  return instantiate(options ?? { module_or_path: disk ? await disk.readFile(url) : url });
}
