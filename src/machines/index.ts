import type { AnyStateMachine } from "xstate";
import { contextPruning } from "./context/chart.ts";
import { gate } from "./gate/chart.ts";
import { budget } from "./health/budget.ts";
import { health } from "./health/chart.ts";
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
  /** One actor for each provider, and one for each purse. */
  health: { chart: health, lives: "session" },
  budget: { chart: budget, lives: "session" },
} satisfies Record<string, MachineEntry>;

export type MachineName = keyof typeof machines;

export const MACHINES: Readonly<Record<MachineName, MachineEntry>> = machines;
