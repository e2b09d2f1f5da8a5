import { existsSync } from "node:fs";
import { type Command, conclude, JSON_OPTION, type Option, printJson, type Terminal } from "../commands/command.ts";
import { columns } from "../events/text.ts";
import type { Loaded, Sources } from "../policy/load.ts";
import type { Trial } from "./settings.ts";

interface Options extends Trial {
  all?: boolean;
  json?: boolean;
}

/** The options with which `config` and `check` try out a team's files. */
export const TRIAL_OPTIONS: readonly Option[] = [
  { flags: "--project [file]", about: "apply a project's file, trusted or not (default: .pi/jev.json)" },
  { flags: "--policy <file>", about: "try this managed policy in place of the machine's" },
];

function concludeOn(terminal: Terminal, { errors, warnings, loosened }: Loaded, failsOnWarning: boolean): void {
  conclude(
    terminal,
    { errors, notes: loosened ? [...warnings, loosened] : warnings },
    failsOnWarning && warnings.length > 0,
  );
}

/** With `alone`, that is the user's file, and the machine's policy and variables are left out. */
async function load(trial: Trial, alone?: string): Promise<{ sources: Sources; loaded: Loaded }> {
  const [{ sourcesFor }, { loadConfig, effectiveConfig }, { policyWarnings }] = await Promise.all([
    import("./settings.ts"),
    import("../policy/load.ts"),
    import("../reports/check.ts"),
  ]);
  const found = sourcesFor(process.cwd(), trial);
  // A file that is checked by itself gives the same result on every machine. No file has an empty name.
  const sources = alone !== undefined ? { ...found, userFile: alone, policyFile: trial.policy ?? "", env: {} } : found;
  const loaded = loadConfig(sources);
  loaded.warnings.push(...policyWarnings(effectiveConfig(loaded).modules.gate));
  return { sources, loaded };
}

async function validate(file: string, options: Options, terminal: Terminal): Promise<void> {
  if (!existsSync(file)) throw new Error(`${file}: no such file or folder.`);
  const isPolicy = !options.policy && file.endsWith("policy.json");
  const isProjects = !options.project && /(^|[\\/])\.pi[\\/]jev\.json$/.test(file);
  const role = isPolicy ? { policy: file } : isProjects ? { project: file } : undefined;
  const { loaded } = await load({ ...options, ...role }, role ? "" : file);
  concludeOn(terminal, { ...loaded, loosened: undefined }, true);
  const { errors, warnings } = loaded;
  const valid = errors.length + warnings.length === 0;
  if (options.json) printJson(terminal, { file, valid, errors, warnings });
  else if (valid) terminal.print([`${file} is valid.`]);
}

async function show(options: Options, terminal: Terminal): Promise<void> {
  const { settingLines, settingRows } = await import("../reports/settings.ts");
  const { sources, loaded } = await load(options);
  const { policy, errors, warnings } = loaded;
  const settings = settingRows(loaded, sources);
  const files = {
    managed: policy?.file ?? null,
    user: existsSync(sources.userFile) ? sources.userFile : null,
    project: sources.project?.file ?? null,
  };
  concludeOn(terminal, loaded, options.project !== undefined || options.policy !== undefined);
  if (options.json) return printJson(terminal, { files, policyHash: policy?.hash ?? null, settings, errors, warnings });

  const listed = settings.filter(({ source }) => options.all || source !== "default");
  const rest = settings.length - listed.length;
  terminal.print([
    ...columns(Object.entries(files).map(([name, file]) => [name, file ?? (name === "project" ? "not read" : "none")])),
    "",
    ...settingLines(listed),
    ...(rest > 0 ? [`${rest} keys have their defaults. --all lists them.`] : []),
  ]);
}

export const config: Command<Options> = {
  name: "config",
  about: "print the settings in force and where each came from, or validate a file",
  operands: ["[file]", "a file to validate by itself: a policy.json, a .pi/jev.json, or a user's"],
  options: [...TRIAL_OPTIONS, { flags: "--all", about: "list the keys that have their defaults too" }, JSON_OPTION],
  run: ([file], options, terminal) =>
    file === undefined ? show(options, terminal) : validate(file, options, terminal),
};
