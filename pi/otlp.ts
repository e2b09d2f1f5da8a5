import { randomUUID } from "node:crypto";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { runOf } from "../src/evidence/ids.ts";
import type { Runtime } from "../src/modules/runtime.ts";
import { Exporter, isSwitchedOff } from "../src/reports/otlp/exporter.ts";
import { isExported, recorderFor } from "../src/reports/otlp/record.ts";
import { notify } from "./display.ts";
import type { Settings } from "./settings.ts";

/** Undefined unless a config names a receiver. A variable can switch off the user's export, but not the policy's. */
export function exportDecisions(ctx: ExtensionContext, runtime: Runtime, { loaded }: Settings): Exporter | undefined {
  const { bus, host, log, scheduler } = runtime;
  const { endpoint } = runtime.config.telemetry.otlp;
  const isManaged = loaded.policy?.floor.layer.telemetry?.otlp?.endpoint !== undefined;
  const warn = (text: string): void => notify(ctx, { level: "warning", text });
  if (!endpoint || (isSwitchedOff(host.env) && !isManaged)) return undefined;
  if (isSwitchedOff(host.env)) warn("a variable cannot switch off the managed policy's export of decisions.");

  const exporter = new Exporter(endpoint, host.env, warn);
  const recordOf = recorderFor(host.session.id, log ? runOf(log.file) : randomUUID().slice(0, 8));
  bus.on("decided", (decision) => {
    if (isExported(decision)) exporter.add(recordOf(decision, runtime.config));
  });
  scheduler.later(() => exporter.warm());
  return exporter;
}
