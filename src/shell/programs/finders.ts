// Programs that list files, and those that hand a list to another program. A list is kept as a glob that covers it.
import type { Invocation, Readers } from "../invocation.ts";
import { PastLimit } from "../limits.ts";
import { derived, isUnsure, listed, UNSURE } from "../marks.ts";
import { classOf } from "../paths.ts";

const under = (folders: readonly string[], names: readonly string[]): string[] =>
  (folders.length > 0 ? folders : ["."]).flatMap((folder) => names.map((name) => `${folder}/**/${name}`));

const asLines = (paths: readonly string[]): string => `${paths.join("\n")}\n`;

/** Runs a program on every path, which stands in for `marker` or else comes last. */
function runOn(call: Invocation, words: readonly string[], paths: readonly string[], marker?: string): string {
  if (marker === undefined || !words.some((word) => word.includes(marker)))
    return call.run([...words, ...paths], call.scope, "");
  const wordsFor = (path: string): string[] => words.map((word) => word.replaceAll(marker, () => path));
  return paths.map((path) => call.run(wordsFor(path), call.scope, "")).join("");
}

const NAME_TEST = /^-i?(name|path|wholename)$/;
const ACTION = /^-(delete|exec|execdir|ok|okdir|print0?)$/;

const NEGATION = /^(!|-not)$/;

/** A pair of brackets, or the whole expression. */
interface Group {
  /** The names of the `-o` branches that have ended. */
  done: string[];
  /** Those of the present branch, once it has tested any. */
  names?: string[] | undefined;
  isNegated?: boolean;
}

/** The names that one action sees: those of each `-o` branch that leads to it, and `*` for a branch that tests no name. */
function namesBefore(tests: readonly string[]): string[] {
  const outer: Group[] = [];
  let group: Group = { done: [] };
  for (const [at, word] of tests.entries()) {
    const isNegated = NEGATION.test(tests[at - 1] ?? "");
    const { done, names = ["*"] } = group;
    if (NAME_TEST.test(word) && !isNegated) {
      const pattern = tests[at + 1] ?? "*";
      group.names ??= [pattern.replace(/^(\.|\*)\//, "")];
    } else if (/^(-o|-or|,)$/.test(word)) {
      done.push(...names);
      group.names = undefined;
    } else if (word === "(") {
      outer.push(group);
      group = { done: [], isNegated };
    } else if (word === ")" && outer.length > 0) {
      const all = [...done, ...names];
      const narrows = !group.isNegated && !all.includes("*");
      group = outer.pop() as Group;
      if (narrows) group.names ??= all;
    }
  }
  // At the top level an action binds only to its own branch.
  return outer.length > 0 ? ["*"] : (group.names ?? ["*"]);
}

function deleteFound(call: Invocation, tests: readonly string[], paths: readonly string[]): void {
  const isWidened = tests.some((test) => test === "-o" || NEGATION.test(test));
  const takesAll = tests.length < 4 && paths.some((path) => path.endsWith("/*"));
  if (tests.includes("-empty") && !isWidened) call.touch("write", paths, { kind: "touch" });
  else call.touch(takesAll ? "delete-tree" : "delete", paths);
}

/** The words of an `-exec`, without their end. */
function commandIn(words: readonly string[]): readonly string[] {
  const end = words.findIndex((word, at) => word === ";" || (word === "+" && words[at - 1] === "{}"));
  return end < 0 ? words : words.slice(0, end);
}

function find(call: Invocation): string {
  const isOption = (word: string, at: number): boolean =>
    /^-([HLPEXdsx]+|O\d*|[Df])$/.test(word) || call.argv[at - 1] === "-D";
  const afterOptions = call.argv.findIndex((word, at) => !isOption(word, at));
  const argv = call.argv.slice(Math.max(0, afterOptions));
  const start = argv.findIndex((word) => /^[-(!]/.test(word));
  const folders = start < 0 ? argv : argv.slice(0, start);
  const tests = argv.slice(folders.length);
  if (tests.length > 200) throw new PastLimit();
  call.routineIfResolved("reads");
  let output = "";
  for (let at = 0; at < tests.length; at++) {
    const word = tests[at] as string;
    if (/^-(fprint0?|fprintf|fls)$/.test(word)) call.touch("replace", [tests[at + 1] ?? UNSURE]);
    if (/^-(printf|ls)$/.test(word)) output += UNSURE;
    if (!ACTION.test(word) || NAME_TEST.test(tests[at - 1] ?? "")) continue;
    const paths = under(folders, namesBefore(tests.slice(0, at)));
    if (word.startsWith("-print")) output += asLines(paths);
    else if (word === "-delete") deleteFound(call, tests, paths);
    else {
      const command = commandIn(tests.slice(at + 1));
      // `-execdir` reads a path from each match's own folder.
      const namesPath = command.slice(1).some((each) => !/^(-|\{\}$)/.test(each));
      if (word.endsWith("dir") && namesPath) call.unknown("unresolved");
      output += derived(runOn(call, command, paths, "{}"));
      at += command.length + 1;
    }
  }
  const names = namesBefore(["(", ...tests, ")"]);
  return output || asLines(under(folders, names));
}

function fd(call: Invocation): string {
  const start = call.argv.findIndex((word) => /^(-[a-zA-Z]*[xX]|--exec|--exec-batch)$/.test(word));
  const args = call.reading(start < 0 ? call.argv : call.argv.slice(0, start));
  const [pattern = "", ...folders] = args.operands;
  const plain = pattern.replace(/^\^|\$$|\\/g, "");
  const isOutput = classOf(`${call.place.root}/${plain}`, call.place) === "generated";
  const exact = isOutput && /^\^.*\$$|^[_.]|node_/.test(pattern);
  const extensions = args.values("-e", "--extension").map((extension) => `*.${extension}`);
  const paths = under(folders, extensions.length > 0 ? extensions : [exact ? plain : "*"]);
  if (call.argv.some((word) => /^(--exec(-batch)?=|-[xX].|--(search-path|base-directory))/.test(word))) call.unknown();
  call.routineIfResolved("reads");
  return start < 0 ? asLines(paths) : runOn(call, call.argv.slice(start + 1), paths, "{}");
}

function inputOf(call: Invocation, files: readonly string[]): string[] {
  const text = files.length > 0 ? call.touch("read", files) : (call.stdin ?? UNSURE);
  const words = listed(text);
  const isPlain = words.length > 0 && !/['"\\]/.test(text);
  return isPlain && !isUnsure(text) ? words : [derived(text)];
}

export const FINDERS: Readers = {
  find,
  fd,
  ls: (call) => {
    const { operands } = call.args;
    call.routine("reads");
    if (call.args.has("-l", "-R", "-s", "-i")) return call.output;
    const isItself = (path: string): boolean => call.args.has("-d") || /[*?]/.test(path);
    const names = operands.map((path) => (isItself(path) ? path : "*"));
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
    const items = split < 0 ? inputOf(call, []) : operands.slice(split + 1);
    const command = operands.slice(0, split < 0 ? undefined : split).join(" ");
    const code = command.includes("{}") ? command : `${command} {}`;
    for (const item of items) call.script(code.replaceAll("{}", () => item));
    return call.unknown();
  },
};
