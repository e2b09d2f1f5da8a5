import type { BeforeAgentStartEvent, ToolExposure } from "@earendil-works/pi-coding-agent";
import { TOOLS, type ToolName } from "../../src/events/modules.ts";
import { isWrapper } from "../../src/host/calls.ts";
import { sentSoFar } from "../binding.ts";
import type { Session } from "../session.ts";
import { definitionOf, promptSection } from "./definitions.ts";

/** Registers our tools. Pi is touched only where something has changed, since that costs the prompt cache. */
export class ToolOffer {
  readonly #session: Session;
  #registered = new Map<ToolName, ToolExposure>();
  /** Whether the tools on offer have been set for this branch. */
  #isSettled = false;
  /** No model has the tools before the first prompt, so they are logged from then on, and an idle Pi leaves no log. */
  #isInUse = false;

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
    const { ctx, runtime } = this.#session;
    const { config, stream, toolUse } = runtime;
    await this.offer();
    if (!this.#isInUse && toolUse.offered.length > 0) stream.log("offer-tools", "tools");
    this.#isInUse = true;

    const { isFixed, sections } = sentSoFar(ctx, "prompt");
    if (isFixed) {
      // Pi puts a section between two lines that hold its tags.
      if (sections.jev_tools) options.sections.jev_tools = sections.jev_tools.split("\n").slice(1, -1).join("\n");
      return;
    }
    if (!config.tools.prompt || toolUse.offered.length === 0) return;
    stream.log("add-guideline", "tools");
    options.sections.jev_tools = promptSection(toolUse.offered, this.#registered.get("find_code") === "deferred");
  }

  async offer(): Promise<void> {
    const { pi, ctx, runtime } = this.#session;
    const sent = sentSoFar(ctx, "tools");
    if (sent.isFixed && this.#isSettled) return;
    this.#isSettled = true;

    const canSearch = pi.getActiveTools().some((tool) => isWrapper({ tool }));
    const exposures = await runtime.toolUse.toOffer(sent.isFixed ? sent.tools : undefined, canSearch);
    const changed = TOOLS.filter((tool) => exposures.get(tool) !== this.#registered.get(tool));
    if (this.#isInUse && changed.length > 0) runtime.stream.log("offer-tools", "tools");
    // Pi cannot unregister a tool, only hide it.
    for (const tool of changed)
      pi.registerTool({ ...definitionOf(tool, runtime), exposure: exposures.get(tool) ?? "hidden" });
    this.#registered = exposures;

    // What `pi -xt` or `--tools` leaves out is not offered, whatever was registered.
    const active = pi.getActiveTools();
    const known = pi.getAllTools().map(({ name }) => name);
    const isThere = (tool: ToolName): boolean => (exposures.get(tool) === "deferred" ? known : active).includes(tool);
    runtime.toolUse.offered = [...exposures.keys()].filter(isThere);
  }
}
