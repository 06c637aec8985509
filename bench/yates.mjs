// Times one workload in WebAssembly, through the JavaScript package: node yates.mjs FILE [TOOL ARGUMENTS]
import { readFileSync } from "node:fs";
import init, { Workspace } from "../pkg/yates.js";

const [file, tool, args] = process.argv.slice(2);
await init();
// A tool that plans is given no file.
const bytes = file && readFileSync(file);
const times = [];
let result;
for (let spent = 0; times.length < 3 || (times.length < 200 && spent < 3000); spent += times.at(-1)) {
  // A new workspace each time, so that nothing is left from an earlier call.
  const workspace = new Workspace();
  let start = performance.now();
  if (file) result = workspace.load(bytes, file);
  if (tool) {
    spent += performance.now() - start;
    start = performance.now();
    result = workspace.execute_tool(tool, JSON.parse(args));
  }
  times.push(performance.now() - start);
  workspace.free();
}
console.log(JSON.stringify({ milliseconds: Math.min(...times), result }));
