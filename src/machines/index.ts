import type { AnyStateMachine } from "xstate";
import { contextPruning } from "./context/chart.ts";
import { gate } from "./gate/chart.ts";
import { healthMachines } from "./health/index.ts";
import { prune } from "./prune/chart.ts";
import { router } from "./router/chart.ts";
import { shield } from "./shield/chart.ts";
import { watchdog } from "./watchdog/chart.ts";

export interface MachineEntry {
  chart: AnyStateMachine;
  /** One actor for each call or result, or one for the whole session. */
  lives: "subject" | "session";
}

const machines = {
  router: { chart: router, lives: "session" },
  gate: { chart: gate, lives: "subject" },
  shield: { chart: shield, lives: "subject" },
  prune: { chart: prune, lives: "subject" },
  context: { chart: contextPruning, lives: "session" },
  watchdog: { chart: watchdog, lives: "session" },
  ...healthMachines,
} satisfies Record<string, MachineEntry>;

export type MachineName = keyof typeof machines;

export const MACHINES: Readonly<Record<MachineName, MachineEntry>> = machines;
