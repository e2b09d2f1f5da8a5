import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { closest } from "fastest-levenshtein";
import { COMMANDS } from "../../src/commands/index.ts";
import { columns } from "../../src/events/text.ts";
import type { Phrase } from "../../src/modules/module.ts";
import { MODULE_NAMES } from "../../src/policy/config.ts";
import { applying } from "../../src/reports/parts.ts";
import { notify, show } from "../display.ts";
import type { Extension } from "../extension.ts";
import { inspect } from "./inspect.ts";
import { label, review } from "./labelling.ts";
import { lookingCommands } from "./looking.ts";
import { mend } from "./mend.ts";
import { outputsCommands } from "./outputs.ts";
import { rulesCommands } from "./rules.ts";
import { setup } from "./setup.ts";
import { type Subcommand, UsageError } from "./subcommand.ts";
import { switchingCommands } from "./switching.ts";
import { subcommandOf } from "./terminal.ts";

/** Help lists the commands by task. */
const GROUPS = [
  { title: "See what happened", everyday: ["status", "trace", "diff"], rest: ["explain", "show", "inspect"] },
  { title: "Put something back", everyday: ["undo", "redo"], rest: ["release", "mend"] },
  { title: "Set your own rules", everyday: ["allow", "deny", "rules"], rest: ["protect", "check"] },
  { title: "Choose what is live", everyday: ["preset", "live", "shadow", "off"], rest: ["on"] },
  { title: "Add a provider", everyday: ["setup"], rest: ["auth", "evaluate"] },
  {
    title: "Measure it on your own work",
    everyday: [],
    rest: ["audit", "stats", "label", "review", "recommend", "calibrate", "replay", "export"],
  },
  { title: "More", everyday: [], rest: ["help"] },
];

/** The everyday ones come first. */
const NAMES = GROUPS.flatMap(({ everyday }) => everyday);
for (const { rest } of GROUPS) NAMES.push(...rest);

function helpLines(showsAll: boolean): Phrase[] {
  const rows = GROUPS.flatMap(({ title, everyday, rest }) => {
    const names = showsAll ? [...everyday, ...rest] : everyday;
    const own = names.map((name) => [`  /jev ${name}`, subcommandNamed(name).about]);
    return own.length > 0 ? [[title], ...own] : [];
  });
  return [
    ...columns(rows),
    "",
    !showsAll && "/jev help all lists the rest, and /jev help NAME the arguments of one.",
    "To remove pi-jev, run pi remove with the source that pi list shows. Then",
    "delete jev/ and jev.json in Pi's folder, which is ~/.pi/agent by default.",
  ];
}

const help: Subcommand = {
  name: "help",
  usage: "[all|command]",
  about: "the everyday commands, all, or the arguments of one",
  complete: (words) => (words.length === 0 ? ["all", ...NAMES] : []),
  run({ words: [word] }) {
    if (word === undefined || word.toLowerCase() === "all") return helpLines(word !== undefined);
    const { name, usage, about } = subcommandNamed(word);
    return [`/jev ${name} ${usage}`, `  ${about}`];
  },
};

export const SUBCOMMANDS: readonly Subcommand[] = [
  ...lookingCommands,
  ...COMMANDS.map(subcommandOf),
  ...switchingCommands,
  ...rulesCommands,
  ...outputsCommands,
  mend,
  setup,
  label,
  review,
  inspect,
  help,
];

/** Work in the background gets this long to finish, so that a report shows the latest decision. */
const CATCH_UP_MS = 300;

const find = (name: string): Subcommand | undefined =>
  SUBCOMMANDS.find((each) => [each.name, each.alias].includes(name.toLowerCase()));

/** Pi replaces the whole argument string with the item that is chosen. */
export function completions(typed: string): { value: string; label: string; description?: string }[] | null {
  const words = typed.trimStart().split(/\s+/);
  const start = (words.pop() ?? "").toLowerCase();
  const [name, ...given] = words;
  const options = name === undefined ? NAMES : (find(name)?.complete?.(given) ?? []);
  // While the menu is open, Enter takes its item, which would turn `help all` into `help allow`.
  if (options.includes(start)) return null;
  const items = options
    .filter((option) => option.startsWith(start))
    .map((option) => ({
      value: [...words, option].join(" "),
      label: option,
      description: name === undefined ? find(option)?.about : undefined,
    }));
  return items.length > 0 ? items : null;
}

/** `/jev gate off` reads as `/jev off gate`. */
function parse(args: string): { name: string; rest: string } {
  const [, name = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(args.trim()) ?? [];
  const [, state, more] = /^(on|off|live|shadow)\b(.*)$/is.exec(rest) ?? [];
  if (state && MODULE_NAMES.some((module) => module === name.toLowerCase()))
    return { name: state, rest: `${name}${more}` };
  return { name: name || "status", rest };
}

function subcommandNamed(name: string): Subcommand {
  const subcommand = find(name);
  if (subcommand) return subcommand;
  const nearest = closest(name.slice(0, 64), NAMES);
  throw new Error(`there is no /jev ${name}. Did you mean /jev ${nearest}? /jev help all lists them.`);
}

export async function runCommand(
  { pi, session }: Extension,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<void> {
  const { name, rest } = parse(args);
  try {
    const subcommand = subcommandNamed(name);
    if (!session) throw new Error("it has not started in this session.");
    await session.runtime.scheduler.settle(CATCH_UP_MS);
    const words = rest.match(/\S+/g) ?? [];
    const lines = await subcommand.run({ words, rest, session, ctx, pi });
    show(ctx, applying(lines));
  } catch (error) {
    const usage = error instanceof UsageError ? ` Usage: /jev ${name} ${find(name)?.usage}` : "";
    notify(ctx, { level: "error", text: `${(error as Error).message}${usage}` });
  }
}
