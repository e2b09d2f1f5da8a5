import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));

const model = (id: string, input: number) => ({
  id,
  reasoning: true,
  contextWindow: 400_000,
  cost: { input, output: input * 5, cacheRead: input / 10, cacheWrite: input * 1.25 },
});

export function writeFiles(folder: string, files: Record<string, unknown>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
}

export function filesIn(folder: string): string[] {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  return entries.flatMap((entry) => (entry.isFile() ? [join(entry.parentPath, entry.name)] : [])).sort();
}

export function readJsonLines(file: string) {
  return readFileSync(file, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** A temp home with a Git repository in it, and an environment in which Pi can reach only loopback. */
export function makeSandbox(modelUrl = "http://127.0.0.1:9", parent = tmpdir()) {
  const root = realpathSync(mkdtempSync(join(parent, "pi-jev-")));
  const home = join(root, "home");
  const [agentDir, cwd] = [join(home, ".pi", "agent"), join(home, "project")];
  const env: Record<string, string> = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    HOME: home,
    // Shared between sandboxes, which keeps Pi's cache of compiled extensions warm.
    TMPDIR: tmpdir(),
    PI_CODING_AGENT_DIR: agentDir,
    PI_OFFLINE: "1",
    TYPESAFE_BASE_URL: "http://127.0.0.1:9",
  };
  const models = [model("small", 1), model("medium", 3), model("large", 5)];
  writeFiles(agentDir, {
    "models.json": {
      providers: { scripted: { baseUrl: `${modelUrl}/v1`, api: "openai-completions", apiKey: "none", models } },
    },
    "settings.json": { defaultProvider: "scripted", defaultModel: "medium", retry: { enabled: false } },
  });
  mkdirSync(cwd, { recursive: true });
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
      cwd,
      env,
      encoding: "utf8",
      stdio: "pipe",
    });
  git("init", "-q", "-b", "main");
  return {
    root,
    home,
    agentDir,
    cwd,
    env,
    git,
    logDir: join(agentDir, "jev", "log"),
    write: (files: Record<string, unknown>) => writeFiles(cwd, files),
    read: (name: string) => readFileSync(join(cwd, name), "utf8"),
    has: (name: string) => existsSync(join(cwd, name)),
    configure: (config: unknown) => writeFiles(agentDir, { "jev.json": config }),
    remove: () => rmSync(root, { recursive: true, force: true }),
  };
}

export type Sandbox = ReturnType<typeof makeSandbox>;

/** The path of the saved copy that a trimmed output names. */
export function savedCopyNamedIn(text: string): string {
  return /\/\S*\/outputs\/\w+\.txt/.exec(text)[0];
}
