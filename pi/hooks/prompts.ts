// What goes to the model with a prompt. Each step gives its note, if it has one.
import type { BeforeAgentStartEvent } from "@earendil-works/pi-coding-agent";
import { actionOf, type Note } from "../../src/modules/stream.ts";
import { homeOf } from "../auto-model.ts";
import { bindingOf, sentSoFar } from "../binding.ts";
import type { Step } from "../extension.ts";
import { publishAndSetTools } from "../loadout.ts";
import { situationOf } from "../situation.ts";
import { tellOfRestores } from "./undo.ts";

type NoteStep = Step<BeforeAgentStartEvent, Note | undefined>;

const routePrompt: NoteStep = async (event, session) => {
  if (event.messageType === "custom") return undefined;
  const { prompt, images = [], systemPromptOptions } = event;
  session.hasRoutedPrompt = true;
  const look = situationOf(session, [{ type: "text", text: prompt }, ...images], systemPromptOptions.skills ?? []);
  const actions = await publishAndSetTools({ type: "route.due", prompt, look }, session);
  return actionOf(actions, "add-note")?.note;
};

const addGuidelines: NoteStep = async ({ systemPromptOptions }, session, ctx) => {
  const { isFixed, sections } = sentSoFar(ctx, "prompt");
  const actions = await session.runtime.stream.publish({
    type: "guidelines.due",
    sent: sections.rules ?? "",
    isFixed: isFixed || bindingOf(homeOf(session), "prompt") !== undefined,
    hasNote(customType) {
      const entries = ctx.sessionManager.buildContextEntries();
      return entries.some((entry) => entry.type === "custom_message" && entry.customType === customType);
    },
  });
  const guideline = actionOf(actions, "add-guideline");
  if (guideline) systemPromptOptions.promptGuidelines.push(guideline.text);
  return actionOf(actions, "add-note")?.note;
};

const noteRestores: NoteStep = async (event, session, ctx) => {
  const note = await tellOfRestores(event, session, ctx);
  if (note) session.runtime.stream.log("add-note", "undo");
  return note;
};

export const NOTE_STEPS: readonly NoteStep[] = [routePrompt, addGuidelines, noteRestores];
