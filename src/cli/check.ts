import { createInterface } from "node:readline";
import { type Command, EXIT, JSON_OPTION, printJson, type Terminal } from "../commands/command.ts";
import { folderAt } from "../policy/paths.ts";
import { TRIAL_OPTIONS } from "./config.ts";
import type { Trial } from "./settings.ts";

interface Options extends Trial {
  stdin?: boolean;
  json?: boolean;
  cwd?: string;
}

function commandIn(line: string): string | undefined {
  try {
    const { command } = JSON.parse(line);
    return typeof command === "string" ? command : undefined;
  } catch {
    return undefined;
  }
}

async function run(words: string[], { stdin, json, cwd = ".", ...trial }: Options, terminal: Terminal): Promise<void> {
  const { print, warn } = terminal;
  if (!stdin === (words.length === 0)) throw new Error("give either a command in quotes, or --stdin.");
  if (words.length > 1) throw new Error("put the command in single quotes, so that your shell leaves it as it is.");
  const [{ readSetup }, { analyse }, { bashCall }, { checkJson, checkLines, policyWarnings }] = await Promise.all([
    import("./settings.ts"),
    import("../modules/gate/subject.ts"),
    import("../host/calls.ts"),
    import("../reports/check.ts"),
  ]);
  const { config, host } = readSetup(folderAt(process.cwd(), cwd), trial, warn);
  const policy = config.modules.gate;
  for (const warning of policyWarnings(policy)) warn(warning);

  const judge = (command: string): void => {
    const analysis = analyse(bashCall(command), host, policy, []);
    if (json) printJson(terminal, checkJson(analysis));
    else
      print(
        stdin
          ? [`${analysis.outcome.padEnd(8)} ${analysis.rule.padEnd(28)} ${command.replaceAll("\n", "\\n")}`]
          : checkLines(analysis),
      );
  };
  if (!stdin) return judge(words[0] as string);

  let number = 0;
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY })) {
    number++;
    if (line.trim() === "") continue;
    const command = commandIn(line.trim());
    if (command !== undefined) judge(command);
    else {
      const reason = `line ${number} is not a JSON object with a "command" string. Write UTF-8 JSON Lines, such as {"command": "ls"}.`;
      warn(reason);
      // Every line gets its answer, so that a reader can still pair them up.
      if (json) printJson(terminal, { outcome: "unknown", rule: "bad-input", reason });
      terminal.exit(EXIT.badInput);
    }
  }
}

export const check: Command<Options> = {
  name: "check",
  about: "judge a command by the local rules, without running it",
  operands: ["[command...]", "the command, in single quotes"],
  options: [
    ...TRIAL_OPTIONS,
    { flags: "--stdin", about: 'read JSON Lines with a "command" field, and print one line for each' },
    { flags: "--cwd <dir>", about: "the folder that it would run in, which need not exist" },
    JSON_OPTION,
  ],
  run,
};
