// Follows a script's structure, and hands each program that would run to `judgeProgram`.
import { isKnown, judgeProgram } from "./dispatch.ts";
import type { Run } from "./effects.ts";
import type { Ending } from "./invocation.ts";
import { SHELL_LIMITS } from "./limits.ts";
import { derived, hasMark, UNSURE } from "./marks.ts";
import { globOf } from "./pattern.ts";
import { judgeVariable } from "./programs/builtins.ts";
import { blurred, type Scope, withProduction, withVariable } from "./scope.ts";
import { namesProduction } from "./side-effects.ts";
import type { Survey } from "./survey.ts";
import { type Assignment, type Node, parseScript, type Word } from "./syntax.ts";
import { overwrite, touch } from "./touches.ts";
import { type Expansion, expandText, expandWord } from "./words.ts";

type NodeOf<Kind extends Node["is"]> = Node & { is: Kind };

function merged(scopes: readonly Scope[]): readonly Scope[] {
  if (scopes.length < 2) return scopes;
  const distinct = [...new Set(scopes)];
  return distinct.length > SHELL_LIMITS.branches ? [blurred(distinct[0] as Scope, distinct)] : distinct;
}

/** One ending that is true of several ways. */
function eitherOf(endings: readonly Ending[]): Ending {
  const outputs = [...new Set(endings.map(({ output }) => output))];
  const scopes = merged(endings.flatMap((ending) => ending.scopes));
  return { scopes, output: outputs.length === 1 ? (outputs[0] as string) : derived(...outputs) };
}

export class Walker {
  readonly survey: Survey;
  readonly #calling = new Set<Node>();
  #exitedFrom: Scope | undefined;

  constructor(survey: Survey) {
    this.survey = survey;
  }

  script(source: string, scope: Scope, stdin?: string): Ending {
    const { survey } = this;
    const earlier = survey.traps.length;
    return survey.deeper(() => {
      const ending = this.#run(parseScript(survey.spend(source), survey.depth), scope, stdin);
      // A trap runs with whatever the variables hold at the end.
      for (const code of survey.traps.splice(earlier))
        for (const last of ending.scopes.length > 0 ? ending.scopes : [this.#exitedFrom ?? scope])
          this.#outOfTurn(() => this.script(code, last));
      return ending;
    });
  }

  program(words: readonly string[], scope: Scope, stdin?: string): Ending {
    this.survey.step();
    return this.survey.deeper(() => judgeProgram(this, words, scope, stdin));
  }

  /** Whether any rule, reader or routine form is about this program. */
  knows(program: string): boolean {
    return isKnown(program);
  }

  /** A shell that reports to another survey. */
  afresh(survey: Survey): Walker {
    return new Walker(survey);
  }

  #outOfTurn<T>(work: () => T): T {
    return this.survey.within({ isPlain: false }, work);
  }

  #hidingExit<T>(isHidden: boolean, work: () => T, exitHiddenBy: Run["exitHiddenBy"] = "later-command"): T {
    return isHidden ? this.survey.within({ exitHiddenBy }, work) : work();
  }

  #pipeline(nodes: readonly Node[], scope: Scope, stdin?: string): Ending {
    const { survey } = this;
    const outer = survey.readsBeforePipe;
    survey.readsBeforePipe = survey.reads.length;
    const output = survey.within({ isPlain: false, fedFrom: survey.runs.length }, () =>
      nodes.reduce((input, each) => {
        const isHidden = each !== nodes.at(-1) && !survey.hasPipefail;
        return this.#hidingExit(isHidden, () => this.#run(each, scope, input), "pipe").output;
      }, stdin),
    );
    survey.readsBeforePipe = outer;
    return { scopes: [scope], output: output ?? "" };
  }

  #fromEach(node: Node, scopes: readonly Scope[], stdin?: string): Ending {
    if (scopes.length === 1) return this.#run(node, scopes[0] as Scope, stdin);
    return eitherOf(scopes.map((scope) => this.#run(node, scope, stdin)));
  }

  #run(node: Node, scope: Scope, stdin?: string): Ending {
    switch (node.is) {
      case "command":
        return this.#command(node, scope, stdin);
      case "redirected":
        return this.#redirected(node, scope, stdin);
      case "list":
        return this.#list(node.nodes, scope, stdin);
      case "chain":
        return this.#chain(node, scope, stdin);
      case "pipeline":
        return this.#pipeline(node.nodes, scope, stdin);
      case "either":
        return eitherOf(node.nodes.map((each) => this.#run(each, scope, stdin)));
      case "case":
        return this.#run({ is: "either", nodes: this.#casesTaken(node, scope) }, scope, stdin);
      case "subshell":
        return { scopes: [scope], output: this.#outOfTurn(() => this.#run(node.body, scope, stdin)).output };
      case "background":
        return this.#hidingExit(true, () => this.#run({ ...node, is: "subshell" }, scope, stdin));
      case "loop":
        return this.#outOfTurn(() => this.#loop(node.body, scope, stdin));
      case "for":
        return this.#outOfTurn(() => this.#for(node, scope, stdin));
      case "function": {
        const defined = { ...scope, functions: new Map(scope.functions).set(node.name, node.body) };
        // It may be called in a way that is not followed, so it is judged even when no call is seen.
        // A script's library of functions is another matter: most of it is not for this run.
        if (this.survey.via.length === 0)
          this.survey.uncalled.set(node.body, () => this.#call(node.name, node.body, [UNSURE], defined));
        return { scopes: [defined], output: "" };
      }
      default:
        this.survey.unknown([], "unparsed");
        return { scopes: [scope], output: UNSURE };
    }
  }

  /** A script's `case "$1"` picks one branch. In the command itself, every branch is judged. */
  #casesTaken({ subject, items }: NodeOf<"case">, scope: Scope): Node[] {
    const nothing: Node = { is: "list", nodes: [] };
    const all = [...items.map(({ body }) => body), nothing];
    const isPlain = (word: Word): boolean =>
      word.every((piece) => (piece.is === "computed" ? piece.runs.length === 0 : /^(text|variable)$/.test(piece.is)));
    if (this.survey.via.length === 0 || ![subject, ...items.flatMap(({ patterns }) => patterns)].every(isPlain))
      return all;
    const textOf = (word: Word): string => expandText(word, this.#expansion(scope));
    const value = textOf(subject);
    for (const { patterns, body, fallsThrough } of items) {
      const globs = patterns.map(textOf);
      const isFollowed = !globs.some((glob) => /[?[(|\ufdd0-\ufdd4]|\*.+\*/.test(glob));
      if (fallsThrough || !isFollowed || hasMark(value)) return all;
      if (globs.some((glob) => globOf(glob).test(value))) return [body];
    }
    return [nothing];
  }

  #list(nodes: readonly Node[], scope: Scope, stdin?: string): Ending {
    let live: readonly Scope[] = [scope];
    let output = "";
    let exited = false;
    for (const node of nodes) {
      const ending = this.#hidingExit(node !== nodes.at(-1), () => this.#fromEach(node, live, stdin));
      // What follows an `exit` is judged all the same.
      exited = ending.scopes.length === 0;
      if (exited) this.#exitedFrom = live[0];
      else if (node.is !== "command" || ending.scopes[0]?.cwd === live[0]?.cwd) live = ending.scopes;
      else live = ending.scopes.map((each) => ({ ...each, uncheckedCd: true }));
      output += ending.output;
    }
    return { scopes: exited ? [] : live, output };
  }

  #chain({ nodes, operators }: NodeOf<"chain">, scope: Scope, stdin?: string): Ending {
    let live: readonly Scope[] = [scope];
    let reached: readonly Scope[] = [];
    let output = "";
    const lastOr = operators.lastIndexOf("||");
    for (const [at, node] of nodes.entries()) {
      const afterFailure = operators[at - 1] === "||";
      const from = afterFailure ? merged([scope, ...reached]) : live;
      const ending = this.#hidingExit(at <= lastOr, () => this.#fromEach(node, from, stdin));
      reached = merged([...reached, ...ending.scopes]);
      if (ending.scopes.length > 0) live = afterFailure ? reached : ending.scopes;
      output = afterFailure && ending.output ? derived(output, ending.output) : output + ending.output;
    }
    return { scopes: reached, output };
  }

  /** A second turn, with all that the first one changed unresolved, stands for every later turn. */
  #loop(body: Node, scope: Scope, stdin?: string): Ending {
    const first = this.#hidingExit(true, () => this.#run(body, scope, stdin));
    if (first.scopes.every((each) => each === scope)) return { scopes: [scope], output: derived(first.output) };
    const later = blurred(scope, first.scopes);
    this.#run(body, later, stdin);
    return { scopes: [later], output: derived(first.output) };
  }

  #for({ name, words, body }: NodeOf<"for">, scope: Scope, stdin?: string): Ending {
    const values = words.flatMap((word) => expandWord(word, this.#expansion(scope, stdin)));
    let live: readonly Scope[] = [scope];
    let output = "";
    for (const value of values.length > 0 ? values : [UNSURE]) {
      judgeVariable(this.survey, name, value);
      const entering = live.map((each) => withVariable(each, name, [value]));
      const ending = this.#hidingExit(true, () => this.#fromEach(body, entering, stdin));
      if (ending.scopes.length > 0) live = ending.scopes;
      output += ending.output;
    }
    return { scopes: live, output };
  }

  #expansion(scope: Scope, stdin?: string): Expansion {
    const capture = (node: Node): string =>
      this.survey.deeper(() => this.#run({ is: "background", body: node }, scope, stdin).output);
    return { scope, survey: this.survey, capture };
  }

  #redirected({ body, redirects }: NodeOf<"redirected">, scope: Scope, piped?: string): Ending {
    const { survey } = this;
    const expansion = this.#expansion(scope, piped);
    const readBefore = survey.reads.length;
    const fedFrom = survey.runs.length;
    let stdin = piped;
    for (const { way, word } of redirects) {
      if (way === "text") stdin = expandText(word, expansion);
      if (way !== "from") continue;
      const paths = expandWord(word, expansion);
      stdin = paths.map((path) => touch({ survey, words: ["<", path], scope }, "read", path)).join("");
    }
    const ending = this.#run(body, scope, stdin);
    const reads = survey.reads.slice(readBefore);
    const heredoc = redirects.some(({ way }) => way === "text");
    let { output } = ending;
    for (const { way, word, stdout } of redirects) {
      if (way !== "replace" && way !== "append") continue;
      for (const path of expandWord(word, expansion)) {
        const words = [`${stdout ? "" : "2"}${way === "append" ? ">>" : ">"}`, path] as const;
        const run = survey.runOf(words, scope);
        run.fedFrom = Math.min(run.fedFrom, fedFrom);
        const actor = { survey, words, scope };
        if (way === "replace") overwrite(actor, stdout ? ending.output : UNSURE, reads, heredoc);
        else touch(actor, "write", path, { kind: "append", ...(stdout && { text: `${UNSURE}\n${output}` }) });
      }
      if (stdout) output = "";
    }
    return { scopes: ending.scopes, output };
  }

  #assigned(assignments: readonly Assignment[], scope: Scope, stdin?: string): Scope {
    return assignments.reduce((earlier, { name, values, array, partial, append }) => {
      const isProduction = values.flat().some((piece) => piece.is === "variable" && namesProduction(piece.name));
      const before = isProduction ? withProduction(earlier, name) : earlier;
      const expansion = this.#expansion(before, stdin);
      const texts = values.flatMap((word) => (array ? expandWord(word, expansion) : expandText(word, expansion)));
      judgeVariable(this.survey, name, texts.join(" "));
      const old = before.variables.get(name);
      if (!partial) return withVariable(before, name, texts);
      if (!append || !old) return withVariable(before, name, [UNSURE].concat(old ?? [], texts));
      const [first = "", ...others] = old;
      const longer = array ? [...old, ...texts] : [first + texts.join(""), ...others];
      return withVariable(before, name, longer);
    }, scope);
  }

  #call(name: string, body: Node, values: readonly string[], scope: Scope, stdin?: string): Ending {
    this.survey.uncalled.delete(body);
    if (this.#calling.has(body)) {
      if (this.survey.via.length > 0) this.survey.unknown([name], "unresolved");
      else this.survey.flag([name], "system.fork-bomb");
      return { scopes: [scope], output: UNSURE };
    }
    this.#calling.add(body);
    const { scopes, output } = this.survey.deeper(() =>
      this.#outOfTurn(() => this.#run(body, withVariable(scope, "@", values), stdin)),
    );
    this.#calling.delete(body);
    // Which of its variables were local is not followed, so each one that it changed is unresolved.
    const after = withVariable(blurred(scope, scopes), "@", scope.variables.get("@") ?? [UNSURE]);
    return { scopes: [scopes.length === 1 ? { ...after, cwd: (scopes[0] as Scope).cwd } : after], output };
  }

  /** Whether the shell expands aliases is not followed, so an alias is judged beside the program of its name. */
  #alias([name = "", ...values]: readonly string[], scope: Scope, stdin?: string): void {
    const code = scope.aliases?.get(name);
    if (code === undefined) return;
    const aliases = new Map(scope.aliases);
    aliases.delete(name);
    this.#outOfTurn(() => this.script(`${code} "$@"`, withVariable({ ...scope, aliases }, "@", values), stdin));
  }

  #command({ assignments, words, declared }: NodeOf<"command">, scope: Scope, stdin?: string): Ending {
    this.survey.step();
    const expansion = this.#expansion(scope, stdin);
    const argv = words.flatMap((word) => expandWord(word, expansion));
    const inner = this.#assigned([...assignments, ...declared], scope, stdin);
    // `alias x=...` is parsed as a declaration, but its value is code.
    for (const { name } of argv[0] === "alias" ? declared : [])
      argv.push(`${name}=${inner.variables.get(name)?.join(" ")}`);
    const [name] = argv;
    if (name === undefined) return { scopes: [inner], output: "" };
    this.#alias(argv, inner, stdin);
    const body = scope.functions.get(name);
    if (body) return this.#call(name, body, argv.slice(1), inner, stdin);
    const ending = judgeProgram(this, argv, inner, stdin);
    // `NAME=value program` sets the variable for that program alone.
    if (assignments.length === 0 || declared.length > 0) return ending;
    return { scopes: ending.scopes.map((each) => (each === inner ? scope : each)), output: ending.output };
  }
}
