import { createInterface } from "node:readline";
import type { Command } from "commander";
import { folderAt } from "../policy/paths.ts";
import { withTrialOptions } from "./config.ts";
import { EXIT, print, printJson, warn } from "./output.ts";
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

async function check(words: string[], { stdin, json, cwd = ".", ...trial }: Options): Promise<void> {
  if (!stdin === (words.length === 0)) throw new Error("give either a command in quotes, or --stdin.");
  if (words.length > 1) throw new Error("put the command in single quotes, so that your shell leaves it as it is.");
  const [{ readSettings }, { analyse }, { bashCall }, { checkJson, checkLines, policyWarnings }] = await Promise.all([
    import("./settings.ts"),
    import("../modules/gate/subject.ts"),
    import("../host/calls.ts"),
    import("../reports/check.ts"),
  ]);
  const { config, place } = readSettings(folderAt(process.cwd(), cwd), trial);
  const policy = config.modules.gate;
  for (const warning of policyWarnings(policy)) warn(warning);

  const judge = (command: string): void => {
    const analysis = analyse(bashCall(command), { place }, policy, []);
    if (json) printJson(checkJson(analysis));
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
      if (json) printJson({ outcome: "unknown", rule: "bad-input", reason });
      process.exitCode = EXIT.badInput;
    }
  }
}

export function addCheck(program: Command): void {
  withTrialOptions(program.command("check"))
    .description("judge a shell command by the local rules, without running it")
    .argument("[command...]", "the command, in single quotes")
    .option("--stdin", 'read JSON Lines with a "command" field, and print one line for each')
    .option("--json", "print outcome, rule and reason as JSON")
    .option("--cwd <dir>", "the folder that it would run in, which need not exist")
    .action(check);
}
