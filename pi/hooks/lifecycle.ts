import type { ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { DEFAULT_PRESET } from "../../src/policy/config.ts";
import { entryOf } from "../../src/store/session-entries.ts";
import { announce, notify } from "../display.ts";
import type { Extension } from "../extension.ts";
import { askFirstQuestion } from "../first-question.ts";
import { firstRunNotice } from "../first-run.ts";
import { Session } from "../session.ts";
import { SessionRules } from "../session-rules.ts";
import { Settings } from "../settings.ts";

const LAPSED = "the /jev changes of the last session do not hold in this one. Add --save to a change to keep it.";

/** Long enough for Pi to draw its screen, and shorter than a model takes to make its first call. */
const WARM_AFTER_MS = 250;

function publishBranch({ runtime }: Session, ctx: ExtensionContext): Promise<unknown> {
  return runtime.stream.publish({ type: "branch.moved", entries: ctx.sessionManager.getBranch().map(entryOf) });
}

/** The notice says what is enforced, so it waits for the answer. Pi shows only the last of two notices in a row. */
async function greet(session: Session, ctx: ExtensionContext): Promise<void> {
  const { runtime } = session;
  const saved = await askFirstQuestion(session, ctx);
  runtime.scheduler.later(async () => {
    const { policy, layers } = session.settings.loaded;
    const isNamed = [policy?.floor.layer, ...Object.values(layers)].some((layer) => layer?.preset);
    const text = [await firstRunNotice(runtime, !saved && !isNamed && runtime.config.preset === DEFAULT_PRESET), saved]
      .filter(Boolean)
      .join("\n");
    if (text) notify(ctx, { level: "info", text });
  });
}

export function hookLifecycle(extension: Extension, policyFile?: string): void {
  const { pi } = extension;

  let warming: NodeJS.Timeout | undefined;

  const close = async (): Promise<void> => {
    clearTimeout(warming);
    const { session } = extension;
    extension.session = undefined;
    await session?.runtime.close();
    await session?.exporter?.close();
  };

  const open = async ({ reason }: SessionStartEvent, ctx: ExtensionContext): Promise<void> => {
    await close();
    const settings = new Settings(pi, ctx, reason, policyFile);
    const { errors, warnings, loosened } = settings.loaded;
    for (const text of errors) notify(ctx, { level: "error", text });
    for (const text of warnings) notify(ctx, { level: "warning", text });
    if (loosened) announce(ctx, { level: "warning", text: loosened });
    const rules = new SessionRules(pi, ctx, reason === "fork");
    if (settings.lapsed || rules.lapsed) notify(ctx, { level: "warning", text: LAPSED });
    extension.unstarted = settings.config;
    const session = new Session(pi, ctx, settings, rules);
    extension.session = session;
    extension.unstarted = undefined;
    const { runtime, statusLine } = session;
    await runtime.stream.publish({ type: "session.opened", entries: ctx.sessionManager.getEntries().map(entryOf) });
    await publishBranch(session, ctx);
    runtime.scheduler.later(async () => {
      await statusLine.refresh();
      await runtime.sweep();
    });
    // No hook and no shutdown waits for the answer.
    greet(session, ctx).catch((error) => notify(ctx, { level: "error", text: error.message }));
    warming = setTimeout(() => runtime.scheduler.later(() => runtime.warm()), WARM_AFTER_MS).unref();
  };

  pi.on("session_start", (event, ctx) =>
    open(event, ctx).catch((error) => notify(ctx, { level: "error", text: `could not start: ${error}` })),
  );
  pi.on("session_shutdown", extension.guarded(close));
  pi.on(
    "session_tree",
    extension.guarded(async (_, session, ctx) => void (await publishBranch(session, ctx))),
  );
  pi.on(
    "agent_start",
    extension.guarded(async (_, { runtime, statusLine }) => {
      runtime.scheduler.later(() => statusLine.refresh());
      const active = pi.getActiveTools();
      const tools = pi
        .getAllTools()
        .filter(({ name }) => active.includes(name))
        .map(({ name, parameters }) => ({
          tool: name,
          parameters: Object.keys((parameters as { properties?: object } | undefined)?.properties ?? {}),
        }));
      await runtime.stream.publish({ type: "tools.offered", tools });
    }),
  );
}
