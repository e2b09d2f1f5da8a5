// Runs each topic in a process of its own, and prints its figures. Exits 1 if a target is missed.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { resolve } from "node:path";
import { Argument, program } from "commander";
import { columns } from "../src/events/text.ts";
import type { Row } from "./measure.ts";

const TOPICS = readdirSync(import.meta.dirname)
  .filter((name) => name.endsWith(".ts") && !["run.ts", "measure.ts"].includes(name))
  .map((name) => name.replace(".ts", ""));

/** It takes long and has no part in a turn, so it runs only when it is named. */
const ON_REQUEST = ["inspector"];

const figure = (value: number): string =>
  Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 3 });

function cellsOf({ measure, value, unit, spread, target, met }: Row): string[] {
  const shown = spread
    ? `p50 ${figure(spread.p50)}  p95 ${figure(spread.p95)}  p99 ${figure(spread.p99)} ${unit} (n=${spread.samples})`
    : `${figure(value)} ${unit}`;
  return [measure, shown, target ?? "", met === undefined ? "" : met ? "met" : "MISSED"];
}

async function measure(topic: string, session?: string): Promise<Row[]> {
  const env = {
    ...process.env,
    ...(session && { PI_JEV_BENCH_SESSION: resolve(process.env.INIT_CWD ?? ".", session) }),
  };
  const child = fork(import.meta.filename, [topic], { env, execArgv: ["--expose-gc"] });
  const [rows] = await Promise.race([once(child, "message"), once(child, "exit").then(() => [])]);
  if (!rows) throw new Error(`The topic ${topic} failed.`);
  await once(child, "exit");
  return rows;
}

if (process.send) {
  const { run } = await import(`./${process.argv[2]}.ts`);
  process.send(await run(), () => process.exit());
} else {
  program
    .name("npm run bench --")
    .addArgument(
      new Argument("[topics...]", `what to measure; by default all but ${ON_REQUEST.join(" and ")}`).choices(TOPICS),
    )
    .option("--session <file>", "a Pi session whose calls are the workload")
    .option("--json", "print the figures as JSON")
    .parse();
  const { session, json } = program.opts();
  const machine = `${cpus().length} × ${cpus()[0]?.model}, Node ${process.versions.node}`;
  const topics: Record<string, Row[]> = {};
  console.error(machine);
  for (const topic of program.args.length > 0 ? program.args : TOPICS.filter((each) => !ON_REQUEST.includes(each))) {
    topics[topic] = await measure(topic, session);
    if (!json) console.log(["", topic, ...columns(topics[topic].map(cellsOf), "  ")].join("\n"));
  }
  if (json) console.log(JSON.stringify({ machine, topics }));
  process.exitCode = Object.values(topics)
    .flat()
    .some(({ met }) => met === false)
    ? 1
    : 0;
}
