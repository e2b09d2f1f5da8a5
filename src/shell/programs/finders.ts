// Programs that list files, and those that hand a list to another program. A list is kept as a glob that covers it.
import type { Invocation, Readers } from "../invocation.ts";
import { PastLimit } from "../limits.ts";
import { derived, isUnsure, listed, UNSURE } from "../marks.ts";
import { classOf } from "../paths.ts";

const under = (folders: readonly string[], names: readonly string[]): string[] =>
  (folders.length > 0 ? folders : ["."]).flatMap((folder) => names.map((name) => `${folder}/**/${name}`));

/** Runs a program on every path, which stands in for `marker` or else comes last. */
function runOn(call: Invocation, words: readonly string[], paths: readonly string[], marker?: string): string {
  if (marker === undefined || !words.some((word) => word.includes(marker)))
    return call.run([...words, ...paths], call.scope, "");
  const wordsFor = (path: string): string[] => words.map((word) => word.replaceAll(marker, () => path));
  return paths.map((path) => call.run(wordsFor(path), call.scope, "")).join("");
}

const NAME_TEST = /^-i?(name|path|wholename)$/;
const ACTION = /^-(delete|exec|execdir|ok|okdir|print0?)$/;

/** The names that one action sees: those of each `-o` branch that leads to it, and `*` for a branch that tests no name. */
function namesBefore(tests: readonly string[]): string[] {
  const groups: { done: string[]; name?: string[] }[] = [{ done: [] }];
  const negated = (at: number): boolean => /^(!|-not)$/.test(tests[at - 1] ?? "");
  const opened: boolean[] = [];
  for (const [at, word] of tests.entries()) {
    const group = groups.at(-1) as (typeof groups)[number];
    if (NAME_TEST.test(word) && !negated(at)) group.name ??= [(tests[at + 1] ?? "*").replace(/^(\.|\*)\//, "")];
    else if (word === "-o" || word === "-or" || word === ",") {
      // At the top level an action binds only to its own branch.
      if (groups.length > 1) group.done.push(...(group.name ?? ["*"]));
      group.name = undefined;
    } else if (word === "(") {
      groups.push({ done: [] });
      opened.push(negated(at));
    } else if (word === ")" && groups.length > 1) {
      groups.pop();
      const names = [...group.done, ...(group.name ?? ["*"])];
      if (!opened.pop() && !names.includes("*")) (groups.at(-1) as typeof group).name ??= names;
    }
  }
  return groups.length > 1 ? ["*"] : (groups[0]?.name ?? ["*"]);
}

function find(call: Invocation): string {
  const isOption = (word: string, at: number): boolean =>
    /^-([HLPEXdsx]+|O\d*|[Df])$/.test(word) || call.argv[at - 1] === "-D";
  const afterOptions = call.argv.findIndex((word, at) => !isOption(word, at));
  const argv = call.argv.slice(Math.max(0, afterOptions));
  const start = argv.findIndex((word) => /^[-(!]/.test(word));
  const [folders, tests] = start < 0 ? [argv, []] : [argv.slice(0, start), argv.slice(start)];
  if (tests.length > 200) throw new PastLimit();
  call.routineIfResolved("reads");
  let output = "";
  for (let at = 0; at < tests.length; at++) {
    const word = tests[at] as string;
    if (/^-(fprint0?|fprintf|fls)$/.test(word)) call.touch("replace", [tests[at + 1] ?? UNSURE]);
    if (/^-(printf|ls)$/.test(word)) output += UNSURE;
    if (!ACTION.test(word) || NAME_TEST.test(tests[at - 1] ?? "")) continue;
    const paths = under(folders, namesBefore(tests.slice(0, at)));
    if (word.startsWith("-print")) output += `${paths.join("\n")}\n`;
    else if (word !== "-delete") {
      const end = tests.findIndex(
        (each, index) => index > at && (each === ";" || (each === "+" && tests[index - 1] === "{}")),
      );
      if (word.endsWith("dir") && tests.slice(at + 2, end).some((each) => !/^(-|\{\}$)/.test(each)))
        call.unknown("unresolved");
      output += derived(runOn(call, tests.slice(at + 1, end < 0 ? undefined : end), paths, "{}"));
      at = end < 0 ? tests.length : end;
    } else if (tests.includes("-empty") && !tests.includes("-o") && !tests.some((each) => /^(!|-not)$/.test(each)))
      call.touch("write", paths, { kind: "touch" });
    else call.touch(paths.some((path) => path.endsWith("/*")) && tests.length < 4 ? "delete-tree" : "delete", paths);
  }
  return output || `${under(folders, namesBefore(["(", ...tests, ")"])).join("\n")}\n`;
}

function fd(call: Invocation): string {
  const start = call.argv.findIndex((word) => /^(-[a-zA-Z]*[xX]|--exec|--exec-batch)$/.test(word));
  const args = call.reading(start < 0 ? call.argv : call.argv.slice(0, start));
  const [pattern = "", ...folders] = args.operands;
  const plain = pattern.replace(/^\^|\$$|\\/g, "");
  const exact =
    classOf(`${call.survey.place.root}/${plain}`, call.survey.place) === "generated" &&
    /^\^.*\$$|^[_.]|node_/.test(pattern);
  const extensions = args.values("-e", "--extension").map((extension) => `*.${extension}`);
  const paths = under(folders, extensions.length > 0 ? extensions : [exact ? plain : "*"]);
  if (call.argv.some((word) => /^(--exec(-batch)?=|-[xX].|--(search-path|base-directory))/.test(word))) call.unknown();
  call.routineIfResolved("reads");
  return start < 0 ? `${paths.join("\n")}\n` : runOn(call, call.argv.slice(start + 1), paths, "{}");
}

function inputOf(call: Invocation, files: readonly string[]): string[] {
  const text = files.length > 0 ? call.touch("read", files) : (call.stdin ?? UNSURE);
  const words = listed(text);
  return words.length === 0 || isUnsure(text) || /['"\\]/.test(text) ? [derived(text)] : words;
}

export const FINDERS: Readers = {
  find,
  fd,
  ls: (call) => {
    const { operands } = call.args;
    call.routine("reads");
    if (call.args.has("-l", "-R", "-s", "-i")) return call.output;
    const names = operands.map((path) => (call.args.has("-d") || /[*?]/.test(path) ? path : "*"));
    return `${names.join("\n") || "*"}\n`;
  },
  xargs: (call) => {
    const args = call.leading();
    const [marker = args.has("-i", "--replace") ? "{}" : undefined] = args.values("-I", "-J", "-i", "--replace");
    const words = args.operands.length > 0 ? args.operands : ["echo"];
    const items = inputOf(call, args.values("-a", "--arg-file"));
    if (items.some(isUnsure) && /^(sudo )?(\S*\/)?(rm|shred|unlink)( |$)/.test(words.join(" ")))
      call.flag("files.delete-listed");
    return runOn(call, words, items, marker);
  },
  parallel: (call) => {
    const { operands } = call.leading();
    const split = operands.indexOf(":::");
    const [words, items] =
      split < 0 ? [operands, inputOf(call, [])] : [operands.slice(0, split), operands.slice(split + 1)];
    const code = words.some((word) => word.includes("{}")) ? words.join(" ") : `${words.join(" ")} {}`;
    for (const item of items) call.script(code.replaceAll("{}", () => item));
    return call.unknown();
  },
};
