// The file that one of Pi's file tools works on, given the path as the model wrote it.
import { lstatSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { locate } from "../policy/paths.ts";
import type { Place } from "../shell/analysis.ts";

const withPlainSpaces = (path: string): string => path.replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, " ");

/** The path, and then the ways in which macOS would have spelled it. */
function variantsOf(path: string): string[] {
  const decomposed = path.normalize("NFD");
  const inScreenshot = path.replace(/ (AM|PM)\./gi, "\u202f$1.");
  return [path, inScreenshot, decomposed, path.replaceAll("'", "\u2019"), decomposed.replaceAll("'", "\u2019")];
}

function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // Pi stops at a path that it cannot look up.
    return true;
  }
}

/** `write` takes a path as it is. The other tools try other spellings until one exists. Throws at a URL that Pi refuses too. */
export function resolveToolPath(tool: string, written: string, { cwd, home, tidiesPaths }: Place): string {
  const given = tidiesPaths ? withPlainSpaces(written.replace(/^@/, "")) : written;
  const path = given.startsWith("file://") ? fileURLToPath(given) : given;
  const searches = tidiesPaths ? tool === "read" : tool !== "write";
  const spellings = new Set(searches ? [path, withPlainSpaces(path)].flatMap(variantsOf) : [path]);
  const candidates = [...spellings].map((each) => locate(each, cwd, home));
  return (candidates.length > 1 && candidates.find(exists)) || (candidates[0] as string);
}
