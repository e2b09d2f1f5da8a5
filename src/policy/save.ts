import { existsSync, mkdirSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { applyEdits, getNodePath, modify } from "jsonc-parser";
import { readConfigFile } from "./config-file.ts";
import type { Setting } from "./layers.ts";

/** Writes settings into a config file, keeping its comments and layout. Throws, and changes nothing, if it is not valid. */
export function saveSettings(file: string, settings: readonly Setting[]): void {
  const existing = readConfigFile(file);
  let text = existing?.nodes.has("") ? existing.text : `${existing?.text ? `${existing.text}\n` : ""}{}\n`;
  const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: 2 };
  for (const [path, value] of settings) {
    // A key that is already there keeps the letter case that the user gave it.
    const spelled = path.map((name, depth) => {
      const node = existing?.nodes.get(path.slice(0, depth + 1).join("."));
      return (node && getNodePath(node).at(-1)) ?? name;
    });
    text = applyEdits(text, modify(text, spelled, value, { formattingOptions }));
  }

  mkdirSync(dirname(file), { recursive: true });
  const target = existsSync(file) ? realpathSync(file) : file;
  const draft = `${target}.${process.pid}.tmp`;
  writeFileSync(draft, text, { mode: statSync(target, { throwIfNoEntry: false })?.mode ?? 0o600 });
  renameSync(draft, target);
}
