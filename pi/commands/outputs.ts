// The subcommands for output that was withheld or trimmed.

import { releasedMark } from "../../src/events/marks.ts";
import { columns, counted } from "../../src/events/text.ts";
import type { Runtime } from "../../src/modules/runtime.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { readOutput, type SavedOutput } from "../../src/store/outputs.ts";
import { type Subcommand, UsageError } from "./subcommand.ts";

async function saved({ folders, config }: Runtime, word: string | undefined): Promise<SavedOutput> {
  if (word === undefined) throw new UsageError("expected the id of a saved output. /jev show lists them.");
  const output = await readOutput(folders.outputs, word.toLowerCase().replace(/\.txt$|\.$/, ""));
  if (output) return output;
  const days = counted(config.telemetry.retentionDays, "day");
  throw new UsageError(`there is no saved output "${word}". Outputs are kept for ${days}.`);
}

const show: Subcommand = {
  name: "show",
  usage: "[id]",
  about: "a withheld or trimmed output, or a list of them",
  async run({ words: [word], session: { runtime } }) {
    if (word === undefined) {
      const rows = runtime.withheld.list().map(({ id, tool, decision }) => [id, tool, `/jev explain ${decision}`]);
      if (rows.length === 0) return ["Nothing is being withheld from this run."];
      return ["Withheld in this run:", ...columns(rows, "  "), "/jev show ID displays one."];
    }
    const { id, path, text, withheldFrom } = await saved(runtime, word);
    const rest = text.length - LIMITS.shownChars;
    return [
      withheldFrom === undefined
        ? `Output ${id}:`
        : `Output ${id}, withheld from the agent. /jev release ${id} hands it over.`,
      "",
      text.slice(0, LIMITS.shownChars).replaceAll("\r\n", "\n").replaceAll("\t", "  "),
      rest > 0 && `${counted(rest, "more character")} are in ${path}`,
    ];
  },
};

const release: Subcommand = {
  name: "release",
  usage: "<id>",
  about: "hand a withheld output to the agent, as a false alarm",
  async run({ words: [word], session: { runtime }, pi, ctx }) {
    const output = await saved(runtime, word);
    const { id, text, withheldFrom } = output;
    if (withheldFrom === undefined)
      return [`Output ${id} is not being withheld. The agent can read it in ${output.path}`];
    runtime.withheld.release(output, withheldFrom);
    const content = `${releasedMark(id)}\n${text}`;
    pi.sendMessage({ customType: "jev-released", content, display: false }, { deliverAs: "steer" });
    const when = ctx.isIdle() ? "with your next message" : "after its current step";
    return [`Released output ${id}, and recorded a false alarm. The agent gets it ${when}.`];
  },
};

export const outputsCommands: readonly Subcommand[] = [show, release];
