// Expands a word as the shell would, as far as that can be known.
import { posix } from "node:path";
import { SHELL_LIMITS } from "./limits.ts";
import { derived, isUnsure, listed, PLAIN, UNRESOLVED, UNSURE } from "./marks.ts";
import { type Scope, valuesOf } from "./scope.ts";
import type { Survey } from "./survey.ts";
import type { Node, Piece, Word } from "./syntax.ts";

export interface Expansion {
  scope: Scope;
  survey: Survey;
  /** Judges a substitution and gives its output. */
  capture(node: Node): string;
}

function braceWords(text: string): string[] {
  const done: string[] = [];
  const pending = [text.replace(/\{-?\d+\.\.-?\d+(\.\.\d+)?\}/g, PLAIN)];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const group = /\{([^{}]*)\}/.exec(next);
    if (!group) done.unshift(next);
    else if (!group[1]?.includes(",") || next.length > SHELL_LIMITS.pathChars) return [UNSURE];
    else for (const choice of group[1].split(",")) pending.push(next.replace(group[0], () => choice));
    if (done.length + pending.length > SHELL_LIMITS.braceWords) return [UNSURE];
  }
  return done;
}

/** `${name%suffix}` and `${name#prefix}`, for plain text and the usual `.*` and `/*`. */
function trimmed(value: string, operator: string, pattern: string): string {
  if (isUnsure(value + pattern)) return derived(value);
  if (operator === "%" && /^[./]\*$/.test(pattern) && value.includes(pattern.charAt(0)))
    return value.slice(0, value.lastIndexOf(pattern.charAt(0)));
  if (operator === "##" && pattern === "*/") return posix.basename(value);
  if (/[*?[]/.test(pattern)) return UNSURE;
  if (operator.startsWith("%")) return value.endsWith(pattern) ? value.slice(0, value.length - pattern.length) : value;
  return value.startsWith(pattern) ? value.slice(pattern.length) : value;
}

function variableValues(piece: Extract<Piece, { is: "variable" }>, expansion: Expansion): readonly string[] {
  const { name, index = "0", operator = "" } = piece;
  const all = valuesOf(expansion.scope, name);
  const values = /[@*]/.test(name + index) ? all : all && [all[Number(index)] ?? ""];
  const operand = piece.operand ? expandText(piece.operand, expansion) : "";
  if (/[%#]/.test(operator)) return (values ?? [UNSURE]).map((value) => trimmed(value, operator, operand));
  const text = values?.join("");
  if (operator.endsWith("+")) return [text && !isUnsure(text) ? operand : UNSURE];
  // `${name:?}` stops the command before it can be empty, so what follows it cannot start at the root.
  if (operator === ":?" && !values) return [UNRESOLVED];
  if (!/[-=]/.test(operator) || text) return values ?? [UNSURE];
  // The default is worth judging, but the environment may hold something else.
  if (!values || operator.endsWith("=")) expansion.survey.unknown([`$${name}`], "unresolved");
  return [operand];
}

function valuesOfPiece(piece: Piece, expansion: Expansion): readonly string[] {
  const { scope, survey, capture } = expansion;
  switch (piece.is) {
    case "tilde": {
      const [home = UNSURE] = valuesOf(scope, "HOME") ?? [];
      if (piece.user === "+" || piece.user === "-") return [piece.user === "+" ? scope.cwd : UNSURE];
      if (piece.user === "") return [home];
      return [piece.user === "root" ? "/root" : `${posix.dirname(home)}/${piece.user}`];
    }
    case "variable":
      return variableValues(piece, expansion);
    case "output":
      return [capture(piece.of).trimEnd()];
    case "pipe": {
      const path = `/dev/fd/${100 + survey.files.size}`;
      survey.files.set(path, capture(piece.of));
      return [path];
    }
    case "computed":
      for (const node of piece.runs) capture(node);
      return [piece.text];
    default:
      return [piece.text];
  }
}

/** A word where the shell splits nothing: an assignment or a heredoc. */
export function expandText(word: Word, expansion: Expansion): string {
  const texts = word.map((piece) => expansion.survey.spend(valuesOfPiece(piece, expansion).join(" ")));
  return texts.join("");
}

function fieldsOf(word: Word, expansion: Expansion): string[] {
  const fields: string[] = [];
  let open = false;
  for (const piece of word) {
    let values = valuesOfPiece(piece, expansion);
    const joined = expansion.survey.spend(values.join(" "));
    const splits = "quoted" in piece && !piece.quoted;
    if (splits) values = listed(joined);
    if (splits && /^\s/.test(joined)) open = false;
    for (const [at, value] of values.entries()) fields.push(at === 0 && open ? fields.pop() + value : value);
    if (values.length > 0) open = !(splits && /\s$/.test(joined));
  }
  return fields;
}

export function expandWord(word: Word, expansion: Expansion): string[] {
  const [first] = word;
  if (word.length === 1 && first?.is === "text") return [expansion.survey.spend(first.text)];
  if (!word.some(({ is }) => is === "braces")) return fieldsOf(word, expansion);
  const choices = word.map((piece) => (piece.is === "braces" ? braceWords(piece.text) : undefined));
  if (choices.reduce((count, texts) => count * (texts?.length ?? 1), 1) > SHELL_LIMITS.braceWords)
    return [derived(expandText(word, expansion))];
  let variants: Piece[][] = [[]];
  for (const [at, piece] of word.entries()) {
    const ways = choices[at]?.map((text) => textOf(text, at === 0)) ?? [[piece]];
    if (ways.length === 1) for (const variant of variants) variant.push(...(ways[0] ?? []));
    else variants = variants.flatMap((variant) => ways.map((way) => variant.concat(way)));
  }
  return variants.flatMap((variant) => fieldsOf(variant, expansion));
}

/** Braces are expanded before the tilde is. */
function textOf(text: string, leading: boolean): Piece[] {
  const tilde = leading && /^~(\/|$)/.test(text);
  return [...(tilde ? [{ is: "tilde", user: "" } as const] : []), { is: "text", text: text.slice(tilde ? 1 : 0) }];
}
