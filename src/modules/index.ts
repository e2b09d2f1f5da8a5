// Every module, listed once.

import type { Decision } from "../events/steps.ts";
import type { CaseName } from "../events/vocabulary.ts";
import { addMachine } from "../machines/index.ts";
import { required } from "../machines/machine.ts";
import { context } from "./context/module.ts";
import { gate } from "./gate/module.ts";
import { isFrom, type Module } from "./module.ts";
import { placeholders } from "./placeholders/module.ts";
import { prune } from "./prune/module.ts";
import { router } from "./router/module.ts";
import { shield } from "./shield/module.ts";
import { undo } from "./undo/module.ts";
import { watchdog } from "./watchdog/module.ts";

const modules: Module[] = [];

/** From now on it runs, logs and replays, and shows in status, stats and the viewer. */
export function addModule<N extends CaseName>(module: Module<N>): void {
  const listed = module as unknown as Module;
  modules.push(listed);
  addMachine(listed.machine);
}

for (const module of [router, gate, shield, prune, context, watchdog, placeholders, undo]) addModule(module as Module);

export function allModules(): readonly Module[] {
  return modules;
}

/** Of the modules that the user can switch. */
export function moduleNames(): string[] {
  const switched = modules.filter(({ isAlwaysOn }) => !isAlwaysOn);
  return [...new Set(switched.map(({ name }) => name))];
}

export function partsOf(name: string): Module[] {
  return modules.filter((module) => module.name === name);
}

/** The module that gave a verdict. Its parts describe a verdict alike, so the first stands for them all. */
export function moduleOf({ module }: { module: string }): Module {
  return required(partsOf(module)[0]);
}

/** The very part that decided a case. */
export function deciderOf(decision: Decision): Module {
  return modules.find((module) => isFrom(module, decision)) ?? moduleOf(decision.verdict);
}
