// The recipes that `just RECIPE` would run.
import { posix } from "node:path";
import { SHELL_LIMITS } from "../../shell/limits.ts";
import { UNRESOLVED, UNSURE } from "../../shell/marks.ts";
import type { Task, TaskQuery } from "../../shell/project.ts";
import { type Files, type Found, findFile, upFrom } from "./files.ts";
import { filled, unmodelled, Visited } from "./values.ts";

interface Recipe {
  file: string;
  parameters: string[];
  /** Each with its arguments, as `name` or `(name "argument")`. */
  dependencies: string[];
  attributes: string;
  body: string[];
}

const NAMES = ["justfile", "Justfile", ".justfile"];
const WORD = /(?:"[^"]*"|'[^']*'|`[^`]*`|\([^()]*\)|[^\s"'`(])+/g;
/** A value that spans lines, whose own lines could pass for recipes. */
const LONG_VALUE = /^((?:export +)?[\w-]+ *:= *)('''|"""|```)([\s\S]*?)\2/gm;
/** The settings that are followed, or that change no command. */
const PLAIN_SETTING =
  /^set +(?:quiet|export|unstable|ignore-comments|positional-arguments|working-directory|windows-\w+|shell *:= *\[ *["'](?:ba|z)?sh["'])/;
const HEADER = /^@?([\w-]+)(?![\w-])((?:"[^"]*"|'[^']*'|[^:"'])*):(?!=)([^#]*)/;

class Justfile {
  /** A name has several recipes where each is for another system. */
  readonly recipes = new Map<string, Recipe[]>();
  readonly aliases = new Map<string, string>();
  readonly variables = new Map<string, string>();
  readonly exported: string[] = [];
  readonly settings = new Map<string, string>();
  /** The path that each module names, if it names one. */
  readonly modules = new Map<string, string | undefined>();
  /** False once a line has been met whose effect is not known. */
  isComplete = true;
  readonly #imported = new Visited();

  parse({ file, folder, text }: Found, files: Files): void {
    if (!this.#imported.add(file)) return;
    let body: string[] = [];
    let attributes = "";
    const joined = text.replace(LONG_VALUE, (_, start: string, quote: string, value: string) =>
      quote === "```" ? `${start}\`${value.trim().replaceAll("\n", "; ")}\`` : `${start}?`,
    );
    for (const line of joined.replace(/\\\n[ \t]*/g, " ").split("\n")) {
      if (/^\s+\S/.test(line)) body.push(line);
      if (line.startsWith("[")) attributes += line;
      if (/^([\s#[]|$)/.test(line)) continue;
      body = [];
      const [, keyword, name, value = ""] = /^(?:(alias|export|set) +)?([\w-]+) *:= *(.*)/.exec(line) ?? [];
      const [, imported] = /^import\?? +["'](.+)["']/.exec(line) ?? [];
      const [, recipe, parameters = "", needs = ""] = HEADER.exec(line) ?? [];
      const [, module, path] = /^mod\?? +([\w-]+)(?: +["'](.+)["'])?\s*(?:#.*)?$/.exec(line) ?? [];
      if (module) this.modules.set(module, path);
      else if (name) {
        const table = { alias: this.aliases, set: this.settings }[keyword ?? ""] ?? this.variables;
        table.set(name, value.trim());
        if (keyword === "export") this.exported.push(name);
        if (keyword === "set" ? !PLAIN_SETTING.test(line) : /\bshell\(/.test(value)) this.isComplete = false;
      } else if (imported) {
        const found = findFile(files, [folder], [imported]);
        if (found) this.parse(found, files);
        else if (!/^import\? +.[^~]/.test(line)) this.isComplete = false;
      } else if (recipe) {
        const dependencies = (needs.match(WORD) ?? []).filter((word) => word !== "&&");
        const parsed = { file, parameters: parameters.match(WORD) ?? [], dependencies, attributes, body };
        if (!this.recipes.get(recipe)?.push(parsed)) this.recipes.set(recipe, [parsed]);
      } else if (/^set +export\s*(#.*)?$/.test(line)) this.settings.set("export", "true");
      else if (!PLAIN_SETTING.test(line)) this.isComplete = false;
      attributes = "";
    }
  }

  recipesFor(name: string): Recipe[] {
    return this.recipes.get(this.aliases.get(name) ?? name) ?? [];
  }

  defaultName(): string {
    const all = [...this.recipes];
    const marked = all.find(([, [recipe]]) => /\bdefault\b/.test(recipe?.attributes ?? ""));
    return (marked ?? all[0])?.[0] ?? "";
  }
}

/** Functions that give their argument much as it is. */
const PASSING = /\b(?:quote|trim|clean|absolute_path)\(([^()]*)\)/g;
/** A variable of the environment, and its default. */
const FROM_ENVIRONMENT = /\b(?:env|env_var_or_default)\(\s*["'](\w+)["']\s*,([^()]*)\)/g;

/** Strings, variables and backticks, joined by `+` or `/`. Anything else is unresolved. */
function evaluate(expression: string, lookUp: (name: string) => string | undefined): string {
  const plain = expression
    .replace(FROM_ENVIRONMENT, (_, name: string, fallback: string) =>
      lookUp(`$${name}`) === undefined ? fallback : `$${name}`,
    )
    .replace(PASSING, "$1");
  const tokens = plain.match(/"[^"]*"|'[^']*'|`[^`]*`|#.*|\$?[\w-]+(?:\(\))?|\S/g) ?? [];
  const parts = tokens.map((token) => {
    if (/^(["']).*\1$/.test(token)) return token.slice(1, -1);
    if (/^`.+`$/.test(token)) return `$( ${token.slice(1, -1)} )`;
    if (token === "+" || token.startsWith("#")) return "";
    return token === "/" ? token : lookUp(token);
  });
  const value = parts.join("");
  return parts.includes(undefined) || value.length > SHELL_LIMITS.pathChars ? UNRESOLVED : value;
}

export function justTasks(query: TaskQuery, files: Files): Task[] {
  const found = findFile(files, upFrom(query.folder), query.file ? [query.file] : NAMES);
  if (!found) return [];
  const justfile = new Justfile();
  justfile.parse(found, files);
  const root = found.folder;
  const [module = "", ...inner] = query.name?.split("::") ?? [];
  if (justfile.modules.has(module)) {
    const [name, ...args] = inner.length > 0 ? [inner.join("::"), ...query.args] : query.args;
    const path = justfile.modules.get(module);
    const inFolder = ["mod.just", "justfile", ".justfile"].map((each) => `${path ?? module}/${each}`);
    const own = findFile(files, [root], [path ?? `${module}.just`, ...inFolder]);
    return own ? justTasks({ ...query, file: own.file, name, args }, files) : [unmodelled(found.file, module)];
  }
  const known = new Map([["justfile_directory()", root], ["invocation_directory()", query.folder], ...query.overrides]);
  for (const [name, value] of query.environment) known.set(`$${name}`, value);
  const variable = (name: string): string | undefined => {
    const expression = justfile.variables.get(name);
    if (expression !== undefined && !known.has(name)) {
      // Set first, so that a variable which names itself ends.
      known.set(name, UNRESOLVED);
      known.set(name, evaluate(expression, variable));
    }
    return known.get(name);
  };

  const folderOf = ({ attributes }: Recipe): string => {
    if (attributes.includes("no-cd")) return query.folder;
    const [, own = "''"] = /working-directory[(:] *("[^"]*"|'[^']*')/.exec(attributes) ?? [];
    const moves = [justfile.settings.get("working-directory") ?? "''", own];
    return posix.resolve(root, ...moves.map((each) => evaluate(each, variable)));
  };

  const exportsAll = justfile.settings.get("export")?.startsWith("true");
  const exported = exportsAll ? [...justfile.variables.keys()] : justfile.exported;
  const visited = new Visited();

  const tasksOf = (name: string, recipe: Recipe, args: readonly string[]): Task[] => {
    const given = new Map<string, string>();
    const lookUp = (each: string): string | undefined => given.get(each) ?? variable(each);
    const value = (expression: string): string => evaluate(expression, lookUp);
    const environment = Object.fromEntries(exported.map((each) => [each, value(each)]));
    for (const [at, parameter] of recipe.parameters.entries()) {
      const [, many, dollar, key = "", fallback = "''"] = /^([+*])?(\$)?([\w-]*)(?:=(.*))?/.exec(parameter) ?? [];
      const words = args.slice(at, many ? undefined : at + 1);
      given.set(key, words.length > 0 ? words.join(" ") : value(fallback));
      if (dollar || exportsAll) environment[key] = value(key);
    }
    const before = recipe.dependencies.flatMap((dependency) => {
      const [needed = "", ...words] = dependency.replace(/^\((.*)\)$/, "$1").match(WORD) ?? [];
      return tasksFor(needed, words.map(value));
    });
    const indent = recipe.body[0]?.search(/\S/);
    const lines = recipe.body.map((line) => filled(line.slice(indent), value));
    const isScript = lines[0]?.startsWith("#!") || /\bscript\b/.test(recipe.attributes);
    const commands = isScript ? [lines.join("\n")] : lines.map((line) => line.replace(/^[@-]+/, ""));
    return [...before, { file: recipe.file, name, folder: folderOf(recipe), commands, environment, args }];
  };

  const tasksFor = (name: string, args: readonly string[]): Task[] => {
    const recipes = justfile.recipesFor(name);
    if (recipes.length === 0) return [unmodelled(found.file, name)];
    return visited.add(name, args) ? recipes.flatMap((recipe) => tasksOf(name, recipe, args)) : [];
  };

  // Backticks in variables run before any recipe.
  const expressions = [...justfile.variables.values()].join("\n");
  const commands = Array.from(expressions.matchAll(/(?<!`)`([^`\n]+)`/g), ([, code = ""]) => code);
  if (!justfile.isComplete) commands.push(UNSURE);
  const tasks: Task[] =
    commands.length > 0 ? [{ file: found.file, name: query.name ?? "all", folder: root, commands }] : [];
  // A recipe takes as many words as it has parameters, and the next word names another.
  const words = [query.name ?? justfile.defaultName(), ...query.args];
  for (let name = words.shift(); name !== undefined; name = words.shift()) {
    const { parameters } = justfile.recipesFor(name)[0] ?? {};
    const takesAll = !parameters || /^[+*]/.test(parameters.at(-1) ?? "");
    tasks.push(...tasksFor(name, words.splice(0, takesAll ? words.length : parameters.length)));
  }
  return tasks;
}
