import type { ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { DEFAULT_PRESET } from "../../src/policy/config.ts";
import { entryOf } from "../../src/store/session-entries.ts";
import { announce, notify } from "../display.ts";
import type { Extension } from "../extension.ts";
import { askFirstQuestion } from "../first-question.ts";
import { firstRunNotice } from "../first-run.ts";
import { publishAndSetTools } from "../loadout.ts";
import { Session } from "../session.ts";
import { SessionRules } from "../session-rules.ts";
import { Settings } from "../settings.ts";

const LAPSED = "the /jev changes of the last session do not hold in this one. Add --save to a change to keep it.";

/** Long enough for Pi to draw its screen, and shorter than a model takes to make its first call. */
const WARM_AFTER_MS = 250;

export function publishBranch(_: unknown, session: Session, ctx: ExtensionContext): Promise<unknown> {
  return publishAndSetTools({ type: "branch.moved", entries: ctx.sessionManager.getBranch().map(entryOf) }, session);
}

/** The notice says what is enforced, so it waits for the answer. Pi shows only the last of two notices in a row. */
async function greet(session: Session, ctx: ExtensionContext): Promise<void> {
  const { runtime } = session;
  const saved = await askFirstQuestion(session, ctx);
  runtime.scheduler.later(async () => {
    const { policy, layers } = session.settings.loaded;
    const isNamed = [policy?.floor.layer, ...Object.values(layers)].some((layer) => layer?.preset);
    const isDefault = !saved && !isNamed && runtime.config.preset === DEFAULT_PRESET;
    const text = [await firstRunNotice(runtime, isDefault), saved].filter(Boolean).join("\n");
    if (text) notify(ctx, { level: "info", text });
  });
}

export async function closeSession(extension: Extension, reason: string): Promise<void> {
  const { session } = extension;
  extension.session = undefined;
  await session?.runtime.close(reason);
  await session?.exporter?.close();
}

function tellOfSettings({ loaded, lapsed }: Settings, rules: SessionRules, ctx: ExtensionContext): void {
  for (const text of loaded.errors) notify(ctx, { level: "error", text });
  for (const text of loaded.warnings) notify(ctx, { level: "warning", text });
  if (loaded.loosened) announce(ctx, { level: "warning", text: loaded.loosened });
  if (lapsed || rules.lapsed) notify(ctx, { level: "warning", text: LAPSED });
}

export async function openSession(
  extension: Extension,
  { reason }: SessionStartEvent,
  ctx: ExtensionContext,
): Promise<void> {
  const { pi, policyFile } = extension;
  await closeSession(extension, reason);
  const settings = new Settings(pi, ctx, reason, policyFile);
  const rules = new SessionRules(pi, ctx, reason === "fork");
  tellOfSettings(settings, rules, ctx);
  extension.unstarted = settings.config;
  const session = new Session(pi, ctx, settings, rules);
  extension.session = session;
  extension.unstarted = undefined;
  const { runtime, statusLine } = session;
  await runtime.stream.publish({ type: "session.opened", entries: ctx.sessionManager.getEntries().map(entryOf) });
  await publishBranch(undefined, session, ctx);
  runtime.scheduler.later(async () => {
    await statusLine.refresh();
    await runtime.sweep();
  });
  // No hook and no shutdown waits for the answer.
  greet(session, ctx).catch((error) => notify(ctx, { level: "error", text: error.message }));
  const warm = (): void => {
    // The end of the session does not wait for this.
    if (extension.session === session) runtime.warm().catch((error) => runtime.bus.reportFault(error));
  };
  setTimeout(warm, WARM_AFTER_MS).unref();
}

export async function publishTools(_: unknown, { pi, runtime, statusLine }: Session): Promise<void> {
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
}
