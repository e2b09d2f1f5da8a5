// Adds a provider to the user's chain, to be asked for the uses in which it passes the exam.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Link } from "../src/classifier/chain.ts";
import type { Layer } from "../src/policy/config.ts";
import { LIMITS } from "../src/policy/limits.ts";
import { resolveConfig } from "../src/policy/presets.ts";
import { chainOf, isJev } from "../src/policy/providers.ts";
import { insertItem, saveSettings } from "../src/policy/save.ts";
import { answerMsIn, examine, examLines, type Mark } from "../src/reports/evaluation/exam.ts";
import type { Session } from "./session.ts";

export type Entry = NonNullable<Layer["providers"]>[number];

export interface Wanted {
  entry: Entry;
  first?: boolean;
  /** It is used for all that a model of its type is, however it does. */
  insist?: boolean;
}

const STATUS = "jev-exam";

/** The file may have been edited since it was read, and an index into it must be current. */
export async function reread(session: Session): Promise<void> {
  session.settings.reload();
  await session.apply();
  const [error] = session.settings.loaded.errors;
  if (error) throw new Error(`${error} Mend it first.`);
}

export function takeExam(link: Link, { runtime }: Session, ctx: ExtensionContext): Promise<Mark[]> {
  const showProgress = (text?: string): void => ctx.ui.setStatus(STATUS, text);
  return examine(link, runtime, showProgress).finally(showProgress);
}

/** What an entry keeps of its exam. Where that was unfinished, the result of the one `before` stands. */
export function resultOf(marks: readonly Mark[], before: Entry = {}): Pick<Entry, "passed" | "answerMs"> {
  const hasPassed = ({ use, result }: Mark): boolean | undefined =>
    result === "unfinished" ? before.passed?.includes(use) : result === "passed";
  const answerMs = answerMsIn(marks);
  return { passed: marks.filter(hasPassed).map(({ use }) => use), ...(answerMs && { answerMs }) };
}

function checkRoom({ name }: Entry, { runtime: { config } }: Session): void {
  if (!config.providers) return;
  if (chainOf(config).some((each) => each.name.toLowerCase() === name?.toLowerCase()))
    throw new Error(`there is already a provider named ${name}. Remove it, or give another --name.`);
  if (config.providers.length >= LIMITS.providers)
    throw new Error(`a chain has at most ${LIMITS.providers} providers.`);
}

async function save(entry: Entry, first: boolean, session: Session): Promise<void> {
  await reread(session);
  const { config, asker } = session.runtime;
  const file = session.settings.sources.userFile;
  if (config.providers) insertItem(file, "providers", first ? 0 : config.providers.length, entry);
  else {
    // The chain of one stays in force as the first link, if it is in use.
    const present = entry.name !== "typesafe" && (await asker.providers()).length > 0 ? [{ name: "typesafe" }] : [];
    saveSettings(file, [[["providers"], first ? [entry, ...present] : [...present, entry]]]);
  }
  await reread(session);
}

/** Call it only once the user has said yes. Gives how the exam went, and what follows. */
export async function admit(
  { entry, first = false, insist = false }: Wanted,
  session: Session,
  ctx: ExtensionContext,
): Promise<string[]> {
  await reread(session);
  checkRoom(entry, session);
  const { config, chain } = session.runtime;
  const [link] = (await chain.links(resolveConfig(config, { providers: [entry] }))) as [Link];
  // Under a name of its own, its failures rest no provider of the chain.
  const marks = link.lacks ? [] : await takeExam({ ...link, name: `${link.name}-exam` }, session, ctx);
  const { passed = [], ...timing } = resultOf(marks);
  // The questions were written for Jev, whose key may come later.
  const isTrusted = insist || (link.lacks !== undefined && isJev(link.model));
  await save({ ...entry, ...(!isTrusted && { passed }), ...timing }, first, session);

  const lines = link.lacks ? [`${link.model} could not take the exam.`] : examLines(link, marks);
  if (isTrusted) return [...lines, "It is used all the same."];
  if (passed.length === 0)
    return [...lines, "It is used for nothing. /jev setup test tries again, and /jev setup add takes --insist."];
  const seconds = session.runtime.config.modules.gate.timeoutMs / 1000;
  return [
    ...lines,
    `It is used for: ${passed.join(", ")}.`,
    `A call waits up to ${seconds} s for it. /jev setup remove takes it out again.`,
  ];
}
