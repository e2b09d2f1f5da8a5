// The redactor alone, in this thread and in CPU time: its speed, against secretlint's preset, and on hostile input.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { lintSource } from "@secretlint/core";
import { creator } from "@secretlint/secretlint-rule-preset-recommend";
import { globSync } from "tinyglobby";
import { LIMITS } from "../src/policy/limits.ts";
import { openSession } from "../src/store/session-file.ts";
import { type RedactionSpec, Redactor } from "../src/workers/redact/redactor.ts";
import { forget } from "../src/workers/remembering.ts";
import { survey } from "../src/workers/scan.ts";
import { DATA, type Row } from "./measure.ts";

const SPEC: RedactionSpec = {
  strict: false,
  custom: [],
  installKey: "bench",
  exact: ["k".repeat(64)],
  home: "/home/user",
};
const ROUNDS = 5;
const SMALL_CHARS = 50_000;
/** Quadratic time would give a hundred. */
const MOST_GROWTH = 20;

const HOSTILE: Readonly<Record<string, string>> = {
  hex: "0123456789abcdef",
  base64: "QUJDREVGR0hJSktMTU5PUFFSU1RVVldY+/eyJ9",
  quotes: `"'\\"`,
  records: '  - name: password\n    value: a1\n{"key":"a\\n",',
  tables: "| password | a |\n|---|---|\na,password\n",
  "one line of names": 'token=password: secret_key="a://b:c@d.e ',
};

/** The recorded tool results or, without the data, this project's own files. */
async function workload(): Promise<string[]> {
  if (!DATA) {
    const files = globSync(["src/**/*.ts", "docs/*.md"], { cwd: join(import.meta.dirname, ".."), absolute: true });
    return files.map((file) => readFileSync(file, "utf8"));
  }
  const texts: string[] = [];
  for (const name of readdirSync(join(DATA, "pi-sessions"))) {
    const { entries } = await openSession(join(DATA, "pi-sessions", name), LIMITS.logLineChars);
    for await (const entry of entries) if (entry.kind === "result") texts.push(entry.texts.join("\n"));
  }
  return texts;
}

/** The best of a few rounds, in microseconds. */
async function cpuTime(work: () => unknown): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    forget();
    const before = process.threadCpuUsage();
    await work();
    const { user, system } = process.threadCpuUsage(before);
    times.push(user + system);
  }
  return Math.min(...times);
}

async function growthOn(name: string, unit: string): Promise<Row> {
  const timeAt = (chars: number, times: number): Promise<number> => {
    const text = "".padEnd(chars, unit);
    return cpuTime(() => {
      for (let time = 0; time < times; time++) {
        forget();
        survey({ parts: { texts: [text] }, failedCommand: true, spec: SPEC });
        forget();
        new Redactor({ ...SPEC, strict: true }, "outgoing").text(text);
      }
    });
  };
  const value = (10 * (await timeAt(10 * SMALL_CHARS, 1))) / (await timeAt(SMALL_CHARS, 10));
  const measure = `Redaction and scan of ${name}, at ten times the size`;
  return { measure, value, unit: "x", target: `linear: under ${MOST_GROWTH}`, met: value < MOST_GROWTH };
}

export async function run(): Promise<Row[]> {
  const texts = await workload();
  const bytes = texts.reduce((total, text) => total + Buffer.byteLength(text), 0);
  const ours = await cpuTime(() => texts.map((text) => new Redactor(SPEC, "outgoing").text(text)));
  const config = { rules: [{ id: creator.meta.id, rule: creator }] };
  const theirs = await cpuTime(async () => {
    for (const content of texts)
      await lintSource({
        source: { content, filePath: "output.txt", ext: ".txt", contentType: "text" },
        options: { config, noPhysicFilePath: true },
      });
  });
  const [speed, ratio] = [bytes / ours, ours / theirs];
  const rows: Row[] = [
    {
      measure: `Redaction of ${DATA ? "the recorded results" : "source files"}`,
      value: speed,
      unit: "MB/s",
    },
    {
      measure: "Redaction against secretlint's preset alone",
      value: ratio,
      unit: "x",
    },
  ];
  for (const [name, unit] of Object.entries(HOSTILE)) rows.push(await growthOn(name, unit));
  return rows;
}
