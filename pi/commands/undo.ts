import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { visible } from "../../src/events/text.ts";
import {
  declineLines,
  historyOf,
  isActionable,
  nothingTo,
  type Offer,
  offerFor,
  previewLines,
  requestOf,
  resultLines,
} from "../../src/modules/undo/offer.ts";
import { leftLines, summaryOf } from "../../src/modules/undo/wording.ts";
import type { Request } from "../../src/workspace/history.ts";
import { show } from "../display.ts";
import type { Session } from "../session.ts";
import { parseOptions } from "./options.ts";
import { type Invocation, type Subcommand, UsageError } from "./subcommand.ts";

const [YES, NO] = ["Yes", "No"];

/** Shows a restore, and makes it on a yes. Undefined when there is nothing to take back. */
export async function offerRestore(
  { runtime }: Session,
  ctx: ExtensionContext,
  kind: Offer["kind"],
  request: Request,
  isAgreed = false,
): Promise<string[] | undefined> {
  const workspace = await runtime.undo.use((recording) => recording.workspace);
  const { root } = workspace.place;
  const offer = await runtime.undo.use(() =>
    offerFor(workspace, kind, { ...request, session: runtime.host.session.id }),
  );
  if (!offer) return undefined;
  // After a move in the tree there is then nothing to ask, but the files are not as the conversation has them.
  if (request.calls && offer.changes.length === 0)
    return offer.left.length > 0 ? leftLines(offer.left, root) : undefined;
  if (!isAgreed || !isActionable(offer)) {
    const preview = await previewLines(workspace, offer);
    if (!isActionable(offer)) return [...preview, ...declineLines(offer, isAgreed || ctx.hasUI, "/jev")];
    if (!ctx.hasUI) return [...preview, "Nothing was changed. Add --yes to do it."];
    show(ctx, preview);
    const what = summaryOf(offer.changes, root);
    const question = request.calls ? `take the files back too? (${what})` : `${offer.kind} this? (${what})`;
    // After a move in the tree nobody has asked for a restore, so a stray Enter must not make one.
    const options = request.calls ? [NO, YES] : [YES, NO];
    const timeout = (ctx.mode !== "tui" && runtime.config.modules.gate.dialogTimeoutMs) || undefined;
    if ((await ctx.ui.select(visible(`pi-jev: ${question}`), options, { timeout })) !== YES)
      return ["Nothing was changed."];
  }
  return resultLines(offer, await runtime.undo.use((recording) => recording.accept(offer)), root, "/jev");
}

async function run(
  { session, ctx }: Invocation,
  kind: Offer["kind"],
  request: Request,
  yes?: boolean,
): Promise<string[]> {
  if (!ctx.isIdle())
    throw new Error("the agent is still at work. Stop it first, so that it does not write over the restore.");
  return (
    (await offerRestore(session, ctx, kind, request, yes)) ?? [nothingTo(kind, request, session.runtime.undo.isLive)]
  );
}

const flag = { type: "boolean" } as const;

const undo: Subcommand = {
  name: "undo",
  usage: "[--prompt] [--list] [--yes] [id] [path…]",
  about: "show what the last changing call did, and put it back",
  complete: () => ["--prompt", "--list", "--yes"],
  async run(invocation) {
    const { values, positionals } = parseOptions(invocation, { prompt: flag, list: flag, yes: flag });
    const workspace = await invocation.session.runtime.undo.use((recording) => recording.workspace);
    if (values.list) return (await historyOf(workspace)).lines;
    return run(invocation, "undo", { prompt: values.prompt, ...requestOf(workspace, positionals) }, values.yes);
  },
};

const redo: Subcommand = {
  name: "redo",
  usage: "[--yes]",
  about: "reverse the last undo",
  run(invocation) {
    const { values, positionals } = parseOptions(invocation, { yes: flag });
    if (positionals[0]) throw new UsageError(`did not expect "${positionals[0]}".`);
    return run(invocation, "redo", {}, values.yes);
  },
};

export const undoCommands: readonly Subcommand[] = [undo, redo];
