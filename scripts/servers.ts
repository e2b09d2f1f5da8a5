// The real servers and tools that `npm run test:real` starts. Run this file to install them ahead of time.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const FOLDER = fileURLToPath(new URL("../.servers", import.meta.url));

/** Each gets an environment of its own, since the model servers bring the same libraries in different versions. */
const PACKAGES = { "llama-server": "llama.cpp", ollama: "ollama", "otel-tui": "otel-tui", "git-lfs": "git-lfs" };

export type Server = keyof typeof PACKAGES;

/** The path of the program. If it is missing, conda-forge's build, a model server's for the CPU, is installed first. */
export function installed(server: Server): string {
  const name = PACKAGES[server];
  const [prefix, program] = [join(FOLDER, name), join(FOLDER, name, "bin", server)];
  if (existsSync(program)) return program;
  console.error(`Installing ${name} from conda-forge into ${prefix}`);
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  const spec = server === "llama-server" || server === "ollama" ? `${name}=*=cpu*` : name;
  const { error, status } = spawnSync("micromamba", [...args, spec], { stdio: ["ignore", 2, 2] });
  if (error)
    throw new Error(
      `These tests need micromamba on the PATH to install ${name}. Install it, or put your own ${server} at ${program}.`,
    );
  if (status !== 0 || !existsSync(program))
    throw new Error(`micromamba could not install ${name}: see its output above.`);
  return program;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const server of Object.keys(PACKAGES) as Server[]) console.log(installed(server));
}
