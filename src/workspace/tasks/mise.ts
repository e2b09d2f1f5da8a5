// The tasks that `mise run TASK` would run, from its TOML files and its folders of scripts.
import { posix } from "node:path";
import picomatch from "picomatch";
import { listed, UNSURE } from "../../shell/marks.ts";
import type { Task, TaskQuery } from "../../shell/project.ts";
import { type Files, globbed, upFrom } from "./files.ts";
import { filled, isScalar, listOf, parseToml, quoted, type Table, tableOf, unmodelled, Visited } from "./values.ts";

interface Definition {
  name: string;
  file: string;
  root: string;
  /** The whole file's settings. */
  config: Table;
  task: Table;
  /** Nothing in the folder's configs changes what it runs, in a way that is not followed. */
  isModelled: boolean;
}

/** Which of them wins depends on mise's release, so a task counts as each of them defines it. */
const CONFIGS = listed(
  "{,.}mise{,.*}.toml .config/{,.}mise{,.*}.toml {,.}mise/*.toml .config/mise/*.toml .config/mise/conf.d/*.toml",
);
const FOR_ONE_STAGE = /(?:mise|config)\.(?!local\.toml)[\w.-]+\.toml$/;
/** What a config may hold beside its tasks, with no effect on them that is not followed. */
const PLAIN_KEYS = listed("tasks tools vars env settings min_version plugins alias");
const SCRIPT_FOLDERS = listed("mise-tasks .mise-tasks mise/tasks .mise/tasks .config/mise/tasks");
/** A script's settings stand in comments, such as `#MISE depends=["build"]`. */
const SCRIPT_SETTING = /^(?:#|\/\/) ?\[?MISE\]? +((?:depends\w*|alias|dir) *=.*)/gim;

function configFilesIn(files: Files, root: string): string[] {
  return CONFIGS.flatMap((glob) => globbed(files.list, root, glob));
}

function isPlain(config: Table): boolean {
  const runsCode = /\bexec\(|"source":/.test(JSON.stringify([config.env, config.vars]));
  return !runsCode && Object.keys(config).every((key) => PLAIN_KEYS.includes(key));
}

function definitionsIn(files: Files, root: string): Definition[] {
  const read = (file: string) => ({ file, config: parseToml(files.read(file) ?? "") });
  const all = configFilesIn(files, root).map(read);
  // Which stage counts is up to the environment.
  const configs = all.filter(({ file }) => !FOR_ONE_STAGE.test(file));
  const mixesValues = all.length > 1 && all.some(({ config }) => config.vars ?? config.env);
  const isModelled = configs.length === all.length && !mixesValues && all.every(({ config }) => isPlain(config));
  const found: Definition[] = [];
  for (const { file, config } of configs)
    for (const [name, task] of Object.entries(tableOf(config.tasks)))
      found.push({ name, file, root, config, task: tableOf(task, "run"), isModelled });
  for (const folder of SCRIPT_FOLDERS.map((name) => posix.join(root, name)))
    for (const file of globbed(files.list, folder, "**/*")) {
      if (file.endsWith("/")) continue;
      const path = posix.relative(folder, file).replace(/\/_default$|\.\w+$/, "");
      const script = files.read(file) ?? UNSURE;
      const settings = Array.from(script.matchAll(SCRIPT_SETTING), ([, line]) => line);
      const task = { ...parseToml(settings.join("\n")), script };
      found.push({ name: path.replaceAll("/", ":"), file, root, config: configs[0]?.config ?? {}, task, isModelled });
    }
  return found;
}

/** Arguments go to the last command, unless it is a script or places them itself. */
function withArguments(lines: string[], args: readonly string[]): string[] {
  const last = lines.at(-1);
  if (last === undefined || /^#!|\{\{ *(arg|usage)/.test(last)) return lines;
  return lines.with(-1, `${last} ${quoted(args)}`.trim());
}

export function miseTasks(query: TaskQuery, files: Files): Task[] {
  const definitions: Definition[] = [];
  const unread = upFrom(query.folder);
  const visited = new Visited();

  /** Reads the folders above only until the task is found. A glob may match in any of them. */
  function matching(wanted: string): Definition[] {
    const isMatch = picomatch(wanted);
    const answers = ({ name, task }: Definition): boolean => isMatch(name) || listOf(task.alias).includes(wanted);
    const found = definitions.filter(answers);
    const root = found.length === 0 || wanted.includes("*") ? unread.shift() : undefined;
    if (root === undefined) return found;
    const nearer = new Set(definitions.map(({ name }) => name));
    for (const each of definitionsIn(files, root)) if (!nearer.has(each.name)) definitions.push(each);
    return matching(wanted);
  }

  function tasksOf({ name, file, root, config, task, isModelled }: Definition, args: readonly string[]): Task[] {
    if (!visited.add(file, name, args)) return [];
    const setting = (table: string): Table => ({ ...tableOf(config[table]), ...tableOf(task[table]) });
    const fill = (text: unknown): string =>
      filled(String(text), (expression) => {
        const [, table = "", key = ""] = /^(vars|env)\.([\w-]+)$/.exec(expression) ?? [];
        const value = { config_root: root, cwd: query.folder }[expression] ?? setting(table)[key];
        return isScalar(value) && !`${value}`.includes("{{") ? `${value}` : undefined;
      });
    const needed = (entry: unknown): Task[] => {
      const { task: one, tasks: several = one } = tableOf(entry, "task");
      return listOf(several ?? UNSURE).flatMap((each) => {
        const [wanted = UNSURE, ...given] = listed(fill(each));
        const found = matching(wanted);
        return found.length > 0 ? found.flatMap((other) => tasksOf(other, given)) : unmodelled(file, wanted);
      });
    };
    const steps = listOf(task.run);
    const lines = steps.filter(isScalar).map((line) => String(line).trim());
    if (task.file) lines.push(quoted([posix.resolve(root, fill(task.file))]));
    const commands = withArguments(lines, args).map(fill);
    if (typeof task.script === "string") commands.push(task.script);
    if (!isModelled || "extends" in task || "shell" in task) commands.push(UNSURE);
    const environment: Record<string, string> = { MISE_PROJECT_ROOT: root };
    for (const [key, value] of Object.entries(setting("env"))) if (isScalar(value)) environment[key] = fill(value);
    const calls = steps.filter((step) => !isScalar(step));
    return [
      ...listOf(task.depends).concat(calls).flatMap(needed),
      { file, name, folder: posix.resolve(root, fill(task.dir ?? ".")), commands, environment, args },
      ...listOf(task.depends_post).flatMap(needed),
    ];
  }

  const tasks = matching(query.name ?? "default").flatMap((each) => tasksOf(each, query.args));
  if (tasks.length > 0) return tasks;
  const [config] = upFrom(query.folder).flatMap((folder) => configFilesIn(files, folder));
  return config ? [unmodelled(config, query.name)] : [];
}
