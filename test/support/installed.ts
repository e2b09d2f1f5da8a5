import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { runPi } from "./processes.ts";
import { CHECKOUT, type Sandbox } from "./sandbox.ts";

const npm = (...args: string[]) => execFileSync("npm", args, { cwd: CHECKOUT, encoding: "utf8", stdio: "pipe" }).trim();

/** The sandbox's environment, with the developer's own npm settings and cache, from which dependencies are installed. */
export function withNpm({ env }: Pick<Sandbox, "env">): Record<string, string> {
  const network = Object.entries(process.env).filter(([name]) =>
    /^(https?|no)_proxy$|^NODE_EXTRA_CA_CERTS$/i.test(name),
  );
  const settings = ["userconfig", "cache", "registry"].map((name) => [
    `npm_config_${name}`,
    npm("config", "get", name),
  ]);
  const quick = {
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    npm_config_fund: "false",
    npm_config_update_notifier: "false",
  };
  return { ...env, ...Object.fromEntries([...network, ...settings]), ...quick };
}

/** Packs the checkout into the sandbox, and gives the tarball's path. */
export function pack({ root }: Pick<Sandbox, "root">): string {
  return join(root, npm("pack", "--silent", "--pack-destination", root));
}

export async function piInstall(source: string, sandbox: Pick<Sandbox, "cwd" | "env">) {
  const { code, stdout, stderr } = await runPi(["install", source], { cwd: sandbox.cwd, env: withNpm(sandbox) });
  if (code !== 0) throw new Error(`pi install failed:\n${stdout}${stderr}`);
}

/** Installs the packed checkout into the sandbox's Pi, where it lives under node_modules. Start Pi without `-e` then. */
export async function installTarball(sandbox: Pick<Sandbox, "root" | "cwd" | "env" | "agentDir">) {
  await piInstall(`npm:pi-jev-actors@file:${pack(sandbox)}`, sandbox);
  const modules = join(sandbox.agentDir, "npm", "node_modules");
  return { folder: join(modules, "pi-jev-actors"), bin: join(modules, ".bin", "pi-jev") };
}
