import { existsSync } from "node:fs";
import type { Command } from "commander";
import { columns } from "../events/text.ts";
import type { Loaded, Sources } from "../policy/load.ts";
import { EXIT, print, printJson, warn } from "./output.ts";
import type { Trial } from "./settings.ts";

interface Options extends Trial {
  all?: boolean;
  json?: boolean;
}

/** The options with which `config` and `check` try out a team's files. */
export function withTrialOptions(command: Command): Command {
  return command
    .option("--project [file]", "apply a project's file, trusted or not (default: .pi/jev.json)")
    .option("--policy <file>", "try this managed policy in place of the machine's");
}

function conclude({ errors, warnings, loosened }: Loaded, failsOnWarning: boolean): void {
  for (const message of [...errors, ...warnings, ...(loosened ? [loosened] : [])]) warn(message);
  if (errors.length > 0) process.exitCode = EXIT.badInput;
  else if (failsOnWarning && warnings.length > 0) process.exitCode = EXIT.finding;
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

async function validate(file: string, options: Options): Promise<void> {
  if (!existsSync(file)) throw new Error(`${file}: no such file or folder.`);
  const isPolicy = !options.policy && file.endsWith("policy.json");
  const isProjects = !options.project && /(^|[\\/])\.pi[\\/]jev\.json$/.test(file);
  const role = isPolicy ? { policy: file } : isProjects ? { project: file } : undefined;
  const { loaded } = await load({ ...options, ...role }, role ? "" : file);
  conclude({ ...loaded, loosened: undefined }, true);
  const { errors, warnings } = loaded;
  const valid = errors.length + warnings.length === 0;
  if (options.json) printJson({ file, valid, errors, warnings });
  else if (valid) print([`${file} is valid.`]);
}

async function show(options: Options): Promise<void> {
  const { settingLines, settingRows } = await import("../reports/settings.ts");
  const { sources, loaded } = await load(options);
  const { policy, errors, warnings } = loaded;
  const settings = settingRows(loaded, sources);
  const files = {
    managed: policy?.file ?? null,
    user: existsSync(sources.userFile) ? sources.userFile : null,
    project: sources.project?.file ?? null,
  };
  conclude(loaded, options.project !== undefined || options.policy !== undefined);
  if (options.json) return printJson({ files, policyHash: policy?.hash ?? null, settings, errors, warnings });

  const listed = settings.filter(({ source }) => options.all || source !== "default");
  const rest = settings.length - listed.length;
  print([
    ...columns(Object.entries(files).map(([name, file]) => [name, file ?? (name === "project" ? "not read" : "none")])),
    "",
    ...settingLines(listed),
    ...(rest > 0 ? [`${rest} keys have their defaults. --all lists them.`] : []),
  ]);
}

export function addConfig(program: Command): void {
  const command = program
    .command("config")
    .description("print the settings in force and where each came from, or validate a file")
    .argument("[file]", "a file to validate by itself: a policy.json, a .pi/jev.json, or a user's");
  withTrialOptions(command)
    .option("--all", "list the keys that have their defaults too")
    .option("--json", "print every key as JSON")
    .action((file: string | undefined, options: Options) =>
      file === undefined ? show(options) : validate(file, options),
    );
}
