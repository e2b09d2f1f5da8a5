// Finds the code that an interpreter is given.
import { noteCheck } from "../checks.ts";
import { followScript } from "../follow.ts";
import type { Invocation, Readers } from "../invocation.ts";
import { judgeOneLiner } from "./one-liners.ts";
import { erasesLines } from "./text.ts";

const PROGRAM_OF_MODULE = new Map(Object.entries({ django: "manage.py", build: "pyproject-build" }));
/** Modules that may be loaded before the code, and do nothing by themselves. */
const PLAIN_PRELOAD = /^(tsx|ts-node\/\w+|dotenv\/config)$/;
const PLAIN_LIBRARY = /^(json|yaml|date|time|set|csv|fileutils|strict|warnings|utf8|File::Path.*|JSON(::PP)?)$/;

function runFile(call: Invocation, operands: readonly string[]): string {
  const outside = call.survey.via;
  return followScript(call, operands, (code) => {
    const file = call.survey.via === outside ? undefined : call.resolve(operands[0] as string);
    return judgeOneLiner(call, code, file, operands.slice(1));
  });
}

function interpret(call: Invocation, flags: readonly string[]): string {
  const args = call.leading();
  const given = args.values(...flags);
  return given.length > 0 ? judgeOneLiner(call, given.join("\n")) : runFile(call, args.operands);
}

function python(call: Invocation): string | undefined {
  const flag = call.argv.findIndex((word) => /^-[a-zA-Z]{0,4}[mc]/.test(word));
  const args = call.reading(flag < 0 ? call.argv : call.argv.slice(0, flag + 2), 1);
  const [module] = args.values("-m");
  const [code] = args.values("-c");
  if (args.has("-V") && call.argv.length === 1) return call.routine("reads");
  if (module !== undefined) {
    call.mayChange();
    const program = PROGRAM_OF_MODULE.get(module) ?? module;
    return call.run([program, ...call.argv.slice(flag + (call.argv[flag + 1] === module ? 2 : 1))]);
  }
  if (code !== undefined) return judgeOneLiner(call, code);
  const [, tool] = /(?:^|\/)((?:manage|setup)\.py)$/.exec(args.operands[0] ?? "") ?? [];
  if (tool) return call.run([tool, ...call.commandAfter(0).slice(1)]);
  return interpret(call, []);
}

function node(call: Invocation): string | undefined {
  const words = call.argv.map((word) => (word === "-pe" ? "-e" : word));
  const args = call.reading(words, 1);
  const [given] = args.values("-e", "--eval", "-p", "--print");
  const [script = ""] = args.operands;
  const preloaded = args.values("-r", "--require", "--import", "--loader");
  if (!preloaded.every((name) => PLAIN_PRELOAD.test(name))) call.unknown("unseen-code");
  if (given !== undefined) return judgeOneLiner(call, given);
  if (args.has("--run")) return call.run(["npm", "run", ...args.values("--run")]);
  if (args.has("--test", "--check", "-c") && !call.own.isPreview) {
    const rest = call.argv.filter((word) => !/^(--test|--check|-c)$/.test(word));
    noteCheck(call, { of: args.has("--test") ? "test" : "lint", names: [] }, rest, call.name);
  }
  if (args.has("--test", "--check", "-c", "-v")) return undefined;
  if (/(^|\/)node_modules\/\.bin\//.test(script)) return call.run(args.operands);
  return interpret(call, []);
}

/** `perl -pi -e 's/a/b/' files` is sed by another name. */
function perlOrRuby(call: Invocation): string | undefined {
  const args = call.leading();
  const code = args.values("-e", "-E").join("\n");
  if (args.has("-c", "-v") && !code) return undefined;
  const libraries = args.values("-M", "-m", "-r");
  if (!libraries.every((name) => PLAIN_LIBRARY.test(name))) call.unknown("unseen-code");
  const printsNothing = args.has("-n") && !/print|puts|say/.test(code);
  const erases = args.has("-p") ? erasesLines(code) : printsNothing;
  const inPlace = erases ? "erase" : "write";
  if (args.has("-e", "-E")) call.touch(args.has("-i") ? inPlace : "read", args.operands);
  const substitutes =
    /^(s([/|#])(?:\\.|(?!\2)[^\\])*\2(?:\\.|(?!\2)[^\\])*\2[gimsx]*(;\s*|$))+$/.test(code.trim()) &&
    !/[@$?]\{(?!\d)/.test(code);
  return substitutes ? call.routineIfResolved("works") : interpret(call, ["-e", "-E"]);
}

export const INTERPRETERS: Readers = {
  python,
  "node tsx ts-node": node,
  "perl ruby": perlOrRuby,
  deno: (call) => {
    const [verb, source] = call.args.operands;
    if (verb === "task") return call.run(["npm", "run", "--", ...call.commandAfter(1)]);
    if (verb === "eval") return judgeOneLiner(call, source ?? "");
    return verb === "run" ? runFile(call, call.args.operands.slice(1)) : undefined;
  },
  php: (call) => {
    const { operands } = call.leading();
    if (/(^|\/)(artisan|bin\/console|vendor\/bin\/[\w-]+)$/.test(operands[0] ?? "")) return call.run(operands);
    return call.leading().has("-l", "-v", "-m") ? undefined : interpret(call, ["-r"]);
  },
  "lua rscript osascript": (call) => interpret(call, ["-e"]),
};
