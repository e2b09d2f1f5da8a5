// The recipes that `make GOAL` would run. Every prerequisite counts as out of date.
import { posix } from "node:path";
import picomatch from "picomatch";
import { PastLimit, SHELL_LIMITS } from "../../shell/limits.ts";
import { isUnsure, listed, UNSURE } from "../../shell/marks.ts";
import { isEnvironmentFile } from "../../shell/paths.ts";
import type { Task, TaskQuery } from "../../shell/project.ts";
import { type Files, findFile } from "./files.ts";
import { indexOutside, MakeVariables, stemOf } from "./make-variables.ts";
import { unmodelled, Visited } from "./values.ts";

interface Rule {
  file: string;
  targets: string[];
  prerequisites: string[];
  recipe: string[];
}

/** Whether a conditional's branch is taken, and whether an earlier one was. Undefined where that is not known. */
interface Branch {
  taken: boolean | undefined;
  settled: boolean | undefined;
}

const ASSIGNMENT = /^(export\s+)?([\w.-]+)\s*(:{1,3}=|[?+!]?=)\s*(.*)/s;

/** These change how every recipe runs, or which ones do. */
const STEERING = /^(?:SHELL|MAKEFLAGS|\.SHELLFLAGS|\.EXTRA_PREREQS|\.RECIPEPREFIX)$/;
/** A rule for all that has none, a second expansion, and a rule by suffix such as `.c.o`. */
const UNFOLLOWED_TARGET = /^(?:%|\.DEFAULT|\.SECONDEXPANSION|\.[a-z]+\.[a-z]+)$/;

class Makefile {
  /** By target, in the order of the file. */
  readonly rules = new Map<string, Rule[]>();
  readonly #patterns: [pattern: string, rule: Rule][] = [];
  #steps = 0;
  readonly variables: MakeVariables;
  readonly exported = new Set<string>();
  /** The files that were included. Make would first bring each of them up to date. */
  readonly sources: string[] = [];
  /** False once a line has been met whose effect is not known. */
  isComplete = true;
  readonly #query: TaskQuery;
  readonly #files: Files;
  readonly #included = new Visited();
  readonly #branches: Branch[] = [];

  constructor(query: TaskQuery, files: Files) {
    this.#query = query;
    this.#files = files;
    this.variables = new MakeVariables(query);
  }

  parse(file: string, text: string): void {
    if (!this.#included.add(file)) return;
    const lines = text.replace(/\\\n[ \t]*/g, " ").split("\n");
    let rule: Rule | undefined;
    for (let at = 0; at < lines.length; at++) {
      const raw = lines[at] as string;
      const isLive = this.#branches.every(({ taken }) => taken !== false);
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
    const isCertain = this.#branches.every(({ taken }) => taken);
    if (STEERING.test(name) && !/^(?:\S*(?:\/|env ))?(?:ba)?sh\b|^(?: ?-[\w-]+| pipefail)+$/.test(value))
      this.isComplete = false;
    this.variables.assign(name, operator, value, isCertain);
  }

  #holds(condition: string): boolean | undefined {
    const [, kind, left = "", right = ""] = /^if(n?eq)\s*\(([^,]*),(.*)\)$/.exec(condition) ?? [];
    const sides = [left, right].map((side) => this.variables.expand(side).trim());
    if (!kind || sides.some((side) => isUnsure(side) || side.includes("$"))) return undefined;
    return (sides[0] === sides[1]) === (kind === "eq");
  }

  /** True if the line is part of a conditional. */
  #branch(line: string): boolean {
    const last = this.#branches.at(-1);
    if (/^ifn?(eq|def)\b/.test(line)) {
      const taken = this.#holds(line);
      if (this.#branches.push({ taken, settled: taken }) > SHELL_LIMITS.nesting) throw new PastLimit();
    } else if (last && /^else\b/.test(line)) {
      const holds = line === "else" || this.#holds(line.slice(4).trim());
      if (last.settled || holds === false) last.taken = false;
      else last.taken = last.settled === false ? holds : undefined;
      if (last.taken !== false) last.settled = last.taken;
    } else if (line === "endif") this.#branches.pop();
    else return false;
    return true;
  }

  /** The files that a name with a wildcard in its last part stands for. */
  #matching(name: string): string[] {
    const [folder, pattern] = [posix.dirname(name), posix.basename(name)];
    if (!/^[\w.-]*\*[\w.-]*$/.test(pattern) || /[*$\ufdd0]/.test(folder)) return [name];
    const names = this.#files.list(posix.resolve(this.#query.folder, folder));
    return names.filter((each) => picomatch.isMatch(each, pattern)).map((each) => posix.join(folder, each));
  }

  #include(names: string, isOptional: boolean): void {
    for (const name of listed(this.variables.expand(names)).flatMap((each) => this.#matching(each))) {
      const file = posix.resolve(this.#query.folder, name);
      const text = this.#files.read(file);
      this.sources.push(name);
      // An environment file holds secrets, which must not end up in a recipe's text.
      if (text !== undefined && isEnvironmentFile(name)) this.isComplete = false;
      else if (text !== undefined) this.parse(file, text);
      else if (!isOptional || /[*$\ufdd0]/.test(name)) this.isComplete = false;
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
    else if (colon > 0)
      return this.#rule(file, line.slice(0, colon).replace(/&$/, ""), line.slice(colon + 1).replace(/^:/, ""));
    else if (/^export\b/.test(line)) for (const each of listed(line).slice(1)) this.exported.add(each);
    else if (!/^(unexport|vpath)\b/.test(line) && this.variables.expand(line).trim()) this.isComplete = false;
    return undefined;
  }

  #rule(file: string, head: string, tail: string): Rule {
    const targets = listed(this.variables.expand(head));
    const [needs = "", ...inline] = tail.split(";");
    // A variable for these targets alone, or a static pattern.
    const isPlain = indexOutside(needs, "=:") < 0;
    if (!isPlain || targets.some((target) => UNFOLLOWED_TARGET.test(target) || isUnsure(target)))
      this.isComplete = false;
    const prerequisites = listed(isPlain ? this.variables.expand(needs) : "").filter((word) => word !== "|");
    const rule = { file, targets, prerequisites, recipe: inline.length > 0 ? [inline.join(";")] : [] };
    for (const target of targets) {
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
    return isUnsure(chosen) ? [...this.rules.keys()].find((each) => !/^\.[^/]|%/.test(each)) : chosen;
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

  const passedOn = [...(query.isDryRun ? ["-n"] : []), ...[...query.overrides].map((pair) => pair.join("="))].join(" ");
  const exported = [...makefile.exported].map((each) => [each, variables.expand(`$(${each})`)] as const);
  const environment = Object.fromEntries(
    [...exported, ...query.overrides, ["MAKEFLAGS", passedOn] as const].filter(([, value]) => !value.includes("$")),
  );
  const isOneShell = makefile.rules.has(".ONESHELL");
  const visited = new Visited();
  const tasksFor = (name: string): Task[] => {
    if (isUnsure(name) || name.includes("$")) return [unmodelled(found.file, goal)];
    const rules = makefile.rulesFor(name);
    if (rules.length === 0 || !visited.add(name)) return [];
    const needs = rules.flatMap(({ prerequisites }) => prerequisites);
    const ofTarget = { "@": name, "@D": posix.dirname(name), "@F": posix.basename(name), "^": needs.join(" ") };
    const own = rules.map(({ file, recipe, prerequisites, stem = "" }): Task => {
      const automatic = { ...ofTarget, "<": prerequisites[0] ?? "", "*": stem };
      const lines = recipe
        .flatMap((line) => {
          const expanded = variables.expand(line, automatic).split("\n");
          const startsMake = /\$[({]MAKE[)}]/.test(line);
          return expanded.filter((each) => !query.isDryRun || isOneShell || startsMake || /^[\s@-]*\+/.test(each));
        })
        .map((line) => line.replace(/^[\s@+-]+/, ""));
      return { file, name, folder, environment, commands: isOneShell ? [lines.join("\n")] : lines };
    });
    return [...needs.flatMap(tasksFor), ...own];
  };
  const tasks = tasksFor(goal);
  const isRemade = [posix.basename(found.file), ...makefile.sources].some((name) => makefile.rules.has(name));
  // These run while make reads the file or expands a recipe, in a dry run too.
  const commands = [...variables.commands, ...(makefile.isComplete && !isRemade ? [] : [UNSURE])];
  return commands.length > 0 ? [{ file: found.file, name: goal, folder, commands }, ...tasks] : tasks;
}
