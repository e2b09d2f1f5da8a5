import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { visible } from "../src/events/text.ts";
import type { Runtime } from "../src/modules/runtime.ts";
import { isJudgment } from "../src/modules/verdicts.ts";
import { LIMITS } from "../src/policy/limits.ts";
import { traceLines } from "../src/reports/decisions.ts";
import { degradation, modesLine } from "../src/reports/status.ts";
import type { Settings } from "./settings.ts";

/** Our part of Pi's footer, and the trace widget. */
export class StatusLine {
  readonly #ctx: ExtensionContext;
  readonly #runtime: Runtime;
  readonly #settings: Settings;
  #providers: string[] = [];
  #shown: string | undefined;

  constructor(ctx: ExtensionContext, runtime: Runtime, settings: Settings) {
    this.#ctx = ctx;
    this.#runtime = runtime;
    this.#settings = settings;
    if (!ctx.hasUI) return;
    runtime.bus.on("step", ({ actor }) => {
      if (/^(health|budget):/.test(actor)) runtime.scheduler.later(async () => this.#draw());
    });
    runtime.bus.on("decided", (decision) => {
      if (!runtime.config.telemetry.traceWidget || !isJudgment(decision)) return;
      ctx.ui.setWidget("jev", traceLines(runtime.recent.slice(-LIMITS.traceWidgetLines)).map(visible));
    });
  }

  /** Looks for the providers again, since the user may have logged in or out. */
  async refresh(): Promise<void> {
    if (!this.#ctx.hasUI) return;
    this.#providers = (await this.#runtime.asker.providers()).map(({ name }) => name);
    this.#draw();
  }

  #draw(): void {
    const { errors } = this.#settings.loaded;
    const modes = modesLine(this.#runtime.config, this.#providers.length > 0);
    const parts = [
      `jev ${modes}`,
      errors.length > 0 && "config error: see /jev",
      modes !== "off" && degradation(this.#runtime, this.#providers),
    ];
    const text = parts.filter((part) => !!part).join(" · ");
    if (text !== this.#shown) this.#ctx.ui.setStatus("jev", text);
    this.#shown = text;
  }
}
