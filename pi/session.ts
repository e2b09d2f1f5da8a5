import { homedir } from "node:os";
import { type ExtensionAPI, type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import type { Layer } from "../src/policy/config.ts";
import { rootOf } from "../src/policy/place.ts";
import type { Host } from "../src/runtime/host.ts";
import { isJudgment, Runtime } from "../src/runtime/runtime.ts";
import { AutoModel } from "./auto-model.ts";
import { gateDialogs } from "./dialog.ts";
import { notify } from "./display.ts";
import { appendDecision, appendUsage, usageSoFar } from "./entries.ts";
import { Settings } from "./settings.ts";
import { StatusLine } from "./status-line.ts";

function hostFor(ctx: ExtensionContext): Host {
  const { cwd, sessionManager, modelRegistry } = ctx;
  const home = homedir();
  return {
    place: { cwd, root: rootOf(cwd, home), home, agentDir: getAgentDir() },
    env: process.env,
    session: { id: sessionManager.getSessionId(), file: sessionManager.getSessionFile() },
    loginKey: (provider = "typesafe") => modelRegistry.getApiKeyForProvider(provider),
    classifier: async (model) => (await import("./classifier.ts")).classifierIn(modelRegistry, model),
    confirm: ctx.hasUI ? gateDialogs(ctx) : undefined,
  };
}

/** The runtime, joined to one run of one Pi session. */
export class Session {
  readonly settings: Settings;
  readonly runtime: Runtime;
  readonly auto: AutoModel;
  readonly statusLine: StatusLine;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, reloaded: boolean) {
    this.settings = new Settings(pi, ctx, reloaded);
    this.runtime = new Runtime(hostFor(ctx), this.settings.config);
    this.auto = new AutoModel(pi, ctx, this.runtime);
    this.statusLine = new StatusLine(ctx, this.runtime, this.settings);

    const { bus, health } = this.runtime;
    bus.on("notice", (notice) => notify(ctx, notice));
    bus.on("billed", (billed) => appendUsage(pi, billed));
    bus.on("decided", (decision) => {
      if (isJudgment(decision)) appendDecision(pi, decision);
    });
    const { requests, usage, costUsd } = usageSoFar(ctx);
    health.restore(requests, usage, costUsd);
  }

  /** Applies a change for the rest of the session. */
  async change(layer: Layer): Promise<void> {
    const before = this.runtime.config;
    this.settings.change(layer);
    this.runtime.engine.configure(this.settings.config);
    await this.auto.follow(before);
    await this.statusLine.refresh();
    this.runtime.background.run(() => this.runtime.warm());
  }
}
