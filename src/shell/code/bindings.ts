// What each name of a parsed program is bound to.
import { ancestorsOf, isName, isSpread, type Language, type Node, partsOf } from "./tree.ts";

export type Binding =
  | { kind: "value"; value: Node }
  /** A loop's variable. `position` is its place among several, as in `for root, dirs, files in`. */
  | { kind: "element"; list: Node; position?: number | undefined }
  | { kind: "parameter"; of: Node; name: string; position: number; fallback?: Node | undefined; isRest: boolean }
  | { kind: "import"; name: string }
  | { kind: "unknown" };

const FUNCTION = /^(Function(Definition|Declaration|Expression)|LambdaExpression|ArrowFunction|MethodDeclaration)$/;

export const isFunction = ({ type }: Node): boolean => FUNCTION.test(type);
const isEquals = (node: Node | undefined): boolean => node?.type === "AssignOp" || node?.type === "Equals";
const namesIn = (node: Node): Node[] => (isName(node) ? [node] : node.children.flatMap(namesIn));

export class Bindings {
  readonly #language: Language;
  readonly #scopes = new Map<Node, Map<string, Binding[]>>();

  constructor(language: Language, nodes: readonly Node[]) {
    this.#language = language;
    for (const node of nodes) this.#note(node);
  }

  /** In the order of the text. None for a name that the language provides. */
  of(name: Node): Binding[] {
    for (const scope of ancestorsOf(name)) {
      const found = this.#scopes.get(scope)?.get(name.text);
      if (found) return found;
    }
    return [];
  }

  #bind(scope: Node, { text }: Node, binding: Binding): void {
    const names = this.#scopes.get(scope) ?? new Map<string, Binding[]>();
    if (!names.get(text)?.push(binding)) names.set(text, [binding]);
    this.#scopes.set(scope, names);
  }

  /** Binds a name where it is known already, or else in the scope that the language gives a new one. */
  #assign(name: Node, binding: Binding): void {
    const declares = name.type === "VariableDefinition";
    const holds = (scope: Node): boolean =>
      !scope.parent ||
      (declares ? scope.type === "Block" : this.#scopes.get(scope)?.has(name.text) === true) ||
      (this.#language === "python" && isFunction(scope) && scope !== name.parent);
    this.#bind([...ancestorsOf(name)].find(holds) as Node, name, binding);
  }

  #forget(nodes: readonly Node[]): void {
    for (const name of nodes.flatMap(namesIn)) this.#assign(name, { kind: "unknown" });
  }

  #note(node: Node): void {
    const { type, children } = node;
    if (isFunction(node)) this.#function(node);
    else if (/^(ForStatement|ForOfSpec|ForInSpec|\w*ComprehensionExpression)$/.test(type)) this.#loop(node);
    else if (/^(ImportStatement|ImportGroup|ImportDeclaration)$/.test(type)) this.#imports(node);
    else if (type === "VariableDeclaration") this.#declaration(node);
    else if (/^(Assign|Update)Statement$|^(Assignment|Named)Expression$/.test(type)) this.#assignment(children);
    else if (type === "WithStatement") this.#forget(children.filter((_, at) => children[at - 1]?.type === "as"));
    else if (type === "ScopeStatement") {
      const script = [...ancestorsOf(node)].at(-1) as Node;
      for (const name of namesIn(node)) this.#bind(script, name, { kind: "unknown" });
    }
  }

  #declaration(node: Node): void {
    for (const part of partsOf(node)) this.#assignment(part.filter(({ type }) => !/^(const|let|var|;)$/.test(type)));
  }

  #assignment(parts: readonly Node[]): void {
    const [target, operator, value] = parts;
    if (target && value && parts.length === 3 && isEquals(operator)) {
      if (isName(target)) this.#assign(target, { kind: "value", value });
      else if (target.type === "ObjectPattern") this.#properties(target);
      else this.#forget([target]);
      return;
    }
    const end = parts.findLastIndex((part) => isEquals(part) || part.type === "UpdateOp");
    this.#forget(end < 0 ? parts : parts.slice(0, end));
  }

  /** `{ rmSync: wipe }` takes a name from a module much as an import does. */
  #properties({ children }: Node): void {
    for (const property of children.filter(({ type }) => type === "PatternProperty")) {
      const name = property.children[0]?.text ?? "";
      for (const each of namesIn(property)) this.#assign(each, { kind: "import", name });
    }
  }

  #imports({ children }: Node): void {
    const start = children.findIndex(({ type }) => type === "import");
    for (const [at, name] of children.entries()) {
      if (at < start || !isName(name) || children[at + 1]?.type === "as") continue;
      const original = children[at - 1]?.type === "as" ? children[at - 2] : name;
      this.#assign(name, { kind: "import", name: original?.text ?? "" });
    }
  }

  #loop(node: Node): void {
    const { type, children, parent } = node;
    const split = children.findIndex((child) => child.type === "in" || child.type === "of");
    const list = children[split + 1];
    if (split < 0 || !list) return;
    const start = children.findIndex((child) => child.type === "for");
    const names = children.slice(start + 1, split).flatMap(namesIn);
    const scope = type.endsWith("Spec") ? (parent as Node) : node;
    const isPlain = type !== "ForInSpec" && !children.some((child) => child.type.endsWith("Pattern"));
    for (const [at, name] of names.entries()) {
      const position = names.length > 1 ? at : undefined;
      this.#bind(scope, name, isPlain ? { kind: "element", list, position } : { kind: "unknown" });
    }
  }

  #function(node: Node): void {
    const name = /Definition|Declaration/.test(node.type) ? node.children.find(isName) : undefined;
    if (name) this.#assign(name, { kind: "value", value: node });
    for (const [position, part] of partsOf(node.children.find(({ type }) => type === "ParamList")).entries()) {
      const isRest = isSpread(part);
      const [own, operator, value] = isRest ? part.slice(1) : part;
      const fallback = isEquals(operator) ? value : undefined;
      if (own && isName(own) && part[0]?.text !== "**")
        this.#bind(node, own, { kind: "parameter", of: node, name: own.text, position, fallback, isRest });
      else for (const each of part.flatMap(namesIn)) this.#bind(node, each, { kind: "unknown" });
    }
  }
}
