import type { Invocation } from "./invocation.ts";
import { listed } from "./marks.ts";
import { globOf, matches } from "./pattern.ts";
import { rulesFor } from "./programs/catalogue.ts";

/** A subcommand or a flag, and so no path, address or number that the command could be aimed at. */
const PLAIN_WORD = /^(?:-{1,2}[A-Za-z?]|[a-z])[\w:-]*$/;
/** What follows one of these is another program's, which may not heed a flag for help. */
const HANDS_ON = ["exec", "run", "ssh"];

/** The flag or the word with which a command asks for help, if it has one. */
function helpWordOf({ argv, args }: Invocation): string | undefined {
  if (argv[0] === "help") return "help";
  if (argv.length === 1 && argv[0] === "-V") return "-V";
  // Anywhere but at the end, `-h` may be followed by a host.
  const endsShort = /^-[A-Za-z]*[h?]$/.test(argv.at(-1) ?? "");
  return ["--help", "-help", ...(endsShort ? ["-h", "-?"] : [])].find((flag) => args.has(flag));
}

export function asksForHelp(call: Invocation): boolean {
  const { name, argv, args } = call;
  // A script may take no notice of its arguments.
  if (name.endsWith(".sh")) return false;
  if (argv.length === 1 && (argv[0] === "--help" || argv[0] === "--version")) return true;
  const rules = rulesFor(name);
  const word = rules.length > 0 ? helpWordOf(call) : undefined;
  if (word === undefined || !argv.every((each) => PLAIN_WORD.test(each))) return false;
  if (listed(call.form.actsWith ?? "").includes(word)) return false;
  const mayRunScript = ["yarn", "pnpm", "bun"].includes(name) && !rules.some(({ pattern }) => matches(pattern, args));
  return !mayRunScript && !args.operands.slice(0, -1).some((operand) => HANDS_ON.includes(operand));
}

/** Whether the data knows this very form, with all of its flags, to only look. */
export function onlyLooks(call: Invocation): boolean {
  const fit = call.fits.find(({ form }) => form.looks);
  if (!fit || call.stdin !== undefined) return false;
  const { looks } = fit.form;
  const allowed = [...fit.pattern.flags, ...(typeof looks === "string" ? listed(looks) : [])].map(globOf);
  return call.args.flags.every(({ name, value }) =>
    allowed.some((flag) => flag.test(name) || flag.test(`${name}=${value}`)),
  );
}
