// The tasks that `task TASK` would run.
import { posix } from "node:path";
import { SHELL_LIMITS } from "../../shell/limits.ts";
import { listed, UNRESOLVED, UNSURE } from "../../shell/marks.ts";
import type { Task, TaskQuery } from "../../shell/project.ts";
import { type Files, findFile, upFrom } from "./files.ts";
import { filled, isScalar, listOf, parseYaml, quoted, type Table, tableOf, unmodelled, Visited } from "./values.ts";

interface Taskfile {
  file: string;
  /** Where its tasks run. */
  folder: string;
  config: Table;
}

type Variables = ReadonlyMap<string, string>;

const NAMES = ["Taskfile", "taskfile"].flatMap((name) =>
  [".yml", ".yaml", ".dist.yml", ".dist.yaml"].map((end) => name + end),
);

function fill(text: unknown, variables: Variables): string {
  return filled(String(text), (expression) => {
    const [, name = "", fallback] = /^\.(\w+)(?: *\| *default +"([^"]*)")?$/.exec(expression) ?? [];
    return variables.get(name) ?? fallback;
  });
}

/** Adds a table of variables, each of which may use the earlier ones. */
function withVariables(before: Variables, table: unknown): Variables {
  const variables = new Map(before);
  for (const [name, value] of Object.entries(tableOf(table))) {
    const { sh } = tableOf(value);
    if (isScalar(value)) variables.set(name, fill(value, variables));
    else variables.set(name, sh ? `$( ${fill(sh, variables)} )` : UNRESOLVED);
  }
  return variables;
}

/** The variables of each turn of a step's `for`, over a list or the words of a variable. */
function turnsOf(step: unknown, variables: Variables): Variables[] {
  const loop = tableOf(step).for;
  const { var: name, as = "ITEM", split } = tableOf(loop);
  const words = split === undefined ? variables.get(String(name)) : undefined;
  const known = words?.includes("$") ? [] : listed(words ?? "");
  const items = Array.isArray(loop) ? loop : known;
  if (items.length === 0 || items.length > SHELL_LIMITS.tasks) return [variables];
  return items.map((item) => new Map(variables).set(String(as), fill(item, variables)));
}

function includedFile(files: Files, from: string, path: unknown): ReturnType<typeof findFile> {
  return findFile(files, [posix.dirname(from)], [String(path), ...NAMES.map((each) => `${path}/${each}`)]);
}

/** The task of this name, in the file itself or in one that it includes under a namespace. */
function lookUp(files: Files, taskfile: Taskfile, name: string): { taskfile: Taskfile; task: Table } | undefined {
  const { file, config } = taskfile;
  for (const [key, value] of Object.entries(tableOf(config.tasks))) {
    const task = typeof value === "string" || Array.isArray(value) ? { cmds: value } : tableOf(value);
    if (key === name || listOf(task.aliases).includes(name)) return { taskfile, task };
  }
  const [namespace = "", ...rest] = name.split(":");
  const include = tableOf(config.includes)[namespace];
  if (include === undefined || name === "default") return undefined;
  const { taskfile: path = include, dir } = tableOf(include);
  const found = includedFile(files, file, path);
  if (!found) return undefined;
  const folder = dir === undefined ? taskfile.folder : posix.resolve(posix.dirname(file), String(dir));
  return lookUp(files, { file: found.file, folder, config: parseYaml(found.text) }, rest.join(":") || "default");
}

/** An included file's variables hold for every task, and so may those of an environment file. */
function isModelled(files: Files, { file, config }: Taskfile): boolean {
  const isPlain = (include: unknown): boolean => {
    const { taskfile: path = include, dir: _, optional: __, ...others } = tableOf(include);
    const found = includedFile(files, file, path);
    const keys = Object.keys(found ? parseYaml(found.text) : { missing: true });
    return Object.keys(others).length === 0 && keys.every((key) => /^(?:version|tasks|silent|output)$/.test(key));
  };
  return config.dotenv === undefined && Object.values(tableOf(config.includes)).every(isPlain);
}

export function taskfileTasks(query: TaskQuery, files: Files): Task[] {
  const found = findFile(files, upFrom(query.folder), query.file ? [query.file] : NAMES);
  if (!found) return [];
  const root = { file: found.file, folder: posix.dirname(found.file), config: parseYaml(found.text) };
  const special = Object.entries({
    ROOT_DIR: root.folder,
    USER_WORKING_DIR: query.folder,
    CLI_ARGS: quoted(query.args),
  });
  const inherited = [...query.environment].map(([name, values]) => [name, values.join(" ")] as const);
  const globals = new Map([
    ...withVariables(new Map([...inherited, ...special, ...query.overrides]), root.config.vars),
    ...query.overrides,
  ]);
  const visited = new Visited();

  const tasksFor = (from: Taskfile, name: string, passed: Variables): Task[] => {
    const defined = name.startsWith(":") ? lookUp(files, root, name.slice(1)) : lookUp(files, from, name);
    if (!defined) return [unmodelled(from.file, name)];
    const { taskfile, task } = defined;
    const { file, config } = taskfile;
    if (!visited.add(file, name, [...passed])) return [];
    const variables = withVariables(new Map([...globals, ["TASKFILE_DIR", posix.dirname(file)], ...passed]), task.vars);
    const call = (entry: unknown): Task[] => {
      const { task: called = entry, vars } = tableOf(entry);
      const given = [...withVariables(variables, vars)].filter(([key]) => key in tableOf(vars));
      return tasksFor(taskfile, fill(called, variables), new Map(given));
    };
    const steps = [...listOf(task.cmds), ...listOf(task.cmd)].map((step) => tableOf(step).defer ?? step);
    const isCall = (step: unknown): boolean => "task" in tableOf(step);
    const dynamic = [config.vars, config.env, task.vars, task.env]
      .flatMap((table) => Object.values(tableOf(table)))
      .filter((value) => tableOf(value).sh);
    const commands = [
      ...dynamic,
      ...listOf(task.preconditions),
      ...listOf(task.status),
      ...(query.isDryRun ? [] : steps.filter((step) => !isCall(step))),
      ...("dotenv" in task || "if" in task ? [UNSURE] : []),
    ].flatMap((step) => {
      const command = tableOf(step).cmd ?? tableOf(step).sh ?? step;
      return isScalar(command) ? turnsOf(step, variables).map((each) => fill(command, each)) : UNSURE;
    });
    const env = { ...tableOf(config.env), ...tableOf(task.env) };
    const environment = Object.fromEntries(
      [...withVariables(variables, env)].filter(([key]) => key in env && !query.environment.has(key)),
    );
    const folder = posix.resolve(taskfile.folder, fill(task.dir ?? ".", variables));
    return [
      ...[...listOf(task.deps), ...steps.filter(isCall)].flatMap(call),
      { file, name, folder, commands, environment },
    ];
  };
  const name = query.name ?? "default";
  const isListing = query.isDryRun && query.name === undefined && !lookUp(files, root, name);
  const tasks = isListing ? [] : tasksFor(root, name, new Map());
  return isModelled(files, root) ? tasks : [...tasks, unmodelled(root.file, name)];
}
