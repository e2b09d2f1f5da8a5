// The real servers and tools that `npm run test:real` starts. Run this file to install them ahead of time.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { GIT_FLOOR } from "../src/workspace/git.ts";

const FOLDER = fileURLToPath(new URL("../.servers", import.meta.url));

/** Each gets an environment of its own, since the model servers bring the same libraries in different versions. */
const PACKAGES = {
  "llama-server": { name: "llama.cpp", spec: "llama.cpp=*=cpu*", binary: "llama-server" },
  ollama: { name: "ollama", spec: "ollama=*=cpu*", binary: "ollama" },
  "otel-tui": { name: "otel-tui", spec: "otel-tui", binary: "otel-tui" },
  "git-lfs": { name: "git-lfs", spec: "git-lfs", binary: "git-lfs" },
  just: { name: "just", spec: "just", binary: "just" },
  task: { name: "go-task", spec: "go-task", binary: "task" },
  mise: { name: "mise", spec: "mise", binary: "mise" },
  pnpm: { name: "pnpm", spec: "pnpm", binary: "pnpm" },
  yarn: { name: "yarn", spec: "yarn=1", binary: "yarn" },
  bun: { name: "bun-runner", spec: "bun", binary: "bun" },
  "oldest-git": { name: "oldest-git", spec: `git=${GIT_FLOOR}`, binary: "git" },
  "newest-git": { name: "newest-git", spec: "git>=2.56", binary: "git" },
};

export type Server = keyof typeof PACKAGES;

/** The path of the program. If it is missing, conda-forge's build, a model server's for the CPU, is installed first. */
export function installed(server: Server): string {
  const { name, spec, binary } = PACKAGES[server];
  const [prefix, program] = [join(FOLDER, name), join(FOLDER, name, "bin", binary)];
  mkdirSync(FOLDER, { recursive: true });
  // Without it, Node would take Yarn's files for modules of this package.
  writeFileSync(join(FOLDER, "package.json"), "{}");
  if (existsSync(program)) return program;
  console.error(`Installing ${name} from conda-forge into ${prefix}`);
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  const { error, status } = spawnSync("micromamba", [...args, spec], { stdio: ["ignore", 2, 2] });
  if (error)
    throw new Error(
      `These tests need micromamba on the PATH to install ${name}. Install it, or put your own ${server} at ${program}.`,
    );
  if (status !== 0 || !existsSync(program))
    throw new Error(`micromamba could not install ${name}: see its output above.`);
  return program;
}

/** The folder with these files of a model on Hugging Face, which are downloaded unless they are there. */
export function downloaded(model: string, files: string[]): string {
  const folder = join(FOLDER, model);
  mkdirSync(folder, { recursive: true });
  for (const file of files.filter((name) => !existsSync(join(folder, name)))) {
    const url = `${process.env.HF_ENDPOINT ?? "https://huggingface.co"}/${model}/resolve/main/${file}`;
    const options = ["--fail", "--silent", "--show-error", "--location", "--remove-on-error"];
    const { status } = spawnSync("curl", [...options, "-o", join(folder, file), url], { stdio: ["ignore", 2, 2] });
    if (status !== 0) throw new Error(`${url} was not downloaded.`);
  }
  // Ollama takes no weights that are reached through a link.
  return realpathSync(folder);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const server of Object.keys(PACKAGES) as Server[]) console.log(installed(server));
}
