// The next steps of every report.

import { counted } from "../events/text.ts";
import { type Config, MODULE_NAMES, modeOf } from "../policy/config.ts";
import { layerOf } from "../policy/layers.ts";
import type { AuditReport } from "./audit/report.ts";
import type { Advice, Recommendation } from "./calibration/recommend.ts";
import type { Move } from "./calibration/sweep.ts";
import { applying, type NextStep } from "./parts.ts";

/** What a report knows beside the user's labels. */
export interface Evidence {
  audit?: AuditReport;
  /** From a sweep. */
  move?: Move;
}

const WORTH_PRUNING = 0.05;

/** Whether past sessions show that a module would have been of use. */
function wasNeeded(module: string, { gate, shield, prune }: AuditReport): boolean {
  if (module === "gate") return gate.block + gate.confirm > 0;
  if (module === "shield") return shield.secrets + shield.injections > 0;
  return module === "prune" && prune.netSavedShare >= WORTH_PRUNING;
}

function isReady({ module, mode, action }: Advice, { audit }: Evidence): boolean {
  if (action === "promote") return true;
  const labelsAreSilent = action === "collect" || action === "off";
  return mode !== "live" && labelsAreSilent && audit !== undefined && wasNeeded(module, audit);
}

/** A preset sets every module, so it is advised only where it can lower none. */
function liveSteps(ready: readonly Advice[], config: Config): NextStep[] {
  const stepOf = ({ module }: Advice) => ({
    what: `Make ${module} live, in Pi`,
    command: `/jev live ${module} --save`,
  });
  const guards = ready.filter(({ module, mode }) => ["gate", "shield"].includes(module) && mode === "shadow");
  const hasLive = MODULE_NAMES.some((module) => modeOf(config, module) === "live");
  if (config.preset !== "observe" || hasLive || guards.length < 2) return ready.map(stepOf);
  const others = ready.filter((each) => !guards.includes(each));
  return [
    { what: "Make gate, shield and undo live, in Pi", command: "/jev preset guard --save" },
    ...others.map(stepOf),
  ];
}

function moveStep({ key, from, to }: Move): NextStep {
  const path = key.split(".");
  return {
    what: `Move ${path.at(-1)} from ${from} to ${to}, in jev.json`,
    command: JSON.stringify(layerOf([[path, to]])),
  };
}

/** A step in Pi about these modules, if there are any. */
function stepFor(advice: readonly Advice[], what: string, command: string): NextStep | false {
  const names = new Intl.ListFormat("en").format(advice.map(({ module }) => module));
  return advice.length > 0 && { what: `${what} ${names}, in Pi`, command };
}

/** Never a step that the config in force has taken, and never one that lowers a module. */
export function nextSteps({ advice }: Recommendation, config: Config, evidence: Evidence = {}): NextStep[] {
  const secrets = evidence.audit?.shield.secrets ?? 0;
  const replacing = secrets > 0 && {
    what: `Replace the ${counted(secrets, "secret")} found, if real. The session files hold the values`,
  };
  if (!config.enabled) return applying([replacing, { what: "Switch pi-jev on, in Pi", command: "/jev on --save" }]);

  const ready = advice.filter((each) => isReady(each, evidence));
  const waiting = advice.filter((each) => !ready.includes(each));
  const failing = waiting.filter(({ action }) => action === "hold");
  const unlabelled = waiting.filter(({ action, isIdle }) => action === "collect" && !isIdle);
  const idle = waiting.filter(({ isIdle }) => isIdle);
  const moves = [evidence.move, ...advice.map(({ move }) => move)];
  const holding = applying(moves).filter(({ holds }) => holds);
  // One threshold of a module is moved at a time, since each was fitted with the others as they are.
  const byModule = Map.groupBy(holding, ({ key }) => key.split(".")[1]);
  const firstMoves = [...byModule.values()].flatMap((own) => own.slice(0, 1));
  const hasLive = advice.some(({ mode }) => mode === "live");
  const steps = applying([
    replacing,
    ...liveSteps(ready, config),
    ...firstMoves.map(moveStep),
    stepFor(failing, "See what goes wrong in", "/jev calibrate"),
    stepFor(unlabelled, "Label decisions of", "/jev review"),
    stepFor(idle, "Add a provider for", "/jev setup"),
    evidence.audit && hasLive && { what: "See what the live modules have done, in Pi", command: "/jev stats" },
  ]);
  return steps.length > 0 ? steps : [{ what: "Your labels call for no change" }];
}
