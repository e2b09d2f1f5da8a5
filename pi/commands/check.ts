import { checkLines } from "../../src/commands/check.ts";
import { policyWarnings } from "../../src/commands/config.ts";
import { check as inShell } from "../../src/commands/index.ts";
import { bashCall } from "../../src/host/calls.ts";
import { observe } from "../../src/modules/gate/judging.ts";
import { analyse } from "../../src/modules/gate/subject.ts";
import { type Subcommand, UsageError } from "./subcommand.ts";

export const check: Subcommand = {
  ...inShell,
  usage: "<command>",
  async run({ rest, session: { runtime } }) {
    // No shell has been here to take off the quotes that `pi-jev check` needs.
    const command = /^'([^']*)'$|^"([^"]*)"$/.exec(rest)?.slice(1).join("") ?? rest;
    if (!command) throw new UsageError("there is no command to check.");
    const policy = runtime.config.modules.gate;
    const orders = policy.promptOrders ? runtime.orders.all : [];
    const call = bashCall(command);
    const analysis = analyse(call, runtime.host, policy, orders, [], await observe(call, [], runtime));
    return [...checkLines(analysis), ...policyWarnings(policy)];
  },
};
