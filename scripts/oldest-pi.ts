// Installs the oldest Pi that is supported, unless it is there, and prints the path of its program.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PI_FLOOR } from "../pi/versions.ts";

const prefix = join(import.meta.dirname, "../.servers", `pi-${PI_FLOOR}`);
const program = join(prefix, "node_modules/.bin/pi");
if (!existsSync(program)) {
  const args = [
    "install",
    "--prefix",
    prefix,
    "--no-audit",
    "--no-fund",
    `@earendil-works/pi-coding-agent@${PI_FLOOR}.0`,
  ];
  execFileSync("npm", args, { stdio: ["ignore", 2, 2] });
}
console.log(program);
