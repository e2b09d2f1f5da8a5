// The tasks that `task TASK` would run.
import { posix } from "node:path";
import { SHELL_LIMITS } from "../../shell/limits.ts";
import { listed, UNRESOLVED, UNSURE } from "../../shell/marks.ts";
import type { Task, TaskQuery } from "../../shell/project.ts";
import { type Files, type Found, findFile, upFrom } from "./files.ts";
import { filled, isScalar, listOf, parseYaml, quoted, type Table, tableOf, unmodelled, Visited } from "./values.ts";

type Variables = Readonly<Record<string, string>>;

const NAMES = ["Taskfile", "taskfile"].flatMap((name) =>
  [".yml", ".yaml", ".dist.yml", ".dist.yaml"].map((end) => name + end),
);

function fill(text: unknown, variables: Variables): string {
  return filled(String(text), (expression) => {
    const [, name = "", fallback] = /^\.(\w+)(?: *\| *default +"([^"]*)")?$/.exec(expression) ?? [];
    return Object.hasOwn(variables, name) ? variables[name] : fallback;
  });
}

/** A table of variables, each of which may use the earlier ones and those `around` it. */
function valuesOf(table: unknown, around: Variables): Variables {
  const values: Record<string, string> = {};
  const known = { ...around };
  for (const [name, value] of Object.entries(tableOf(table))) {
    const { sh } = tableOf(value);
    const dynamic = sh ? `$( ${sh} )` : UNRESOLVED;
    values[name] = known[name] = fill(isScalar(value) ? value : dynamic, known);
  }
  return values;
}

/** A step's command, once for each turn of a `for` over a list or the words of a variable. */
function commandsOf(step: unknown, variables: Variables): string[] {
  const { cmd, sh, for: loop } = tableOf(step, "cmd");
  const command = cmd ?? sh;
  if (!isScalar(command)) return [UNSURE];
  const { var: name, as = "ITEM", split } = tableOf(loop);
  const words = name && !split ? fill(`{{.${name}}}`, variables) : "";
  const items = Array.isArray(loop) ? loop : listed(words);
  if (items.length === 0 || items.length > SHELL_LIMITS.tasks || words.includes("$")) return [fill(command, variables)];
  const turns = items.map((item) => ({ ...variables, [String(as)]: fill(item, variables) }));
  return turns.map((turn) => fill(command, turn));
}

/** Its `folder` is where its tasks run. */
function included(files: Files, from: Found, include: unknown): Found | undefined {
  const { taskfile: path, dir } = tableOf(include, "taskfile");
  const here = posix.dirname(from.file);
  const found = findFile(files, [here], [String(path), ...NAMES.map((each) => `${path}/${each}`)]);
  return found && { ...found, folder: dir === undefined ? from.folder : posix.resolve(here, String(dir)) };
}

/** The task of this name, in the file itself or in one that it includes under a namespace. */
function lookUp(files: Files, taskfile: Found, name: string): [Found, Table] | undefined {
  const { tasks, includes } = parseYaml(taskfile.text);
  for (const [key, value] of Object.entries(tableOf(tasks))) {
    const task = tableOf(value, "cmds");
    if (key === name || listOf(task.aliases).includes(name)) return [taskfile, task];
  }
  const [namespace = "", ...rest] = name.split(":");
  const include = name === "default" ? undefined : tableOf(includes)[namespace];
  const found = include ? included(files, taskfile, include) : undefined;
  return found && lookUp(files, found, rest.join(":") || "default");
}

/** An included file's variables hold for every task, and so may those of an environment file. */
function isModelled(files: Files, root: Found): boolean {
  const hasOnly = (table: Table, keys: RegExp): boolean => Object.keys(table).every((key) => keys.test(key));
  const isPlain = (include: unknown): boolean => {
    const found = included(files, root, include);
    if (!found || found.folder.includes("{{") || !hasOnly(tableOf(include), /^(taskfile|dir|optional)$/)) return false;
    return hasOnly(parseYaml(found.text), /^(version|tasks|silent|output)$/);
  };
  const { dotenv, includes } = parseYaml(root.text);
  return dotenv === undefined && Object.values(tableOf(includes)).every(isPlain);
}

export function taskfileTasks(query: TaskQuery, files: Files): Task[] {
  const root = findFile(files, upFrom(query.folder), query.file ? [query.file] : NAMES);
  if (!root) return [];
  const overrides = Object.fromEntries(query.overrides);
  const special = { ROOT_DIR: root.folder, USER_WORKING_DIR: query.folder, CLI_ARGS: quoted(query.args) };
  const given = { ...Object.fromEntries(query.environment), ...special, ...overrides };
  const globals = { ...given, ...valuesOf(parseYaml(root.text).vars, given), ...overrides };
  const visited = new Visited();

  const tasksFor = (from: Found, name: string, passed: Variables): Task[] => {
    const defined = name.startsWith(":") ? lookUp(files, root, name.slice(1)) : lookUp(files, from, name);
    if (!defined) return [unmodelled(from.file, name)];
    const [taskfile, task] = defined;
    const { file, text } = taskfile;
    if (!visited.add(file, name, passed)) return [];
    const config = parseYaml(text);
    const around = { ...globals, TASKFILE_DIR: posix.dirname(file), ...passed };
    const variables = { ...around, ...valuesOf(task.vars, around) };
    const call = (entry: unknown): Task[] => {
      const { task: called, vars } = tableOf(entry, "task");
      return tasksFor(taskfile, fill(called, variables), valuesOf(vars, variables));
    };
    const steps = [task.cmds, task.cmd].flatMap(listOf).map((step) => tableOf(step).defer ?? step);
    const { calls = [], own = [] } = Object.groupBy(steps, (step) => ("task" in tableOf(step) ? "calls" : "own"));
    // These run in a dry run too.
    const values = [config.vars, config.env, task.vars, task.env].flatMap((table) => Object.values(tableOf(table)));
    const early = [values.filter((value) => tableOf(value).sh), task.preconditions, task.status].flatMap(listOf);
    const commands = early.concat(query.isDryRun ? [] : own).flatMap((step) => commandsOf(step, variables));
    if ("dotenv" in task || "if" in task) commands.push(UNSURE);
    const env = { ...tableOf(config.env), ...tableOf(task.env) };
    const environment = { ...valuesOf(env, variables) };
    for (const key of query.environment.keys()) delete environment[key];
    const folder = posix.resolve(taskfile.folder, fill(task.dir ?? ".", variables));
    return [...listOf(task.deps).concat(calls).flatMap(call), { file, name, folder, commands, environment }];
  };
  const name = query.name ?? "default";
  const isListing = query.isDryRun && query.name === undefined && !lookUp(files, root, name);
  const tasks = isListing ? [] : tasksFor(root, name, {});
  return isModelled(files, root) ? tasks : [...tasks, unmodelled(root.file, name)];
}
