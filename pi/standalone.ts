// Pi's models for the `pi-jev` command, which runs outside Pi.
import { existsSync, realpathSync } from "node:fs";
import { createRequire, findPackageJSON } from "node:module";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { HostModel, ModelType } from "../src/host/host.ts";
import { modelIn, type Registry } from "./classifier.ts";

const PACKAGE = "@earendil-works/pi-coding-agent";

/** The manifest of the Pi that the user runs, or else of one that is installed beside pi-jev. */
function manifestOfPi(): string | undefined {
  const programs = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "pi"));
  const program = programs.find(existsSync);
  for (const from of [...(program ? [pathToFileURL(realpathSync(program))] : []), import.meta.url]) {
    try {
      return findPackageJSON(PACKAGE, from);
    } catch {
      // Pi's standalone binary has no package.
    }
  }
  return undefined;
}

async function openRegistry(): Promise<Registry> {
  const manifest = manifestOfPi();
  if (!manifest) throw new Error("Pi's package was not found");
  const entry = join(dirname(manifest), createRequire(import.meta.url)(manifest).main);
  const { ModelRegistry, ModelRuntime }: typeof import("@earendil-works/pi-coding-agent") = await import(
    pathToFileURL(entry).href
  );
  return new ModelRegistry(await ModelRuntime.create());
}

let registry: Promise<Registry> | undefined;

export async function modelOutsidePi(name: string, type?: ModelType): Promise<HostModel | undefined> {
  registry ??= openRegistry();
  return modelIn(await registry, name, type);
}
