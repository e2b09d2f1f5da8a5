// Every machine by name, and the schemas by which their logs are read. Each module adds its own.

import * as v from "valibot";
import { COMMON_EVENTS, type JevEvent } from "../events/events.ts";
import type { EventSchema, OpeningEvent } from "../events/vocabulary.ts";
import { callMachine } from "./call/chart.ts";
import { budgetMachine } from "./health/budget.ts";
import { healthMachine } from "./health/chart.ts";
import type { CaseMachine, Machine } from "./machine.ts";
import { memoryMachine } from "./memory/chart.ts";
import { resultMachine } from "./result/chart.ts";

/** The machines that put the work on one call or result in order. */
export const FLOW_MACHINES: readonly Machine[] = [callMachine, resultMachine];
/** The machines that decide no case. */
export const SERVICE_MACHINES: readonly Machine[] = [...FLOW_MACHINES, healthMachine, budgetMachine, memoryMachine];
const deciding = new Map<string, CaseMachine>();
const events = new Map<string, EventSchema>(COMMON_EVENTS.map((schema) => [schema.entries.type.literal, schema]));
const openingTypes = new Set<string>();

export function addMachine(machine: CaseMachine): void {
  const { openings, results } = machine.schemas;
  deciding.set(machine.name, machine);
  for (const schema of [...openings, ...results]) events.set(schema.entries.type.literal, schema);
  for (const schema of openings) openingTypes.add(schema.entries.type.literal);
}

export function allMachines(): Machine[] {
  return [...deciding.values(), ...SERVICE_MACHINES];
}

/** An actor is named after its machine: `router`, `gate:12`. */
const machineNameOf = (actor: string): string => actor.split(":")[0] as string;

/** Undefined for a machine that this release does not have. */
export function machineOf(actor: string): Machine | undefined {
  const name = machineNameOf(actor);
  return deciding.get(name) ?? SERVICE_MACHINES.find((machine) => machine.name === name);
}

export function isOpening(event: JevEvent): event is OpeningEvent {
  return openingTypes.has(event.type);
}

export const LOG_SCHEMAS: {
  event(type: string): v.GenericSchema<unknown, JevEvent> | undefined;
  verdict(actor: string): v.GenericSchema;
} = {
  event: (type) => events.get(type) as v.GenericSchema<unknown, JevEvent> | undefined,
  verdict: (actor) => deciding.get(machineNameOf(actor))?.schemas.verdict ?? v.never(),
};
