import type {
  BeforeAgentStartEvent,
  ExtensionAPI,
  ExtensionContext,
  ToolExposure,
} from "@earendil-works/pi-coding-agent";
import { TOOLS, type ToolName } from "../../src/events/modules.ts";
import { isWrapper } from "../../src/host/calls.ts";
import type { Runtime } from "../../src/modules/runtime.ts";
import { modeOf } from "../../src/policy/config.ts";
import { maySendFrom } from "../../src/policy/residency.ts";
import { deadlineIn, within } from "../../src/runtime/deadline.ts";
import { sentSoFar } from "../binding.ts";
import type { Extension } from "../extension.ts";
import type { Session } from "../session.ts";
import { definitionOf, promptSection } from "./definitions.ts";

/** A stored key can be a command that Pi runs. One that takes longer leaves the tools as they are. */
const KEY_LOOKUP_MS = 1000;

async function wanted({ config, host, asker, toolUse }: Runtime): Promise<readonly ToolName[]> {
  if (!config.enabled || !config.tools.enabled) return [];
  const lookUp = async (): Promise<readonly ToolName[]> => {
    const canAsk = maySendFrom(config, host.place) && (await asker.providers({ use: "tools" })).length > 0;
    const usable = (tool: ToolName) => canAsk || (tool === "jev_gate" && modeOf(config, "gate") === "live");
    return TOOLS.filter((tool) => usable(tool) && !config.tools.exclude.includes(tool));
  };
  return within({ deadline: deadlineIn(KEY_LOOKUP_MS) }, lookUp, () => toolUse.offered);
}

function exposureOf(tool: ToolName, pi: ExtensionAPI): ToolExposure {
  const findable = pi.getActiveTools().some((tool) => isWrapper({ tool }));
  return tool === "find_code" && findable ? "deferred" : "direct";
}

/** Which of our tools the agent has. Pi is touched only where something has changed, since that costs the prompt cache. */
export class ToolOffer {
  readonly #extension: Extension;
  readonly #registered = new Map<ToolName, ToolExposure>();
  /** Whether the tools on offer have been set for this branch. */
  #isSettled = false;

  constructor(extension: Extension) {
    this.#extension = extension;
  }

  /** At the start of a session, and after a move in the tree. */
  offerAfresh(session: Session, ctx: ExtensionContext): Promise<void> {
    this.#isSettled = false;
    session.onApplied ??= () => this.#offer(session, ctx);
    return this.#offer(session, ctx);
  }

  /** Puts the tools into the system prompt. A login since the last prompt fires no event of its own. */
  async describe(
    { systemPromptOptions: options }: BeforeAgentStartEvent,
    session: Session,
    ctx: ExtensionContext,
  ): Promise<undefined> {
    await this.#offer(session, ctx);
    const { isFixed, sections } = sentSoFar(ctx, "prompt");
    if (isFixed) {
      // Pi puts a section between two lines that hold its tags.
      if (sections.jev_tools) options.sections.jev_tools = sections.jev_tools.split("\n").slice(1, -1).join("\n");
      return;
    }
    const { config, toolUse } = session.runtime;
    if (!config.tools.prompt || toolUse.offered.length === 0) return;
    options.sections.jev_tools = promptSection(toolUse.offered, this.#registered.get("find_code") === "deferred");
  }

  async #offer(session: Session, ctx: ExtensionContext): Promise<void> {
    const { pi, runtime } = session;
    const registered = this.#registered;
    const sent = sentSoFar(ctx, "tools");
    if (sent.isFixed && this.#isSettled) return;
    this.#isSettled = true;
    const wish = await wanted(runtime);
    // A deferred tool is not sent until the agent has searched for it.
    const wasSent = (tool: ToolName): boolean =>
      sent.tools.includes(tool) || (wish.includes(tool) && exposureOf(tool, pi) === "deferred");
    const names = sent.isFixed ? TOOLS.filter(wasSent) : wish;
    if (names.length === 0 && registered.size === 0) return;
    for (const tool of TOOLS) {
      const exposure = names.includes(tool) ? exposureOf(tool, pi) : "hidden";
      if (exposure === (registered.get(tool) ?? "hidden")) continue;
      // Pi cannot unregister a tool, only hide it.
      pi.registerTool({ ...definitionOf(tool, this.#extension), exposure });
      registered.set(tool, exposure);
    }
    // What `pi -xt` or `--tools` leaves out is not offered, whatever was registered.
    const [active, known] = [pi.getActiveTools(), pi.getAllTools().map(({ name }) => name)];
    runtime.toolUse.offered = names.filter((tool) =>
      (registered.get(tool) === "deferred" ? known : active).includes(tool),
    );
  }
}
