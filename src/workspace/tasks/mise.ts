// The tasks that `mise run TASK` would run, from its TOML files and its folders of scripts.
import { posix } from "node:path";
import picomatch from "picomatch";
import { listed, UNSURE } from "../../shell/marks.ts";
import type { Task, TaskQuery } from "../../shell/project.ts";
import { type Files, upFrom } from "./files.ts";
import { filled, isScalar, listOf, parseToml, quoted, type Table, tableOf, unmodelled, Visited } from "./values.ts";

interface Definition {
  file: string;
  root: string;
  /** The whole file's settings. */
  config: Table;
  task: Table;
  /** Nothing in the folder's configs changes what it runs, in a way that is not followed. */
  isModelled: boolean;
}

/** Which of them wins depends on mise's release, so a task counts as each of them defines it. */
const CONFIG = /^\.?mise(?:\.[\w-]+)*\.toml$/;
const FOR_ONE_STAGE = /(?:mise|config)\.(?!local\.toml)[\w.-]+\.toml$/;
const CONFIG_FOLDERS = listed("mise .mise .config/mise .config/mise/conf.d");
/** What a config may hold beside its tasks, with no effect on them that is not followed. */
const PLAIN_KEYS = listed("tasks tools vars env settings min_version plugins alias");
const SCRIPT_FOLDERS = listed("mise-tasks .mise-tasks mise/tasks .mise/tasks .config/mise/tasks");

function scriptsBelow(files: Files, folder: string, visited: Visited): string[] {
  return files
    .list(folder)
    .filter((name) => visited.add(folder, name))
    .flatMap((name) => {
      const path = posix.resolve(folder, name);
      return name.endsWith("/") ? scriptsBelow(files, path, visited) : [path];
    });
}

/** A script's settings stand in comments, such as `#MISE depends=["build"]`. */
function scriptTask(text: string): Table {
  const settings = [...text.matchAll(/^(?:#|\/\/) ?\[?MISE\]? +((?:depends\w*|alias|dir) *=.*)/gim)];
  return { ...parseToml(settings.map(([, line]) => line).join("\n")), script: text };
}

function configFilesIn(files: Files, root: string): string[] {
  const namedIn = (folder: string, pattern: RegExp): string[] =>
    files
      .list(posix.join(root, folder))
      .filter((name) => pattern.test(name))
      .map((name) => posix.join(root, folder, name));
  return [
    ...[".", ".config"].flatMap((folder) => namedIn(folder, CONFIG)),
    ...CONFIG_FOLDERS.flatMap((folder) => namedIn(folder, /\.toml$/)),
  ];
}

function isPlain(config: Table): boolean {
  const runsCode = /\bexec\(|"source":/.test(JSON.stringify([config.env, config.vars]));
  return !runsCode && Object.keys(config).every((key) => PLAIN_KEYS.includes(key));
}

function definitionsIn(files: Files, root: string): [string, Definition][] {
  const all = configFilesIn(files, root).map((file) => ({ file, config: parseToml(files.read(file) ?? "") }));
  // Which stage counts is up to the environment.
  const configs = all.filter(({ file }) => !FOR_ONE_STAGE.test(file));
  const mixesValues = all.length > 1 && all.some(({ config }) => "vars" in config || "env" in config);
  const isModelled = configs.length === all.length && !mixesValues && all.every(({ config }) => isPlain(config));
  const declared = configs.flatMap(({ file, config }) =>
    Object.entries(tableOf(config.tasks)).map(([name, value]): [string, Definition] => {
      const task = typeof value === "string" || Array.isArray(value) ? { run: value } : tableOf(value);
      return [name, { file, root, config, task, isModelled }];
    }),
  );
  const scripts = SCRIPT_FOLDERS.map((name) => posix.join(root, name)).flatMap((folder) =>
    scriptsBelow(files, folder, new Visited()).map((file): [string, Definition] => {
      const path = posix.relative(folder, file).replace(/\/_default$|\.\w+$/, "");
      const task = scriptTask(files.read(file) ?? UNSURE);
      return [path.replaceAll("/", ":"), { file, root, config: configs[0]?.config ?? {}, task, isModelled }];
    }),
  );
  return [...declared, ...scripts];
}

export function miseTasks(query: TaskQuery, files: Files): Task[] {
  const definitions: [string, Definition][] = [];
  const unread = upFrom(query.folder);
  /** Reads the folders above only until the task is found. A glob may match in any of them. */
  const matching = (wanted: string): [string, Definition][] => {
    const isMatch = picomatch(wanted);
    const found = definitions.filter(([name, { task }]) => isMatch(name) || listOf(task.alias).includes(wanted));
    const root = found.length === 0 || wanted.includes("*") ? unread.shift() : undefined;
    if (root === undefined) return found;
    const nearer = new Set(definitions.map(([name]) => name));
    definitions.push(...definitionsIn(files, root).filter(([name]) => !nearer.has(name)));
    return matching(wanted);
  };
  const visited = new Visited();

  const tasksOf = (name: string, definition: Definition, args: readonly string[]): Task[] => {
    const { file, root, config, task, isModelled } = definition;
    if (!visited.add(file, name, args)) return [];
    const settings: Record<string, Table> = {
      vars: { ...tableOf(config.vars), ...tableOf(task.vars) },
      env: { ...tableOf(config.env), ...tableOf(task.env) },
    };
    const fill = (text: unknown): string =>
      filled(String(text), (expression) => {
        const [table = "", key = ""] = expression.split(".");
        const value = { config_root: root, cwd: query.folder }[expression] ?? settings[table]?.[key];
        return isScalar(value) && !String(value).includes("{{") ? String(value) : undefined;
      });
    const needed = (entry: unknown): Task[] => {
      const { task: one, tasks: several = one } = tableOf(entry);
      return listOf(several ?? entry).flatMap((each) => {
        const [wanted = UNSURE, ...given] = listed(fill(each));
        const found = matching(wanted);
        if (found.length === 0) return [unmodelled(file, wanted)];
        return found.flatMap(([other, its]) => tasksOf(other, its, given));
      });
    };
    const steps = listOf(task.run);
    const lines = [
      ...steps.filter(isScalar),
      ...listOf(task.file).map((path) => quoted([posix.resolve(root, fill(path))])),
    ];
    // Arguments go to the last command, unless it is a script or places them itself.
    const commands = lines.map((line, at) => {
      const takesArguments = at === lines.length - 1 && !/^\s*#!|\{\{ *(arg|usage)/.test(String(line));
      return `${fill(line).trim()} ${takesArguments ? quoted(args) : ""}`.trim();
    });
    if (typeof task.script === "string") commands.push(task.script);
    if (!isModelled || "extends" in task || "shell" in task) commands.push(UNSURE);
    const plain = Object.entries(settings.env ?? {}).filter(([, value]) => isScalar(value));
    const environment = {
      MISE_PROJECT_ROOT: root,
      ...Object.fromEntries(plain.map(([key, value]) => [key, fill(value)])),
    };
    return [
      ...[...listOf(task.depends), ...steps.filter((step) => !isScalar(step))].flatMap(needed),
      { file, name, folder: posix.resolve(root, fill(task.dir ?? ".")), commands, environment, args },
      ...listOf(task.depends_post).flatMap(needed),
    ];
  };
  const tasks = matching(query.name ?? "default").flatMap(([name, definition]) =>
    tasksOf(name, definition, query.args),
  );
  const [config] = tasks.length > 0 ? [] : upFrom(query.folder).flatMap((folder) => configFilesIn(files, folder));
  return config === undefined ? tasks : [unmodelled(config, query.name)];
}
