import { homedir } from "node:os";
import { type ExtensionAPI, type ExtensionContext, getAgentDir, VERSION } from "@earendil-works/pi-coding-agent";
import type { Host } from "../src/host/host.ts";
import { Runtime } from "../src/modules/runtime.ts";
import type { Config, Layer } from "../src/policy/config.ts";
import { rootOf } from "../src/policy/paths.ts";
import type { Exporter } from "../src/reports/otlp/exporter.ts";
import { watchChances } from "../src/tools/chances.ts";
import { reviewSelection } from "./auto-model.ts";
import { sentSoFar } from "./binding.ts";
import { modelIn } from "./classifier.ts";
import { dialogs } from "./dialog.ts";
import { notify } from "./display.ts";
import { keepInSession, resumeFrom } from "./entries.ts";
import { ContextFeed } from "./hooks/context.ts";
import { exportDecisions } from "./otlp.ts";
import type { SessionRules } from "./session-rules.ts";
import type { Settings } from "./settings.ts";
import { StatusLine } from "./status-line.ts";
import { StreamedCalls } from "./streamed-calls.ts";
import { ToolOffer } from "./tools/index.ts";
import { TurnEnd } from "./turn-end.ts";
import { reportUnattended } from "./unattended.ts";
import { tidiesPaths } from "./versions.ts";

function hostFor(pi: ExtensionAPI, ctx: ExtensionContext, config: () => Config): Host {
  const { cwd, sessionManager, modelRegistry } = ctx;
  const home = homedir();
  const header = sessionManager.getHeader();
  return {
    place: {
      cwd,
      root: rootOf(cwd, home),
      home,
      agentDir: getAgentDir(),
      tidiesPaths: tidiesPaths(VERSION),
      shellPrefix: pi.getSettings().shellCommandPrefix,
    },
    env: process.env,
    session: { id: sessionManager.getSessionId(), file: sessionManager.getSessionFile() },
    began: { at: Date.parse(header?.timestamp ?? "") || 0, parent: header?.parentSession },
    loginKey: (provider = "typesafe") => modelRegistry.getApiKeyForProvider(provider),
    model: (name, type) => modelIn(modelRegistry, name, type),
    hintsOf: (tool) => pi.getAllTools().find(({ name }) => name === tool)?.annotations,
    tools: { active: () => pi.getActiveTools(), areFixed: () => sentSoFar(ctx, "tools").isFixed },
    confirm: ctx.hasUI ? dialogs(ctx, () => config().modules.gate.dialogTimeoutMs) : undefined,
  };
}

/** The runtime, joined to one run of one Pi session. */
export class Session {
  readonly pi: ExtensionAPI;
  readonly ctx: ExtensionContext;
  readonly settings: Settings;
  readonly rules: SessionRules;
  readonly runtime: Runtime;
  readonly statusLine: StatusLine;
  readonly exporter: Exporter | undefined;
  readonly turnEnd: TurnEnd;
  readonly context: ContextFeed = new ContextFeed(this);
  readonly tools: ToolOffer = new ToolOffer(this);
  /** The calls of the reply that is streaming. */
  streamed: StreamedCalls = new StreamedCalls();
  /** Whether a prompt has been made in this run. */
  hasPrompted = false;
  /** Whether the next user message is the prompt that `before_agent_start` has routed. */
  hasRoutedPrompt = false;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, settings: Settings, rules: SessionRules) {
    this.pi = pi;
    this.ctx = ctx;
    this.rules = rules;
    this.settings = settings;
    const host = hostFor(pi, ctx, () => this.runtime.config);
    this.runtime = new Runtime(host, rules.addedTo(settings));
    this.turnEnd = new TurnEnd(pi);
    this.statusLine = new StatusLine(ctx, this.runtime, this.settings);
    this.exporter = exportDecisions(ctx, this.runtime, settings);
    reportUnattended(ctx, this.runtime);

    const { bus, stream } = this.runtime;
    stream.subscribe("tools", watchChances(this.runtime));
    bus.on("notice", (notice) => (ctx.hasUI || !notice.isInAccount) && notify(ctx, notice));
    keepInSession(pi, this.runtime);
    resumeFrom(ctx.sessionManager.getEntries(), pi, this.runtime);
  }

  /** Applies a change for the rest of the session. */
  async change(layer: Layer): Promise<void> {
    this.settings.change(layer);
    await this.apply();
  }

  /** Puts the settings into force as they now stand. */
  async apply(): Promise<void> {
    const before = this.runtime.config;
    this.runtime.engine.configure(this.rules.addedTo(this.settings));
    await reviewSelection(this, before);
    await Promise.all([this.statusLine.refresh(), this.tools.offer()]);
    this.runtime.scheduler.later(() => this.runtime.warm());
  }
}
