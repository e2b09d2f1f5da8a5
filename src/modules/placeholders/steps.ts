// A command line as the programs that it runs, each with the text that it is given and the files that it is sent to.
import { locate } from "../../policy/paths.ts";
import type { Place } from "../../shell/analysis.ts";
import { type Node, parseScript, type Redirect, type Word } from "../../shell/syntax.ts";

export interface Step {
  words: string[];
  /** Its arguments and here-documents, after those of the programs that are piped into it. */
  text: string;
  /** Its own arguments and here-documents. */
  ownText: string;
  cwd: string;
  /** Absolute paths, of `>` and of `>>`. */
  replaces: string[];
  appends: string[];
}

/** Longer values of variables are cut, so that `a=$a$a` cannot fill the memory. */
const VARIABLE_CHARS = 4096;

class Reader {
  readonly steps: Step[] = [];
  readonly #source: string;
  readonly #home: string;
  readonly #variables = new Map<string, string>();
  #cwd: string;

  constructor(source: string, { cwd, home }: Place) {
    this.#source = source;
    this.#home = home;
    this.#cwd = cwd;
  }

  read(node: Node): void {
    const first = this.steps.length;
    const cwd = this.#cwd;
    if (node.is === "command") this.#command(node);
    else if (node.is === "broken") this.#add([], this.#source);
    else if ("nodes" in node) for (const each of node.nodes) this.read(each);
    else if ("body" in node) {
      if (node.is === "for") this.#assign(node.name, node.words);
      this.read(node.body);
    }
    if (node.is === "subshell") this.#cwd = cwd;
    if (node.is === "redirected") for (const each of node.redirects) this.#redirect(each, this.steps.slice(first));
    if (node.is === "pipeline") this.#pipe(this.steps.slice(first));
  }

  #textOf(word: Word): string {
    const texts = word.map((piece) => {
      if (piece.is === "tilde") return this.#home;
      if (piece.is === "variable") return this.#variables.get(piece.name) ?? `$${piece.name}`;
      if (!("of" in piece)) return piece.text;
      const first = this.steps.length;
      this.read(piece.of);
      return this.steps.length > first ? (this.steps.at(-1)?.text ?? "") : "";
    });
    return texts.join("");
  }

  #assign(name: string, values: Word[]): void {
    const value = values.map((word) => this.#textOf(word)).join(" ");
    this.#variables.set(name, value.slice(0, VARIABLE_CHARS));
  }

  #command({ assignments, declared, words }: Extract<Node, { is: "command" }>): void {
    for (const { name, values } of [...assignments, ...declared]) this.#assign(name, values);
    const texts = words.map((word) => this.#textOf(word));
    const [program, folder = "~"] = texts;
    if (program === "cd" || program === "pushd") this.#cwd = locate(folder, this.#cwd, this.#home);
    else this.#add(texts, texts.join(" "));
  }

  #add(words: string[], text: string): void {
    this.steps.push({ words, text, ownText: text, cwd: this.#cwd, replaces: [], appends: [] });
  }

  #redirect({ way, word }: Redirect, steps: Step[]): void {
    const target = this.#textOf(word);
    for (const step of steps) {
      if (way === "replace") step.replaces.push(locate(target, step.cwd, this.#home));
      else if (way === "append") step.appends.push(locate(target, step.cwd, this.#home));
      else {
        step.text += `\n${target}`;
        step.ownText += `\n${target}`;
      }
    }
  }

  #pipe(steps: Step[]): void {
    let piped = "";
    for (const step of steps) {
      step.text = piped + step.text;
      piped += `${step.ownText}\n`;
    }
  }
}

/** Of a command that cannot be parsed, one step with all of its text. */
export function stepsOf(command: string, place: Place): Step[] {
  const reader = new Reader(command, place);
  try {
    reader.read(parseScript(command.replaceAll("\r\n", "\n"), 0));
  } catch {
    reader.read({ is: "broken" });
  }
  return reader.steps;
}
