// The recipes that `make GOAL` would run. Every prerequisite counts as out of date.
import { posix } from "node:path";
import { PastLimit, SHELL_LIMITS } from "../../shell/limits.ts";
import { isUnsure, listed, UNSURE } from "../../shell/marks.ts";
import { isEnvironmentFile } from "../../shell/paths.ts";
import type { Task, TaskQuery } from "../../shell/project.ts";
import { type Files, findFile, globbed } from "./files.ts";
import { indexOutside, isOpen, MakeVariables, stemOf } from "./make-variables.ts";
import { unmodelled, Visited } from "./values.ts";

interface Rule {
  file: string;
  targets: string[];
  prerequisites: string[];
  recipe: string[];
}

/** A conditional's present branch. It is `passed` if an earlier one was taken, and `skipped` if a later one may be. */
type Branch = "taken" | "skipped" | "passed" | "unsure";

const ASSIGNMENT = /^(export\s+)?([\w.-]+)\s*(:{1,3}=|[?+!]?=)\s*(.*)/s;

/** These change how every recipe runs, or which ones do. */
const STEERING = /^(?:SHELL|MAKEFLAGS|\.SHELLFLAGS|\.EXTRA_PREREQS|\.RECIPEPREFIX)$/;
const PLAIN_SHELL_OR_FLAGS = /^(?:\S*(?:\/|env ))?(?:ba)?sh\b|^(?: ?-[\w-]+| pipefail)+$/;
/** A rule for all that has none, a second expansion, and a rule by suffix such as `.c.o`. */
const UNFOLLOWED_TARGET = /^(?:%|\.DEFAULT|\.SECONDEXPANSION|\.[a-z]+\.[a-z]+)$/;

class Makefile {
  /** By target, in the order of the file. */
  readonly rules = new Map<string, Rule[]>();
  readonly #patterns: [pattern: string, rule: Rule][] = [];
  #steps = 0;
  readonly variables: MakeVariables;
  readonly exported = new Set<string>();
  /** False once a line has been met whose effect is not known. */
  isComplete = true;
  readonly #query: TaskQuery;
  readonly #files: Files;
  readonly #included = new Visited();
  /** The files that it was read from, or would have been. */
  readonly #sources: string[] = [];
  readonly #branches: Branch[] = [];

  constructor(query: TaskQuery, files: Files) {
    this.#query = query;
    this.#files = files;
    this.variables = new MakeVariables(query);
  }

  /** Make first brings its own files up to date, which is not followed. */
  get isRemade(): boolean {
    const names = this.#sources.flatMap((file) => [file, posix.relative(this.#query.folder, file)]);
    return names.some((name) => this.rules.has(name) || this.rules.has(`./${name}`));
  }

  parse(file: string, text: string): void {
    this.#sources.push(file);
    if (!this.#included.add(file)) return;
    const lines = text.replace(/\\\n[ \t]*/g, " ").split("\n");
    let rule: Rule | undefined;
    for (let at = 0; at < lines.length; at++) {
      const raw = lines[at] as string;
      const isLive = this.#branches.every((branch) => branch === "taken" || branch === "unsure");
      if (rule && raw.startsWith("\t")) {
        if (isLive) rule.recipe.push(raw.slice(1));
        continue;
      }
      const line = raw.replace(/(?<!\\)#.*/, "").trim();
      if (!line || this.#branch(line) || !isLive) continue;
      const [, defined] = /^(?:export )?define\s+([\w.-]+)/.exec(line) ?? [];
      if (defined) {
        const body: string[] = [];
        while (++at < lines.length && lines[at]?.trim() !== "endef") body.push(lines[at] as string);
        this.#assign(defined, "=", body.join("\n"));
      }
      rule = defined ? undefined : this.#statement(file, line);
    }
  }

  #assign(name: string, operator: string, value: string): void {
    const isCertain = !this.#branches.includes("unsure");
    if (STEERING.test(name) && !PLAIN_SHELL_OR_FLAGS.test(value)) this.isComplete = false;
    this.variables.assign(name, operator, value, isCertain);
  }

  #decide(condition: string): Branch {
    const [, kind, ...sides] = /^if(n?eq)\s*\(([^,]*),(.*)\)$/.exec(condition) ?? [];
    const [left = "", right = ""] = sides.map((side) => this.variables.expand(side).trim());
    if (!kind || isOpen(left + right)) return "unsure";
    return (left === right) === (kind === "eq") ? "taken" : "skipped";
  }

  /** True if the line is part of a conditional. */
  #branch(line: string): boolean {
    const branches = this.#branches;
    if (/^ifn?(eq|def)\b/.test(line)) branches.push(this.#decide(line));
    else if (branches.length > 0 && /^else\b/.test(line)) {
      const last = branches.pop();
      if (last === "skipped") branches.push(line === "else" ? "taken" : this.#decide(line.slice(4).trim()));
      else branches.push(last === "unsure" ? last : "passed");
    } else if (line === "endif") branches.pop();
    else return false;
    if (branches.length > SHELL_LIMITS.nesting) throw new PastLimit();
    return true;
  }

  #include(written: string, isOptional: boolean): void {
    const globs = this.variables.expand(written);
    if (isOpen(globs)) this.isComplete = false;
    for (const file of listed(globs).flatMap((glob) => globbed(this.#files.list, this.#query.folder, glob))) {
      const text = this.#files.read(file);
      // An environment file holds secrets, which must not end up in a recipe's text.
      if (text === undefined ? !isOptional : isEnvironmentFile(file)) this.isComplete = false;
      else if (text === undefined) this.#sources.push(file);
      else this.parse(file, text);
    }
  }

  /** Gives the rule that the line starts, if it starts one. */
  #statement(file: string, line: string): Rule | undefined {
    const [, exported, name, operator = "", value = ""] = ASSIGNMENT.exec(line) ?? [];
    const [, include, names = ""] = /^([-s]?include)\s+(.*)/.exec(line) ?? [];
    const colon = indexOutside(line, ":");
    if (name) {
      this.#assign(name, operator, value);
      if (exported) this.exported.add(name);
    } else if (include) this.#include(names, include !== "include");
    else if (/^(override|private)\s/.test(line)) this.isComplete = false;
    else if (colon > 0) return this.#rule(file, line.slice(0, colon), line.slice(colon + 1));
    else if (/^export\b/.test(line)) for (const each of listed(line).slice(1)) this.exported.add(each);
    else if (!/^(unexport|vpath)\b/.test(line) && this.variables.expand(line).trim()) this.isComplete = false;
    return undefined;
  }

  #rule(file: string, head: string, tail: string): Rule {
    // `&:` and `::` are read as a plain colon.
    const targets = listed(this.variables.expand(head.replace(/&$/, "")));
    const [needs = "", ...inline] = tail.replace(/^:/, "").split(";");
    // A variable for these targets alone, or a static pattern.
    const isPlain = indexOutside(needs, "=:") < 0;
    if (!isPlain) this.isComplete = false;
    const prerequisites = listed(isPlain ? this.variables.expand(needs) : "").filter((word) => word !== "|");
    const rule = { file, targets, prerequisites, recipe: inline.length > 0 ? [inline.join(";")] : [] };
    for (const target of targets) {
      if (UNFOLLOWED_TARGET.test(target) || isUnsure(target)) this.isComplete = false;
      if (target === "%") continue;
      if (target.includes("%")) this.#patterns.push([target, rule]);
      else if (!this.rules.get(target)?.push(rule)) this.rules.set(target, [rule]);
    }
    return rule;
  }

  /** The rules that name a target, and if none of those has a recipe, every pattern rule that make may choose. */
  rulesFor(target: string): (Rule & { stem?: string })[] {
    const named = this.rules.get(target) ?? [];
    this.#steps += named.length + this.#patterns.length;
    if (this.#steps > SHELL_LIMITS.expandedChars) throw new PastLimit();
    if (named.some(({ recipe }) => recipe.length > 0)) return named;
    const fitting = this.#patterns.flatMap(([pattern, rule]) => {
      // A pattern with no slash is held against the file's name alone.
      const folder = pattern.includes("/") ? "" : target.slice(0, target.lastIndexOf("/") + 1);
      const stem = stemOf(pattern, target.slice(folder.length));
      if (stem === undefined) return [];
      const prerequisites = rule.prerequisites.map((each) =>
        each.includes("%") ? folder + each.replace("%", () => stem) : each,
      );
      return { ...rule, prerequisites, stem: folder + stem };
    });
    return [...named, ...fitting];
  }

  defaultGoal(): string | undefined {
    const chosen = this.variables.expand("$(.DEFAULT_GOAL)");
    if (!isUnsure(chosen)) return chosen;
    return [...this.rules.keys()].find((each) => !/^\.[^/]/.test(each));
  }
}

export function makeTasks(query: TaskQuery, files: Files): Task[] {
  const { folder } = query;
  const found = findFile(files, [folder], query.file ? [query.file] : ["GNUmakefile", "makefile", "Makefile"]);
  if (!found) return [];
  const makefile = new Makefile(query, files);
  makefile.parse(found.file, found.text);
  const { variables } = makefile;
  const goal = query.name ?? makefile.defaultGoal();
  if (goal === undefined || makefile.rulesFor(goal).length === 0) return [unmodelled(found.file, goal)];

  const flags = Array.from(query.overrides, (pair) => pair.join("="));
  if (query.isDryRun) flags.unshift("-n");
  const exported = [...makefile.exported].map((each) => [each, variables.expand(`$(${each})`)]);
  const environment = Object.fromEntries([...exported, ...query.overrides, ["MAKEFLAGS", flags.join(" ")]]);
  const isOneShell = makefile.rules.has(".ONESHELL");
  const visited = new Visited();
  const tasksFor = (name: string): Task[] => {
    if (isOpen(name)) return [unmodelled(found.file, goal)];
    const rules = makefile.rulesFor(name);
    if (rules.length === 0 || !visited.add(name)) return [];
    const needs = rules.flatMap(({ prerequisites }) => prerequisites);
    const ofTarget = { "@": name, "@D": posix.dirname(name), "@F": posix.basename(name), "^": needs.join(" ") };
    const own = rules.map(({ file, recipe, prerequisites, stem = "" }): Task => {
      const automatic = { ...ofTarget, "<": prerequisites[0] ?? "", "*": stem };
      const lines = recipe.flatMap((line) => {
        const runsAll = !query.isDryRun || isOneShell || /\$[({]MAKE[)}]/.test(line);
        const expanded = variables.expand(line, automatic).split("\n");
        const running = expanded.filter((each) => runsAll || /^[\s@-]*\+/.test(each));
        return running.map((each) => each.replace(/^[\s@+-]+/, ""));
      });
      return { file, name, folder, environment, commands: isOneShell ? [lines.join("\n")] : lines };
    });
    return [...needs.flatMap(tasksFor), ...own];
  };
  const tasks = tasksFor(goal);
  // These run while make reads the file or expands a recipe, in a dry run too.
  const commands = [...variables.commands, ...(makefile.isComplete && !makefile.isRemade ? [] : [UNSURE])];
  return commands.length > 0 ? [{ file: found.file, name: goal, folder, commands }, ...tasks] : tasks;
}
