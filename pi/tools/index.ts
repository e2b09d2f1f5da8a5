import type { ExtensionAPI, ExtensionContext, ToolExposure } from "@earendil-works/pi-coding-agent";
import { TOOLS, type ToolName } from "../../src/events/modules.ts";
import { isWrapper } from "../../src/host/calls.ts";
import type { Runtime } from "../../src/modules/runtime.ts";
import { modeOf } from "../../src/policy/config.ts";
import { maySendFrom } from "../../src/policy/residency.ts";
import { deadlineIn, within } from "../../src/runtime/deadline.ts";
import type { Chances } from "../../src/tools/chances.ts";
import { sentSoFar } from "../binding.ts";
import { callOf } from "../calls.ts";
import type { Extension } from "../extension.ts";
import { textsOf } from "../messages.ts";
import type { Session } from "../session.ts";

/** A stored key can be a command that Pi runs. One that takes longer leaves the tools as they are. */
const KEY_LOOKUP_MS = 1000;

async function wanted({ config, host, asker, toolUse }: Runtime): Promise<readonly ToolName[]> {
  if (!config.enabled || !config.tools.enabled) return [];
  const lookUp = async (): Promise<readonly ToolName[]> => {
    const canAsk = maySendFrom(config, host.place) && (await asker.providers()).length > 0;
    const usable = (tool: ToolName) => canAsk || (tool === "jev_gate" && modeOf(config, "gate") === "live");
    return TOOLS.filter((tool) => usable(tool) && !config.tools.exclude.includes(tool));
  };
  return within({ deadline: deadlineIn(KEY_LOOKUP_MS) }, lookUp, () => toolUse.offered);
}

function exposureOf(tool: ToolName, pi: ExtensionAPI): ToolExposure {
  const findable = pi.getActiveTools().some((tool) => isWrapper({ tool }));
  return tool === "find_code" && findable ? "deferred" : "direct";
}

export function registerTools(extension: Extension): void {
  const { pi } = extension;
  const registered = new Map<ToolName, ToolExposure>();
  /** Whether the tools on offer have been set for this branch. */
  let settled = false;
  const watchers = new WeakMap<Session, Chances>();

  /** Touches Pi only where something has changed, since a change of tools costs the prompt cache. */
  const offer = async (session: Session, ctx: ExtensionContext): Promise<void> => {
    const { runtime } = session;
    const sent = sentSoFar(ctx, "tools");
    if (sent.isFixed && settled) return;
    settled = true;
    const wish = await wanted(runtime);
    // A deferred tool is not sent until the agent has searched for it.
    const wasSent = (tool: ToolName): boolean =>
      sent.tools.includes(tool) || (wish.includes(tool) && exposureOf(tool, pi) === "deferred");
    const names = sent.isFixed ? TOOLS.filter(wasSent) : wish;
    if (names.length === 0 && registered.size === 0) return;
    const [{ definitionOf }, { Chances }] = await Promise.all([
      import("./definitions.ts"),
      import("../../src/tools/chances.ts"),
    ]);
    if (!watchers.has(session)) watchers.set(session, new Chances(runtime));
    for (const tool of TOOLS) {
      const exposure = names.includes(tool) ? exposureOf(tool, pi) : "hidden";
      if (exposure === (registered.get(tool) ?? "hidden")) continue;
      // Pi cannot unregister a tool, only hide it.
      pi.registerTool({ ...definitionOf(tool, extension), exposure });
      registered.set(tool, exposure);
    }
    // What `pi -xt` or `--tools` leaves out is not offered, whatever was registered.
    const [active, known] = [pi.getActiveTools(), pi.getAllTools().map(({ name }) => name)];
    runtime.toolUse.offered = names.filter((tool) =>
      (registered.get(tool) === "deferred" ? known : active).includes(tool),
    );
  };

  pi.on(
    "session_start",
    extension.guarded((_, session, ctx) => {
      session.onApplied = () => offer(session, ctx);
      return offer(session, ctx);
    }),
  );
  pi.on(
    "session_tree",
    extension.guarded((_, session, ctx) => {
      settled = false;
      return offer(session, ctx);
    }),
  );
  // A login since the last prompt fires no event of its own.
  pi.on(
    "before_agent_start",
    extension.guarded(async ({ systemPromptOptions: options }, session, ctx) => {
      await offer(session, ctx);
      const { isFixed, sections } = sentSoFar(ctx, "prompt");
      if (isFixed) {
        // Pi puts a section between two lines that hold its tags.
        if (sections.jev_tools) options.sections.jev_tools = sections.jev_tools.split("\n").slice(1, -1).join("\n");
        return;
      }
      const { config, toolUse } = session.runtime;
      if (!config.tools.prompt || toolUse.offered.length === 0) return;
      const { promptSection } = await import("./definitions.ts");
      options.sections.jev_tools = promptSection(toolUse.offered, registered.get("find_code") === "deferred");
    }),
  );
  pi.on(
    "tool_result",
    extension.guarded((event, session) => {
      if (event.isError || session.runtime.toolUse.offered.length === 0) return undefined;
      const { content, structuredContent } = event;
      const hint = watchers.get(session)?.note(callOf(event), textsOf(content).join("\n"));
      return hint ? { content: [...content, { type: "text" as const, text: hint }], structuredContent } : undefined;
    }),
  );
  pi.on(
    "agent_settled",
    extension.guarded((_, session) => watchers.get(session)?.close()),
  );
}
