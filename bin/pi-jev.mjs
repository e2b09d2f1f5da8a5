#!/usr/bin/env node
const [major, minor] = process.versions.node.split(".").map(Number);

if (major < 22 || (major === 22 && minor < 19)) {
  console.error(`pi-jev needs Node 22.19 or later, and this is Node ${process.versions.node}. Update Node.`);
  process.exitCode = 2;
} else {
  await import("../loader.mjs");
  const { main } = await import("../src/cli/main.ts");
  await main(process.argv, async (name, type) => (await import("../pi/standalone.ts")).modelOutsidePi(name, type));
}
