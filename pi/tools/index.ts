import type { BeforeAgentStartEvent, ToolExposure } from "@earendil-works/pi-coding-agent";
import { TOOLS, type ToolName } from "../../src/events/modules.ts";
import { isWrapper } from "../../src/host/calls.ts";
import { deadlineIn, within } from "../../src/runtime/deadline.ts";
import { sentSoFar } from "../binding.ts";
import type { Session } from "../session.ts";
import { definitionOf, promptSection } from "./definitions.ts";

/** A stored key can be a command that Pi runs. One that takes longer leaves the tools as they are. */
const KEY_LOOKUP_MS = 1000;

/** Registers our tools. Pi is touched only where something has changed, since that costs the prompt cache. */
export class ToolOffer {
  readonly #session: Session;
  readonly #registered = new Map<ToolName, ToolExposure>();
  /** Whether the tools on offer have been set for this branch. */
  #isSettled = false;

  constructor(session: Session) {
    this.#session = session;
  }

  /** At the start of a session, and after a move in the tree. */
  offerAfresh(): Promise<void> {
    this.#isSettled = false;
    return this.offer();
  }

  /** Puts the tools into the system prompt. A login since the last prompt fires no event of its own. */
  async describe({ systemPromptOptions: options }: BeforeAgentStartEvent): Promise<void> {
    await this.offer();
    const { isFixed, sections } = sentSoFar(this.#session.ctx, "prompt");
    if (isFixed) {
      // Pi puts a section between two lines that hold its tags.
      if (sections.jev_tools) options.sections.jev_tools = sections.jev_tools.split("\n").slice(1, -1).join("\n");
      return;
    }
    const { config, toolUse } = this.#session.runtime;
    if (!config.tools.prompt || toolUse.offered.length === 0) return;
    options.sections.jev_tools = promptSection(toolUse.offered, this.#registered.get("find_code") === "deferred");
  }

  async offer(): Promise<void> {
    const { pi, ctx, runtime } = this.#session;
    const { toolUse } = runtime;
    const registered = this.#registered;
    const sent = sentSoFar(ctx, "tools");
    if (sent.isFixed && this.#isSettled) return;
    this.#isSettled = true;
    const limit = { deadline: deadlineIn(KEY_LOOKUP_MS) };
    const usable = await within(
      limit,
      () => toolUse.usable(),
      () => toolUse.offered,
    );
    const canSearch = pi.getActiveTools().some((tool) => isWrapper({ tool }));
    const exposureOf = (tool: ToolName): ToolExposure => (tool === "find_code" && canSearch ? "deferred" : "direct");
    // A deferred tool is not sent until the agent has searched for it.
    const wasSent = (tool: ToolName): boolean =>
      sent.tools.includes(tool) || (usable.includes(tool) && exposureOf(tool) === "deferred");
    const names = sent.isFixed ? TOOLS.filter(wasSent) : usable;
    for (const tool of TOOLS) {
      const exposure = names.includes(tool) ? exposureOf(tool) : "hidden";
      if (exposure === (registered.get(tool) ?? "hidden")) continue;
      // Pi cannot unregister a tool, only hide it.
      pi.registerTool({ ...definitionOf(tool, runtime), exposure });
      registered.set(tool, exposure);
    }
    // What `pi -xt` or `--tools` leaves out is not offered, whatever was registered.
    const [active, known] = [pi.getActiveTools(), pi.getAllTools().map(({ name }) => name)];
    toolUse.offered = names.filter((tool) => (exposureOf(tool) === "deferred" ? known : active).includes(tool));
  }
}
