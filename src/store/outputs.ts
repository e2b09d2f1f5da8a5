import { randomBytes } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { withheldMark } from "../events/marks.ts";
import { writePrivateFile } from "./private-file.ts";

export const OUTPUT_FILE: RegExp = /^[0-9a-f]{10}\.txt$/;

export interface OutputPlace {
  id: string;
  path: string;
}

/** Names a saved output before it exists, since the text that points to it is measured first. */
export function newOutputPlace(folder: string): OutputPlace {
  const id = randomBytes(5).toString("hex");
  return { id, path: join(folder, `${id}.txt`) };
}

/** `redacted` must have been through the redactor. False if it could not be written. */
export function saveOutput({ path }: OutputPlace, redacted: string): Promise<boolean> {
  return mkdir(dirname(path), { recursive: true, mode: 0o700 })
    .then(() => writeFile(path, redacted, { mode: 0o600, flag: "wx" }))
    .then(() => true)
    .catch(() => false);
}

const HEADING = "call ";

/** As it is saved: under a heading that names its call, with a mark on every line. */
export function asWithheld({ id }: OutputPlace, toolCallId: string, redacted: string): string {
  const lines = [HEADING + encodeURIComponent(toolCallId.toWellFormed()), ...redacted.split("\n")];
  return lines.map((line) => withheldMark(id) + line).join("\n");
}

export interface SavedOutput extends OutputPlace {
  text: string;
  /** The call whose output this is, while it is withheld. */
  withheldFrom?: string;
}

/** Undefined when there is none with this id. */
export async function readOutput(folder: string, id: string): Promise<SavedOutput | undefined> {
  if (!OUTPUT_FILE.test(`${id}.txt`)) return undefined;
  const path = join(folder, `${id}.txt`);
  const text = await readFile(path, "utf8").catch((error) => {
    if (error.code !== "ENOENT") throw error;
  });
  if (text === undefined) return undefined;
  const mark = withheldMark(id);
  if (!text.startsWith(mark + HEADING)) return { id, path, text };
  const [heading = "", ...lines] = text.split("\n").map((line) => line.slice(mark.length));
  return { id, path, text: lines.join("\n"), withheldFrom: decodeURIComponent(heading.slice(HEADING.length)) };
}

/** Takes the marks off, so that the agent may read it like any saved output. */
export function releaseOutput({ path, text }: SavedOutput): void {
  writePrivateFile(path, text);
}
