import { homedir } from "node:os";
import { join } from "node:path";
import {
  CONFIG_DIR_NAME,
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
  parseArgs,
  type SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import * as v from "valibot";
import { type Config, ConfigSchema, type Layer } from "../src/policy/config.ts";
import { type KeyPath, layerOf, merge, settingsOf, valueAt } from "../src/policy/layers.ts";
import { effectiveConfig, type Loaded, loadConfig, type Sources } from "../src/policy/load.ts";
import { loosenings } from "../src/policy/loosening.ts";
import { switchesOf } from "../src/policy/presets.ts";
import { saveSettings } from "../src/policy/save.ts";
import { factsOf } from "../src/policy/shape.ts";
import { latestEntry } from "./entries.ts";

const ENTRY = "jev-settings";

/** All that `/jev` can change. A session file may come from someone else, so nothing more is taken from one. */
function isChangeable(path: KeyPath): boolean {
  const key = path.join(".");
  return key === "preset" || !!factsOf(key).runs || valueAt(switchesOf("observe"), path) !== undefined;
}

/** Pi calls a project trusted, without asking, when it holds none of Pi's own files. A lone `.pi/jev.json` is such a case. */
function isReallyTrusted(ctx: ExtensionContext): boolean {
  if (!ctx.isProjectTrusted()) return false;
  if (hasTrustRequiringProjectResources(ctx.cwd) || parseArgs(process.argv.slice(2)).projectTrustOverride) return true;
  try {
    return new ProjectTrustStore(getAgentDir()).get(ctx.cwd) === true;
  } catch {
    return false;
  }
}

/** The changes of the session that has just closed, for a fork of it. Pi keeps this module loaded from one to the next. */
let lastChanges: Layer = {};

/** The config files and variables, with the changes that `/jev` made in this session on top. */
export class Settings {
  readonly sources: Sources;
  loaded: Loaded;
  readonly #pi: ExtensionAPI;
  #changes: Layer;

  /** Whether the session before this one had changes that do not hold here. */
  readonly lapsed: boolean;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, reason: SessionStartEvent["reason"], policyFile?: string) {
    this.#pi = pi;
    this.sources = {
      policyFile,
      userFile: join(getAgentDir(), "jev.json"),
      project: { file: join(ctx.cwd, CONFIG_DIR_NAME, "jev.json"), trusted: () => isReallyTrusted(ctx) },
      env: process.env,
      home: homedir(),
    };
    this.loaded = loadConfig(this.sources);
    const { env } = this.loaded.layers;
    // A variable given to this process wins over a change that an earlier one made.
    const holds = (path: KeyPath): boolean => reason === "reload" || (valueAt(env, path) === undefined && !env.preset);
    const stored = settingsOf(latestEntry(ctx.sessionManager.getEntries(), ENTRY) ?? {});
    const changeable = stored.filter(([path]) => isChangeable(path));
    const changes = layerOf(changeable.filter(([path]) => holds(path)));
    this.#changes = v.is(ConfigSchema, changes) ? changes : {};

    const before = reason === "startup" ? {} : lastChanges;
    const hadChanges = settingsOf(before).length > 0;
    // A fork holds only the entries before its message.
    if (reason === "fork" && hadChanges) this.change(before);
    this.lapsed = hadChanges && loosenings(effectiveConfig(this.loaded, before), this.config).length > 0;
    lastChanges = this.#changes;
  }

  get config(): Config {
    return effectiveConfig(this.loaded, this.#changes);
  }

  change(layer: Layer): void {
    this.#changes = merge(this.#changes, layer);
    lastChanges = this.#changes;
    this.#pi.appendEntry(ENTRY, this.#changes);
  }

  /** Writes into the user's file. Throws, and changes nothing, if it cannot. */
  save(layer: Layer): void {
    saveSettings(this.sources.userFile, settingsOf(layer));
    this.reload();
  }

  reload(): void {
    this.loaded = loadConfig(this.sources);
  }
}
