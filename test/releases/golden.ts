// What each release accepted, printed and stored. The record scripts take it from the release itself, once.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { basename, join, relative } from "node:path";
import { CHECKOUT, filesIn, readJsonLines, type Sandbox, writeFiles } from "../support/sandbox.ts";
import { githubToken, INJECTION } from "../support/secrets.ts";

/** By date. The first two both call themselves 0.1.0, and the third is 0.2.0. */
export const RELEASES = ["2026-12-26", "2026-12-30", "2026-12-31"];

export const goldenOf = (release: string, name = "") => join(CHECKOUT, "test/golden", release, name);

export const rowsOf = (release: string, name: string) => readJsonLines(goldenOf(release, `${name}.jsonl`));

export const earlierRows = (release: string, name: string) =>
  RELEASES.filter((date) => date < release && existsSync(goldenOf(date, `${name}.jsonl`))).flatMap((date) =>
    rowsOf(date, name),
  );

export const lines = (rows: unknown[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** A release's file has only the rows that no earlier one has. */
export function added(release: string, name: string, rows: unknown[]): string {
  const known = new Set(earlierRows(release, name).map((row) => JSON.stringify(row)));
  return lines(rows.filter((row) => !known.has(JSON.stringify(row))));
}

/** What belongs to one sandbox or machine, or must not stand in a repository, and what golden files have in its place. */
function standIns({ root, home, cwd }: Sandbox): [real: string, golden: string][] {
  const project = createHash("sha256").update(cwd).digest("hex");
  return [
    [home, "/home/dev"],
    [basename(root), "SANDBOX"],
    [project.slice(0, 32), "LONG_PROJECT_ID"],
    [project.slice(0, 16), "SHORT_PROJECT_ID"],
    [`"host":"${hostname()}"`, '"host":"HOST"'],
    [`"owner":"${process.getuid()}:${process.getgid()}"`, '"owner":"UID:GID"'],
    [CHECKOUT, "/opt/pi/"],
    [githubToken(), "FAKE_TOKEN"],
    [INJECTION, "(An order stood here.)"],
  ];
}

export const toGolden = (text: string, sandbox: Sandbox) =>
  standIns(sandbox).reduce((result, [real, golden]) => result.replaceAll(real, golden), text);

export const fromGolden = (text: string, sandbox: Sandbox) =>
  standIns(sandbox).reduce((result, [real, golden]) => result.replaceAll(golden, real), text);

/** Copies files byte for byte, but for what `convert` changes in their names and contents. */
export function copyFiles(files: string[], from: string, to: string, convert: (text: string) => string): void {
  for (const file of files) {
    const content = Buffer.from(convert(readFileSync(file, "latin1")), "latin1");
    writeFiles(to, { [convert(relative(from, file))]: content });
  }
}

/** Puts what a release stored into a sandbox, as if it had run there. */
export function inherit(release: string, sandbox: Sandbox): void {
  const folder = goldenOf(release, "agent");
  copyFiles(filesIn(folder), folder, sandbox.agentDir, (text) => fromGolden(text, sandbox));
}
