// The recipes that `just RECIPE` would run.
import { posix } from "node:path";
import { SHELL_LIMITS } from "../../shell/limits.ts";
import { UNRESOLVED, UNSURE } from "../../shell/marks.ts";
import type { Task, TaskQuery } from "../../shell/project.ts";
import { type Files, findFile, upFrom } from "./files.ts";
import { filled, unmodelled, Visited } from "./values.ts";

interface Recipe {
  file: string;
  parameters: string[];
  /** Each with its arguments, as `name` or `(name "argument")`. */
  dependencies: string[];
  attributes: string;
  body: string[];
}

interface Justfile {
  /** A name has several recipes where each is for another system. */
  recipes: Map<string, Recipe[]>;
  aliases: Map<string, string>;
  variables: Map<string, string>;
  exported: string[];
  settings: Map<string, string>;
  /** The path that each module names, if it names one. */
  modules: Map<string, string | undefined>;
  /** False once a line has been met whose effect is not known. */
  isComplete: boolean;
}

type Values = ReadonlyMap<string, string>;

const NAMES = ["justfile", "Justfile", ".justfile"];
const WORD = /(?:"[^"]*"|'[^']*'|`[^`]*`|\([^()]*\)|[^\s"'`(])+/g;
/** A value that spans lines, whose own lines could pass for recipes. */
const LONG_VALUE = /^((?:export +)?[\w-]+ *:= *)('''|"""|```)([\s\S]*?)\2/gm;
/** The settings that are followed, or that change no command. */
const PLAIN_SETTING =
  /^set +(?:quiet|unstable|ignore-comments|positional-arguments|working-directory|windows-\w+|shell *:= *\[ *["'](?:ba|z)?sh["'])/;
const HEADER = /^@?([\w-]+)(?![\w-])((?:"[^"]*"|'[^']*'|[^:"'])*):(?!=)([^#]*)/;

function parse(file: string, text: string, files: Files, into: Justfile, visited: Visited): void {
  let body: string[] = [];
  let attributes = "";
  const joined = text.replace(LONG_VALUE, (_, start: string, quote: string, value: string) =>
    quote === "```" ? `${start}\`${value.trim().replaceAll("\n", "; ")}\`` : `${start}?`,
  );
  for (const line of joined.replace(/\\\n[ \t]*/g, " ").split("\n")) {
    if (/^(\s|$)/.test(line)) {
      body.push(line);
      continue;
    }
    if (line.startsWith("[")) attributes += line;
    if (/^[#[]/.test(line)) continue;
    body = [];
    const [, keyword, name, value = ""] = /^(?:(alias|export|set) +)?([\w-]+) *:= *(.*)/.exec(line) ?? [];
    const [, imported] = /^import\?? +["'](.+)["']/.exec(line) ?? [];
    const [, recipe, parameters = "", dependencies = ""] = HEADER.exec(line) ?? [];
    const [, module, path] = /^mod\?? +([\w-]+)(?: +["'](.+)["'])?\s*(?:#.*)?$/.exec(line) ?? [];
    if (module) into.modules.set(module, path);
    else if (name) {
      const table = { alias: into.aliases, set: into.settings }[keyword ?? ""] ?? into.variables;
      table.set(name, value.trim());
      if (keyword === "export") into.exported.push(name);
      if (keyword === "set" ? !PLAIN_SETTING.test(line) : /\bshell\(/.test(value)) into.isComplete = false;
    } else if (imported) {
      const found = findFile(files, [posix.dirname(file)], [imported]);
      if (found && visited.add(found.file)) parse(found.file, found.text, files, into, visited);
      if (!found && (imported.startsWith("~") || !line.startsWith("import?"))) into.isComplete = false;
    } else if (recipe) {
      const needs = (dependencies.match(WORD) ?? []).filter((word) => word !== "&&");
      const parsed = { file, parameters: parameters.match(WORD) ?? [], dependencies: needs, attributes, body };
      if (!into.recipes.get(recipe)?.push(parsed)) into.recipes.set(recipe, [parsed]);
    } else if (!PLAIN_SETTING.test(line)) into.isComplete = false;
    attributes = "";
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
  const justfile: Justfile = {
    recipes: new Map(),
    aliases: new Map(),
    variables: new Map(),
    exported: [],
    settings: new Map(),
    modules: new Map(),
    isComplete: true,
  };
  parse(found.file, found.text, files, justfile, new Visited());
  const root = posix.dirname(found.file);
  const [module = "", ...inner] = query.name?.split("::") ?? [];
  if (justfile.modules.has(module)) {
    const [name, ...args] = inner.length > 0 ? [inner.join("::"), ...query.args] : query.args;
    const path = justfile.modules.get(module);
    const inFolder = ["mod.just", "justfile", ".justfile"].map((each) => `${path ?? module}/${each}`);
    const own = findFile(files, [root], [path ?? `${module}.just`, ...inFolder]);
    return own ? justTasks({ ...query, file: own.file, name, args }, files) : [unmodelled(found.file, module)];
  }
  const known = new Map([["justfile_directory()", root], ["invocation_directory()", query.folder], ...query.overrides]);
  for (const [name, values] of query.environment) known.set(`$${name}`, values.join(" "));
  const variable = (name: string): string | undefined => {
    const expression = justfile.variables.get(name);
    if (expression !== undefined && !known.has(name)) {
      // Set first, so that a variable which names itself ends.
      known.set(name, UNRESOLVED);
      known.set(name, evaluate(expression, variable));
    }
    return known.get(name);
  };
  const recipesFor = (name: string): Recipe[] => justfile.recipes.get(justfile.aliases.get(name) ?? name) ?? [];

  const bind = ({ parameters }: Recipe, args: readonly string[]): Values =>
    new Map(
      parameters.map((parameter, at) => {
        const [, many, name = "", fallback = "''"] = /^([+*])?\$?([\w-]*)(?:=(.*))?/.exec(parameter) ?? [];
        const given = many && args.length > at ? args.slice(at).join(" ") : args[at];
        return [name, given ?? evaluate(fallback, variable)];
      }),
    );

  const folderOf = ({ attributes }: Recipe): string => {
    if (attributes.includes("no-cd")) return query.folder;
    const [, own = "''"] = /working-directory[(:] *("[^"]*"|'[^']*')/.exec(attributes) ?? [];
    const moves = [justfile.settings.get("working-directory") ?? "''", own];
    return posix.resolve(root, ...moves.map((each) => evaluate(each, variable)));
  };

  const visited = new Visited();
  const tasksFor = (name: string, args: readonly string[]): Task[] => {
    if (!visited.add(name, args)) return [];
    if (recipesFor(name).length === 0) return [unmodelled(found.file, name)];
    return recipesFor(name).flatMap((recipe) => {
      const values = bind(recipe, args);
      const value = (expression: string): string => evaluate(expression, (each) => values.get(each) ?? variable(each));
      const before = recipe.dependencies.flatMap((dependency) => {
        const [needed = "", ...given] = dependency.replace(/^\((.*)\)$/, "$1").match(WORD) ?? [];
        return tasksFor(needed, given.map(value));
      });
      const indent = recipe.body.find((line) => line.trim())?.search(/\S/) ?? 0;
      const lines = recipe.body.filter((line) => line.trim()).map((line) => filled(line.slice(indent), value));
      const isScript = lines[0]?.startsWith("#!") || /\bscript\b/.test(recipe.attributes);
      const commands = isScript ? [lines.join("\n")] : lines.map((line) => line.replace(/^[@-]+/, ""));
      const environment = Object.fromEntries([...justfile.exported.map((each) => [each, value(each)]), ...values]);
      return [...before, { file: recipe.file, name, folder: folderOf(recipe), commands, environment, args }];
    });
  };

  // A recipe takes as many words as it has parameters, and the next word names another.
  const marked = [...justfile.recipes].find(([, [recipe]]) => /\bdefault\b/.test(recipe?.attributes ?? ""));
  const words = [query.name ?? marked?.[0] ?? [...justfile.recipes.keys()][0] ?? "", ...query.args];
  const tasks: Task[] = [];
  for (let name = words.shift(); name !== undefined; name = words.shift()) {
    const [recipe] = recipesFor(name);
    if (!recipe) return [...tasks, unmodelled(found.file, name)];
    const takesAll = /^[+*]/.test(recipe.parameters.at(-1) ?? "");
    tasks.push(...tasksFor(name, words.splice(0, takesAll ? words.length : recipe.parameters.length)));
  }
  // Backticks in variables run before any recipe.
  const early = [...justfile.variables.values()].flatMap((each) => each.match(/(?<!`)`[^`]+`/g) ?? []);
  const commands = [...early.map((each) => each.slice(1, -1)), ...(justfile.isComplete ? [] : [UNSURE])];
  if (commands.length === 0) return tasks;
  return [{ file: found.file, name: query.name ?? "all", folder: root, commands }, ...tasks];
}
