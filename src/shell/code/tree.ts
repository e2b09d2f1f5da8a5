// Parses Python, JavaScript and TypeScript with Lezer. Both grammars name most of their nodes alike.
import type { parser as Parser } from "@lezer/python";
import { load } from "../lazy.ts";
import { PastLimit, SHELL_LIMITS } from "../limits.ts";

export type Language = "python" | "javascript";

export interface Node {
  type: string;
  from: number;
  text: string;
  parent: Node | undefined;
  /** Without comments and type annotations. */
  children: Node[];
}

export const isComment = ({ type }: Node): boolean => /Comment$|^Hashbang$/.test(type);
export const isString = ({ type }: Node): boolean => /^(Format|Template)?String$/.test(type);
export const isName = ({ type }: Node): boolean => /^Variable(Name|Definition)$/.test(type);
export const endOf = ({ from, text }: Node): number => from + text.length;

const parsers = new Map<Language, typeof Parser>();

/** Most commands run neither language, so each grammar loads on first use. */
function parserOf(language: Language): typeof Parser {
  if (!parsers.has(language)) {
    const { parser } = load<{ parser: typeof Parser }>(`@lezer/${language}`);
    parsers.set(language, language === "javascript" ? parser.configure({ dialect: "ts" }) : parser);
  }
  return parsers.get(language) as typeof Parser;
}

/** Every node, each before its children. What the grammar cannot place has the type `⚠`, and the rest is still read. */
export function parse(language: Language, source: string): Node[] {
  const nodes: Node[] = [];
  let parent: Node | undefined;
  let depth = 0;
  parserOf(language)
    // In both languages a lone carriage return ends a line, and so a comment.
    .parse(source.replace(/\r(?!\n)/g, "\n"))
    .iterate({
      enter({ name, from, to }) {
        if (++depth > SHELL_LIMITS.programNesting) throw new PastLimit();
        const node: Node = { type: name, from, text: source.slice(from, to), parent, children: [] };
        if (!isComment(node) && !/^Type(Def|Annotation|ArgList)$/.test(name)) parent?.children.push(node);
        nodes.push(node);
        parent = node;
      },
      leave() {
        depth--;
        parent = parent?.parent;
      },
    });
  return nodes;
}

export function* ancestorsOf({ parent }: Node): Generator<Node> {
  for (let node = parent; node; node = node.parent) yield node;
}

/** The parts between the commas of a list, a call's arguments or a function's parameters. */
export function partsOf(list: Node | undefined): Node[][] {
  const parts: Node[][] = [[]];
  for (const child of list?.children ?? []) {
    if (child.type === ",") parts.push([]);
    else if (!/^[()[\]{}]$/.test(child.type)) parts.at(-1)?.push(child);
  }
  return parts.filter((part) => part.length > 0);
}

export const isSpread = ([first]: Node[]): boolean => /^(\*\*?|\.\.\.)$/.test(first?.text ?? "");

/** `a.b` as its owner and its name. A plain name has no owner. */
export function memberOf(node: Node): { owner?: Node | undefined; name: string } {
  const last = node.children.at(-1);
  if (node.type === "MemberExpression" && last?.type === "PropertyName")
    return { owner: node.children[0], name: last.text };
  return { name: isName(node) ? node.text : "" };
}

export interface CallParts {
  callee: Node;
  /** By position. One that is spread ends the list. */
  positional: Node[];
  /** Python's keyword arguments, or the properties of a JavaScript options object. */
  named: Map<string, Node>;
}

export function callOf(node: Node): CallParts | undefined {
  if (node.type !== "CallExpression" && node.type !== "NewExpression") return undefined;
  const callee = node.children[node.type === "NewExpression" ? 1 : 0];
  const call: CallParts | undefined = callee && { callee, positional: [], named: new Map() };
  for (const part of partsOf(node.children.find(({ type }) => type === "ArgList"))) {
    const [first, second, third] = part as [Node, ...Node[]];
    if (isSpread(part)) break;
    if (second?.type === "AssignOp" && third) call?.named.set(first.text, third);
    else call?.positional.push(first);
    for (const { type, children } of first.type === "ObjectExpression" ? first.children : [])
      if (type === "Property" && children[0]) call?.named.set(children[0].text, children.at(-1) as Node);
  }
  return call;
}
