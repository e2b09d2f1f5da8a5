// Follows a name back to the expressions that it may stand for: through variables, loops, branches and parameters.
import { PastLimit, SHELL_LIMITS } from "../limits.ts";
import { type Binding, Bindings } from "./bindings.ts";
import { callOf, endOf, isName, isSpread, type Language, memberOf, type Node, partsOf } from "./tree.ts";

const made = (type: string, children: Node[] = []): Node => ({ type, from: 0, text: "", parent: undefined, children });

const UNKNOWN = made("Unknown");
const COMMA = made(",");
/** Methods that call a function with each item of a list. */
const ITERATES = /^(forEach|map|flatMap|filter)$/;
const GROWS = /^(append|extend|insert|push|unshift|splice)$/;

export const isList = ({ type }: Node): boolean => /^(Array|Tuple|Set)Expression$/.test(type);

export class Flow {
  readonly bindings: Bindings;
  /** Each mention of a name, by its text. */
  readonly #mentions: Map<string, Node[]>;
  /** The lists that the program adds to. */
  readonly #grown = new Set<string | undefined>();
  #steps = 0;

  constructor(language: Language, nodes: readonly Node[]) {
    this.bindings = new Bindings(language, nodes);
    this.#mentions = Map.groupBy(nodes.filter(isName), ({ text }) => text);
    const members = nodes.filter(({ type }) => type === "MemberExpression").map(memberOf);
    for (const { owner, name } of members) if (GROWS.test(name)) this.#grown.add(owner?.text);
  }

  /** A name that is imported, or that the language provides, is its own source. */
  sourcesOf(node: Node | undefined, depth: number): Node[] {
    if (++this.#steps > SHELL_LIMITS.programSteps) throw new PastLimit();
    if (!node || depth > SHELL_LIMITS.programDepth) return [UNKNOWN];
    const next = isName(node) ? this.#named(node, depth) : passedOnBy(node);
    return next?.flatMap((each) => this.sourcesOf(each, depth + 1)) ?? [node];
  }

  /** The items of a list. A call that lists files stands for its own items. */
  itemsOf(list: Node | undefined, depth: number): Node[] {
    return this.sourcesOf(list, depth + 1).flatMap((source) => {
      if (!isList(source)) return source.type === "CallExpression" ? source : UNKNOWN;
      const itemsIn = (part: Node[]) => (isSpread(part) ? this.itemsOf(part[1], depth + 1) : part.slice(0, 1));
      return partsOf(source).flatMap(itemsIn);
    });
  }

  #named(name: Node, depth: number): Node[] | undefined {
    const all = this.bindings.of(name);
    const [only] = all;
    if (all.length > SHELL_LIMITS.branches) return [UNKNOWN];
    if (!only || all.every(({ kind }) => kind === "import")) return undefined;
    if (all.length === 1) return [...this.#boundTo(only, depth), ...(this.#grown.has(name.text) ? [UNKNOWN] : [])];
    // Of several assignments the one above is the likeliest, and a loop or a call may bring any other.
    const latest = all.findLast((each) => each.kind !== "value" || endOf(each.value) <= name.from);
    return [...(latest ? this.#boundTo(latest, depth) : []), UNKNOWN];
  }

  #boundTo(binding: Binding, depth: number): Node[] {
    if (binding.kind === "value") return [binding.value];
    if (binding.kind === "parameter") return this.#argumentsFor(binding, depth);
    if (binding.kind !== "element") return [UNKNOWN];
    if (binding.position === undefined) return this.itemsOf(binding.list, depth);
    // `os.walk` gives a folder, and then two lists of the names in it.
    const walk = callOf(binding.list);
    if (!walk || memberOf(walk.callee).name !== "walk") return [UNKNOWN];
    return binding.position === 0 ? walk.positional.slice(0, 1) : [made("ArrayExpression", [made("AnyName")])];
  }

  #argumentsFor(parameter: Extract<Binding, { kind: "parameter" }>, depth: number): Node[] {
    const { of, name, position, fallback, isRest } = parameter;
    const taker = of.parent?.parent && callOf(of.parent.parent);
    const { owner, name: method = "" } = taker ? memberOf(taker.callee) : {};
    if (ITERATES.test(method) && position === 0) return this.itemsOf(owner, depth);
    const own = nameOf(of);
    const uses = (this.#mentions.get(own?.text ?? "") ?? []).filter((mention) => mention !== own);
    if (uses.length === 0 || uses.length > SHELL_LIMITS.programValues) return [UNKNOWN];
    return uses.map((use) => {
      const call = use.parent && callOf(use.parent);
      if (call?.callee !== use || partsOf(use.parent?.children.at(-1)).some(isSpread)) return UNKNOWN;
      const rest = call.positional.slice(position).flatMap((each) => [each, COMMA]);
      if (isRest) return made("ArrayExpression", rest);
      return call.positional[position] ?? call.named.get(name) ?? fallback ?? UNKNOWN;
    });
  }
}

/** The name that a function is declared with or assigned to. */
function nameOf(node: Node): Node | undefined {
  if (/Definition|Declaration/.test(node.type)) return node.children.find(isName);
  const siblings = node.parent?.children ?? [];
  const [name, operator] = siblings.slice(siblings.indexOf(node) - 2);
  return name && isName(name) && operator?.text === "=" ? name : undefined;
}

/** The operands that an expression gives as they are. */
function passedOnBy(node: Node): (Node | undefined)[] | undefined {
  const { type, children } = node;
  const [first, second, third, , fifth] = children;
  if (type === "ParenthesizedExpression" && children.length === 3) return [second];
  if (type === "AwaitExpression") return [second];
  if (type === "PostfixExpression" && second?.text === "!") return [first];
  if (type === "ConditionalExpression") return [second?.text === "if" ? first : third, fifth];
  if (type === "BinaryExpression" && /^(as|satisfies)$/.test(second?.text ?? "")) return [first];
  if (type === "BinaryExpression" && /^(or|\|\||\?\?)$/.test(second?.text ?? "")) return [first, third];
  const call = callOf(node);
  const { owner, name = "" } = call ? memberOf(call.callee) : {};
  if (owner && /^(filter|sort|reverse|toString)$/.test(name)) return [owner];
  return /^(str|String|list|sorted|reversed|promisify)$/.test(name) ? [call?.positional[0]] : undefined;
}
