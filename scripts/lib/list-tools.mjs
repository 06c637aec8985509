import { mkdirSync, writeFileSync } from "node:fs";
import init, { tool_manifest } from "../../pkg/yates.js";

await init();
mkdirSync("target", { recursive: true });
writeFileSync("target/tools.json", JSON.stringify(tool_manifest()));
