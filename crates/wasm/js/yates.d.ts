export { default, initSync, tool_manifest, Workspace } from "./yates_wasm.js";
