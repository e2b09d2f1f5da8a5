import { existsSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { DEFAULT_PRESET } from "../src/policy/config.ts";
import { settingsOf } from "../src/policy/layers.ts";
import { fromHome } from "../src/policy/paths.ts";
import type { PresetName } from "../src/policy/presets.ts";
import { type Offer, offersFor } from "./offer.ts";
import type { Session } from "./session.ts";
import { type Prompt, promptInTerminal } from "./terminal-dialog.ts";

interface Answer {
  preset: PresetName;
  offer?: Offer;
}

/** Enter alone takes the first option, which sends nothing. */
function questionWith(offer: Offer | undefined): Prompt<Answer> {
  const model = offer?.entry.model;
  const asking = offer && {
    label: `Protect me, and ask ${model}`,
    value: { preset: "guard" as const, offer },
    allows: true,
  };
  return {
    title: "pi-jev: undo, the gate and the shield are on.",
    body: [
      "Protect: asks before risky calls, masks secrets, keeps an undo.",
      "Shadow: logs what it would have done, and changes nothing.",
    ].join("\n"),
    note: offer
      ? `Ask: a model judges what the rules cannot. ${offer.terms.join(" ")}`
      : "Neither needs a key. /jev preset changes your answer later.",
    escape: "stay protected",
    options: [
      { label: offer ? "Protect me, and send nothing" : "Protect me (recommended)", value: { preset: "guard" } },
      { label: "Shadow only", value: { preset: "observe" }, allows: true },
      ...(asking ? [asking] : []),
    ],
  };
}

/** Whether nobody has said yet what pi-jev is to enforce: no file, variable, policy or `/jev` change. */
function isUnconfigured({ settings, runtime }: Session): boolean {
  const { policy, layers } = settings.loaded;
  const choosesModes = settingsOf({ ...layers.project, ...layers.env }).some(([path]) =>
    ["enabled", "preset", "shadow"].includes(String(path.at(-1))),
  );
  return !existsSync(settings.sources.userFile) && !policy && !choosesModes && runtime.config.preset === DEFAULT_PRESET;
}

/** Asked once, in the terminal. With no answer, nothing is saved and the default holds. Gives what it saved, in words. */
export async function askFirstQuestion(session: Session, ctx: ExtensionContext): Promise<string | undefined> {
  const { settings, runtime } = session;
  if (ctx.mode !== "tui" || !isUnconfigured(session) || runtime.notes.swap("offered-watching", "yes") !== undefined)
    return;
  const [offer] = await offersFor(session, ctx).catch(() => []);
  const answer = await promptInTerminal(ctx, questionWith(offer));
  if (answer === undefined) return;
  settings.save({ preset: answer.preset });
  await session.apply();
  const saved = `The preset ${answer.preset} is saved in ${fromHome(settings.sources.userFile, runtime.host.place.home)}.`;
  if (!answer.offer) return saved;
  const lines = await (await import("./admission.ts")).admit(answer.offer, session, ctx);
  return [saved, ...lines].join("\n");
}
