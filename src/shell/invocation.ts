import type { Place } from "./analysis.ts";
import { Arguments } from "./arguments.ts";
import type { Effect, Run } from "./effects.ts";
import { DECODED, derived, FETCHED, isUnsure, SECRET, UNSURE } from "./marks.ts";
import { classOf, type PathClass } from "./paths.ts";
import { matches } from "./pattern.ts";
import { ANY_PROGRAM, type Program, programNamed, rulesFor, usualWords } from "./programs/catalogue.ts";
import type { Form } from "./programs/schema.ts";
import type { Project } from "./project.ts";
import { RULES } from "./rules/index.ts";
import { assignedIn, resolveIn, type Scope } from "./scope.ts";
import type { Doubt, Routine, Survey } from "./survey.ts";
import { type Act, type Detail, isWorkplace, touch } from "./touches.ts";
import type { Walker } from "./walk.ts";

/** Where a piece of script may leave the shell, and what it prints. No scope means that the shell has exited. */
export interface Ending {
  scopes: readonly Scope[];
  output: string;
}

/** Judges what patterns cannot. It gives the program's output, or nothing to leave the program to the routine list. */
export type Reader = (call: Invocation) => string | undefined;

/** Keys are lists of programs. */
export type Readers = Readonly<Record<string, Reader>>;

/** A program, a redirect or a file tool, where it runs. */
export interface Actor {
  survey: Survey;
  words: readonly string[];
  scope: Scope;
}

/** One program about to run, with the means to say what it does. */
export class Invocation implements Actor {
  readonly shell: Walker;
  readonly survey: Survey;
  readonly place: Place;
  /** The usual name of the program: `docker` for `/usr/bin/podman`. */
  readonly name: string;
  /** As written, with the program first. */
  readonly words: readonly string[];
  readonly argv: readonly string[];
  readonly args: Arguments;
  /** The forms in the data that it fits, and what they say together: of each key, what the first of them says. */
  readonly fits: Program["forms"];
  readonly form: Form = {};
  readonly stdin: string | undefined;
  /** The record of what it does. */
  readonly own: Run;
  /** The names of the tasks that it has been found to run. */
  readonly tasks: Set<string> = new Set();
  scope: Scope;
  /** Where the shell is afterwards. */
  after: readonly Scope[];

  constructor(shell: Walker, words: readonly string[], scope: Scope, stdin?: string) {
    const usual = usualWords(words);
    this.shell = shell;
    this.survey = shell.survey;
    this.place = shell.survey.place;
    this.name = usual[0] ?? "";
    this.words = words;
    this.argv = usual.slice(1);
    this.args = new Arguments(this.name, this.argv);
    const forms = (programNamed(this.name)?.forms ?? []).concat(programNamed(ANY_PROGRAM)?.forms ?? []);
    this.fits = forms.filter(({ pattern }) => matches(pattern, this.args));
    for (const { form } of this.fits.toReversed()) Object.assign(this.form, form);
    this.scope = scope;
    this.after = [scope];
    this.stdin = stdin;
    this.own = this.survey.runOf(words, scope);
    this.own.argv = usual;
    this.own.form = this.form;
    this.own.input = stdin;
  }

  /** Output that is made from the input in some way. */
  get output(): string {
    return derived(this.stdin, ...this.argv);
  }

  /** The first operand, or nothing. */
  get verb(): string {
    return this.args.operands[0] ?? "";
  }

  /** The arguments before `--`, or all of them. */
  get beforeDashes(): readonly string[] {
    return this.argv.includes("--") ? this.argv.slice(0, this.argv.indexOf("--")) : this.argv;
  }

  get afterDashes(): readonly string[] {
    return this.argv.slice(this.beforeDashes.length + 1);
  }

  /** The arguments of a program that takes no flags after its first `count` operands. */
  leading(count = 1): Arguments {
    return new Arguments(this.name, this.argv, count);
  }

  /** The command that follows its own flags and its first `count` operands. */
  commandAfter(count: number): string[] {
    return this.leading(count + 1).operands.slice(count);
  }

  /** Other words, read by this program's grammar. */
  reading(words: readonly string[], count?: number): Arguments {
    return new Arguments(this.name, words, count);
  }

  routine(kind: Routine): string {
    this.own.onlyReads = kind === "reads" || kind === "queries";
    this.own.isPreview ||= kind === "rehearses";
    this.survey.routine(this.words, kind);
    return this.output;
  }

  /** Routine, unless an argument could turn out to be anything. */
  routineIfResolved(kind: Routine): string {
    this.own.onlyReads = kind === "reads" || kind === "queries";
    return this.argv.some(isUnsure) ? this.unknown("unresolved") : this.routine(kind);
  }

  unknown(doubt?: Doubt): string {
    this.survey.unknown(this.words, doubt);
    return this.output;
  }

  flag(id: string): string {
    const kind = RULES.get(id)?.effect;
    if (kind) this.does({ kind });
    const patterns = rulesFor(this.name).flatMap((rule) => (rule.id === id ? rule.text : []));
    this.survey.flag(this.words, id, this.targetBeyond(patterns));
    return this.output;
  }

  /** What it acts on, beyond what a rule's patterns spell out: its other arguments, its input, its variables and its folder. */
  targetBeyond(patterns: readonly string[]): string | undefined {
    const spelled = ` ${patterns.join(" ").replaceAll("|", " ")} `;
    const isSpelled = (word: string): boolean => !word.includes(" ") && spelled.includes(` ${word} `);
    const { operands, flags } = this.args;
    const values = flags.flatMap(({ value }) => value ?? []);
    const target = [...operands, ...values].filter((word) => !isSpelled(word));
    const variables = assignedIn(this.scope, this.place);
    const folder = this.resolve(".");
    if (this.stdin) target.push(this.stdin);
    if (variables.length > 0) target.push("with", ...variables);
    if (folder !== this.place.cwd) target.push("in", folder);
    return target.length > 0 ? target.join(" ") : undefined;
  }

  resolve(path: string): string {
    return resolveIn(this.scope, path);
  }

  classOf(path: string): PathClass {
    return classOf(this.resolve(path), this.place, this.scope.foreign);
  }

  isSecretFile(path: string): boolean {
    return /dotenv|credentials/.test(this.classOf(path));
  }

  isWorkplace(path: string): boolean {
    return isWorkplace(this.resolve(path), this.place);
  }

  /** Its scope, moved to a folder if there is one. */
  scopeIn(folder: string | undefined): Scope {
    return folder === undefined ? this.scope : { ...this.scope, cwd: this.resolve(folder) };
  }

  /** What is at a path on this machine's disk. */
  kindOf(path: string): ReturnType<Project["kindOf"]> {
    return this.survey.project.kindOf(this.resolve(path));
  }

  /** Notes an effect that no rule needs to judge, and that is not on a file. */
  does(effect: Effect): void {
    this.own.effects.push(effect);
  }

  /** It is not known to change nothing, whatever it goes on to run. */
  mayChange(): void {
    this.survey.traits.readOnly = false;
  }

  /** Judges an act on each path and notes its effect. Gives what is known of the paths' content. */
  touch(act: Act, paths: readonly string[], detail?: Detail): string {
    const contents = paths.map((path) => (path === "-" ? this.stdin : touch(this, act, path, detail)));
    return contents.join("");
  }

  /** Judges the program that this one starts. */
  run(words: readonly string[], scope: Scope = this.scope, stdin: string | undefined = this.stdin): string {
    return words.length > 0 ? this.shell.program(words, scope, stdin).output : this.unknown();
  }

  /** What is known of the code that is about to be run, in a file or else on standard input. */
  codeIn(file?: string): string {
    if (file === undefined || /^(-|\/dev\/stdin|\/dev\/fd\/0)$/.test(file)) return this.stdin ?? UNSURE;
    if (/^https?:\/\//.test(file)) return FETCHED;
    return this.touch("read", [file]).replaceAll(SECRET, UNSURE);
  }

  /** Flags code that nobody has seen. */
  checkOrigin(code: string): void {
    if (code.includes(FETCHED)) this.flag("network.run-fetched");
    else if (code.includes(DECODED)) this.flag("network.run-decoded");
    else if (isUnsure(code)) this.unknown("unseen-code");
  }

  /** Judges shell code that this program runs. */
  script(code: string, scope: Scope = this.scope, stdin?: string): Ending {
    this.checkOrigin(code);
    if (/^[\s\ufdd0-\ufdd3]*$/.test(code)) return { scopes: [scope], output: derived(code) };
    return this.shell.script(code, scope, stdin);
  }
}
