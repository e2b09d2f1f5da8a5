// What `check` does.
import { createInterface } from "node:readline";
import { columns, shortened } from "../events/text.ts";
import { bashCall } from "../host/calls.ts";
import { analyse } from "../modules/gate/subject.ts";
import { folderAt } from "../policy/paths.ts";
import type { Analysis, Outcome, Part } from "../shell/analysis.ts";
import { shown } from "../shell/marks.ts";
import { parseJson } from "../store/lines.ts";
import { EXIT, printJson, type Terminal } from "./command.ts";
import { policyWarnings } from "./config.ts";
import { readSetup, type TriedFiles } from "./setup.ts";

interface Options extends TriedFiles {
  stdin?: boolean;
  json?: boolean;
  cwd?: string;
}

const PART_CHARS = 60;

const MEANING: Readonly<Record<Outcome, string>> = {
  allow: "A live gate lets it run without asking the classifier.",
  unknown: "A live gate asks the classifier. With no provider, it is unjudged.",
  confirm: "A live gate asks you first.",
  block: "A live gate asks you first, or stops it outright with allowBlock and fastPath.block.",
};

function textOf({ words }: Part): string {
  return shortened(shown(words).replaceAll("\n", "\\n") || "(the command)", PART_CHARS - 1);
}

/** One part for each thing that was found. That a flagged program is otherwise routine says nothing. */
function distinctParts({ parts }: Analysis): Part[] {
  const flagged = parts.filter(({ rule }) => rule !== "routine");
  const judged = new Set(flagged.map(({ words }) => words));
  const telling = parts.filter(({ rule, words }) => rule !== "routine" || !judged.has(words));
  const distinct = new Map(telling.map((part) => [`${part.rule} ${part.words.join(" ")}`, part]));
  return [...distinct.values()];
}

export function checkLines(analysis: Analysis): string[] {
  const { outcome, rule, reason, alternative } = analysis;
  const rows = distinctParts(analysis).flatMap((part) => [
    [part.outcome, textOf(part)],
    ...(part.rule === "routine" ? [] : [["", `  ${part.reason} (${part.rule})`]]),
  ]);
  return [
    `${outcome}: ${reason}${rule === "routine" ? "" : ` (${rule})`}`,
    ...(alternative ? [`Safer: ${alternative}`] : []),
    ...(rows.length > 0 ? ["", ...columns(rows, "  ")] : []),
    "",
    MEANING[outcome],
  ];
}

export async function runCheck(words: string[], options: Options, terminal: Terminal): Promise<void> {
  const { stdin, json, cwd = "." } = options;
  if (!stdin === (words.length === 0)) throw new Error("give either a command in quotes, or --stdin.");
  if (words.length > 1) throw new Error("put the command in single quotes, so that your shell leaves it as it is.");
  const { config, host } = readSetup(folderAt(process.cwd(), cwd), options, terminal.warn);
  const policy = config.modules.gate;
  for (const warning of policyWarnings(policy)) terminal.warn(warning);

  function judge(command: string): void {
    const analysis = analyse(bashCall(command), host, policy, []);
    const { outcome, rule, reason } = analysis;
    if (json) printJson(terminal, { outcome, rule, reason });
    else if (stdin) terminal.print([`${outcome.padEnd(8)} ${rule.padEnd(28)} ${command.replaceAll("\n", "\\n")}`]);
    else terminal.print(checkLines(analysis));
  }

  function refuse(number: number): void {
    const reason = `line ${number} is not a JSON object with a "command" string. Write UTF-8 JSON Lines, such as {"command": "ls"}.`;
    terminal.warn(reason);
    // Every line gets its answer, so that a reader can still pair them up.
    if (json) printJson(terminal, { outcome: "unknown", rule: "bad-input", reason });
    terminal.exit(EXIT.badInput);
  }

  if (!stdin) return judge(String(words));
  let number = 0;
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    number++;
    const { command } = Object(parseJson(line.trim()));
    if (typeof command === "string") judge(command);
    else if (line.trim() !== "") refuse(number);
  }
}
