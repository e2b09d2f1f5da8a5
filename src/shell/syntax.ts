// The only file that knows unbash. It turns that tree into the few shapes that matter for what would run.
import type * as Bash from "unbash";
import { forEachChild, parse } from "unbash";
import { PastLimit, SHELL_LIMITS } from "./limits.ts";
import { PLAIN, UNSURE } from "./marks.ts";

export type Piece =
  | { is: "text"; text: string }
  | { is: "tilde"; user: string }
  | { is: "braces"; text: string }
  | { is: "variable"; name: string; quoted: boolean; index?: string; operator?: string; operand?: Word }
  | { is: "output"; of: Node; quoted: boolean }
  | { is: "pipe"; of: Node }
  /** Its value is `text`, and working it out runs `runs`. */
  | { is: "computed"; text: string; runs: Node[] };

export type Word = readonly Piece[];

export interface Assignment {
  name: string;
  values: Word[];
  array: boolean;
  /** Changes a part of the variable. */
  partial: boolean;
  /** Adds to the end of the whole variable. */
  append: boolean;
}

interface Redirect {
  way: "from" | "text" | "replace" | "append";
  /** Whether it takes standard output. */
  stdout: boolean;
  word: Word;
}

export type Node =
  | { is: "command"; assignments: Assignment[]; words: Word[]; declared: Assignment[] }
  | { is: "redirected"; body: Node; redirects: Redirect[] }
  | { is: "list" | "pipeline" | "either"; nodes: Node[] }
  | { is: "chain"; nodes: Node[]; operators: readonly string[] }
  | { is: "subshell" | "background" | "loop"; body: Node }
  | { is: "for"; name: string; words: Word[]; body: Node }
  | { is: "function"; name: string; body: Node }
  | { is: "case"; subject: Word; items: { patterns: Word[]; body: Node; fallsThrough: boolean }[] }
  | { is: "broken" };

const text = (value: string): Piece => ({ is: "text", text: value });
const list = (nodes: Node[]): Node => ({ is: "list", nodes });

/** The scripts inside an expression or an expansion that is not followed. */
function scriptsIn(node: Bash.SyntaxNode, depth: number): Node[] {
  const found: Node[] = [];
  const pending = [node];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (next.type === "Script") found.push({ is: "subshell", body: nodeOf(next, depth + 1) });
    else forEachChild(next, (child) => void pending.push(child));
  }
  return found;
}

function parameterOf(part: Bash.ParameterExpansionPart, quoted: boolean, depth: number): Piece {
  const { parameter: name, operation, index, prefix } = part;
  // `${name@P}` runs the substitutions in the variable's value.
  if (operation?.type === "Transform") return { is: "computed", text: UNSURE, runs: [{ is: "broken" }] };
  if (!prefix && (!index || /^([@*]|\d+)$/.test(index.text))) {
    const variable = { is: "variable", name, quoted, index: index?.text } as const;
    if (!operation) return variable;
    if (operation.type === "Default" || operation.type === "Remove")
      return { ...variable, operator: operation.operator, operand: wordOf(operation.operand, depth + 1) };
  }
  return { is: "computed", text: prefix === "#" ? PLAIN : UNSURE, runs: scriptsIn(part, depth) };
}

function piecesOf(part: Bash.WordPart, quoted: boolean, depth: number): Piece[] {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return [text(part.value)];
    case "DoubleQuoted":
    case "LocaleString":
      return part.parts.flatMap((child) => piecesOf(child, true, depth));
    case "SimpleExpansion":
      return [{ is: "variable", name: part.text.slice(1), quoted }];
    case "ParameterExpansion":
      return [parameterOf(part, quoted, depth)];
    case "CommandExpansion":
      return [{ is: "output", of: nodeOf(part.script, depth + 1), quoted }];
    case "ProcessSubstitution":
      return [{ is: "pipe", of: nodeOf(part.script, depth + 1) }];
    case "ArithmeticExpansion":
      return [{ is: "computed", text: PLAIN, runs: scriptsIn(part, depth) }];
    case "BraceExpansion":
      if (/[$`\\'"]/.test(part.text)) return [{ is: "computed", text: UNSURE, runs: scriptsIn(part, depth) }];
      return [{ is: "braces", text: part.text }];
    default:
      return [{ is: "computed", text: part.type === "Glob" ? part.text : "*", runs: scriptsIn(part, depth) }];
  }
}

function wordOf(word: Bash.Word, depth: number): Word {
  if (depth > SHELL_LIMITS.nesting) throw new PastLimit();
  const pieces = word.parts?.flatMap((part) => piecesOf(part, false, depth)) ?? [text(word.value)];
  const [tilde, key = "", user = ""] = /^(\w+=)?~([\w.+-]*)(?=\/|$)/.exec(word.text) ?? [];
  const [first] = pieces;
  if (!tilde || first?.is !== "text") return pieces;
  return [text(key), { is: "tilde", user }, text(first.text.slice(tilde.length)), ...pieces.slice(1)];
}

function assignmentOf({ name, value, append, index }: Bash.Assignment, depth: number): Assignment {
  const array = value.type === "ArrayValue";
  const words = [...(array ? value.elements : [value]), ...(index ? [index] : [])];
  const values = words.map((word) => wordOf(word, depth));
  return { name, values, array, partial: !!append || !!index, append: !!append && !index };
}

function redirectOf(redirect: Bash.Redirection, depth: number): Redirect[] {
  if (redirect.type === "HereDoc") {
    const { parts, text: body } = redirect.body;
    const literal = redirect.delimiter?.quoted ? body : body.replace(/\\([$`\\])/g, "$1");
    const word = parts?.flatMap((part) => piecesOf(part, true, depth)) ?? [text(literal)];
    return [{ way: "text", stdout: false, word }];
  }
  const { operator, target, descriptor } = redirect;
  if (!target || (operator.endsWith("&") && /^(\d+-?|-)$/.test(target.text))) return [];
  const word = wordOf(target, depth);
  if (operator === "<<<") return [{ way: "text", stdout: false, word }];
  if (operator === "<" || operator === "<&") return [{ way: "from", stdout: false, word }];
  const stdout = !descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 1);
  return [{ way: operator.endsWith(">>") || operator === "<>" ? "append" : "replace", stdout, word }];
}

function redirected(body: Node, all: readonly Bash.Redirection[], depth: number): Node {
  return all.length > 0 ? { is: "redirected", body, redirects: all.flatMap((each) => redirectOf(each, depth)) } : body;
}

function commandOf({ name, prefix, args, redirects }: Bash.Command, depth: number): Node {
  const assigned = (nodes: readonly Bash.SyntaxNode[]): Assignment[] =>
    nodes.filter((node) => node.type === "Assignment").map((node) => assignmentOf(node, depth));
  const plain = [name, ...args].filter((word) => word?.type === "Word");
  const words = plain.map((word) => wordOf(word, depth));
  const command: Node = { is: "command", assignments: assigned(prefix), words, declared: assigned(args) };
  return redirected(command, redirects, depth);
}

function nodeOf(node: Bash.SyntaxNode | undefined, depth: number): Node {
  if (depth > SHELL_LIMITS.nesting) throw new PastLimit();
  const same = (child: Bash.SyntaxNode): Node => nodeOf(child, depth);
  const inner = (child: Bash.SyntaxNode): Node => nodeOf(child, depth + 1);
  switch (node?.type) {
    case "Script":
      return list([...node.commands.map(same), ...(node.errors?.length ? [{ is: "broken" } as const] : [])]);
    case "CompoundList":
      return list(node.commands.map(same));
    case "Statement":
      return node.background ? { is: "background", body: same(node.command) } : same(node.command);
    case "Command":
      return commandOf(node, depth);
    case "Redirected":
      return redirected(same(node.command), node.redirects, depth);
    case "Pipeline":
      return { is: node.commands.length > 1 ? "pipeline" : "list", nodes: node.commands.map(same) };
    case "AndOr":
      return { is: "chain", nodes: node.commands.map(same), operators: node.operators };
    case "If": {
      const ways = [node, ...node.elif].map((way) => [inner(way.clause), inner(way.then)] as const);
      // A test that fails may or may not have changed a variable or the folder first.
      const failed = ways.map(([clause]): Node => ({ is: "either", nodes: [list([]), clause] }));
      const otherwise = list([...failed, ...(node.else ? [inner(node.else)] : [])]);
      return { is: "either", nodes: [...ways.map((way) => list([...way])), otherwise] };
    }
    case "Case": {
      const patterns = node.items.flatMap((item) => item.pattern);
      const tests = [node.word, ...patterns].flatMap((word) => scriptsIn(word, depth));
      const items = node.items.map(({ pattern, body, terminator }) => ({
        patterns: pattern.map((word) => wordOf(word, depth)),
        body: inner(body),
        fallsThrough: terminator?.includes("&") === true,
      }));
      return list([...tests, { is: "case", subject: wordOf(node.word, depth), items }]);
    }
    case "For":
    case "Select": {
      const words = node.wordlist?.map((word) => wordOf(word, depth)) ?? [
        [{ is: "variable", name: "@", quoted: true } as const],
      ];
      return { is: "for", name: node.name.value, words, body: inner(node.body) };
    }
    case "While":
      return { is: "loop", body: list([inner(node.clause), inner(node.body)]) };
    case "ArithmeticFor": {
      const header = [node.initialize, node.test, node.update].flatMap((part) => (part ? scriptsIn(part, depth) : []));
      return { is: "loop", body: list([...header, inner(node.body)]) };
    }
    case "Function":
      return { is: "function", name: node.name.value, body: inner(node.body) };
    case "Subshell":
    case "Coproc":
      return { is: "subshell", body: inner(node.body) };
    case "BraceGroup":
      return inner(node.body);
    case "TestCommand":
    case "ArithmeticCommand":
      return list([
        ...scriptsIn(node, depth),
        { is: "command", assignments: [], words: [[text("test")]], declared: [] },
      ]);
    default:
      return { is: "broken" };
  }
}

/** The parser's time grows with the square of the depth, so the depth is estimated first. */
function isTooDeep(source: string, brackets: RegExp): boolean {
  let open = 0;
  for (const bracket of source.match(brackets) ?? []) {
    open = /[({]/.test(bracket) ? open + 1 : Math.max(0, open - 1);
    if (open > SHELL_LIMITS.brackets) return true;
  }
  return false;
}

/** A script without the bodies of its heredocs. */
function codeOf(source: string): string {
  const code: string[] = [];
  let end: string | undefined;
  for (const line of source.split("\n")) {
    if (end === undefined) {
      code.push(line);
      end = /(?<!<)<<-? ?["'\\]?(\w+)/.exec(line)?.[1];
    } else if (line.trim() === end) end = undefined;
  }
  return code.join("\n");
}

/** Throws `PastLimit` at a script that is too long or too deep. */
export function parseScript(source: string, depth: number): Node {
  if (source.length > SHELL_LIMITS.heredocChars) throw new PastLimit();
  const code = source.includes("<<") ? codeOf(source) : source;
  if (code.length > SHELL_LIMITS.commandChars || isTooDeep(code, /[(){}]/g)) throw new PastLimit();
  // In a heredoc, only a substitution opens a bracket.
  if (code !== source && isTooDeep(source, /\$[({]|[)}]/g)) throw new PastLimit();
  return nodeOf(parse(source), depth);
}
