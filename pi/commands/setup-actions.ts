import { randomUUID } from "node:crypto";
import type { Link } from "../../src/classifier/chain.ts";
import { CAUSES } from "../../src/events/causes.ts";
import { columns } from "../../src/events/text.ts";
import type { Runtime } from "../../src/modules/runtime.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { chainOf } from "../../src/policy/providers.ts";
import { PROBE } from "../../src/policy/questions.ts";
import { insertItem, removeItem, saveSettings } from "../../src/policy/save.ts";
import { providerRows } from "../../src/reports/status.ts";
import { deadlineIn } from "../../src/runtime/deadline.ts";
import { firstRunNotice } from "../first-run.ts";
import type { Session } from "../session.ts";
import { entryFrom } from "./setup-entry.ts";
import { ACTIONS } from "./setup-words.ts";
import { type Invocation, UsageError } from "./subcommand.ts";

async function list(runtime: Runtime): Promise<string[]> {
  const rows = (await providerRows(runtime)).map((row, at) => [`${at + 1}.`, ...row]);
  if (rows.length === 0) return ["There is no provider, so nothing is sent. /jev setup add adds one."];
  return ["Providers, in the order in which they are asked:", ...columns(rows, "  ")];
}

/** The file may have been edited since it was read, and an index into it must be current. */
async function reread(session: Session): Promise<void> {
  session.settings.reload();
  await session.apply();
  const [error] = session.settings.loaded.errors;
  if (error) throw new Error(`${error} Mend it first.`);
}

async function saved(session: Session): Promise<string[]> {
  await reread(session);
  const notice = await firstRunNotice(session.runtime);
  const where = notice?.split("\n").slice(1, 2) ?? [];
  return [
    ...(await list(session.runtime)),
    ...where,
    `Saved to ${session.settings.sources.userFile}. /jev setup test tries them.`,
  ];
}

function placeOf({ config }: Runtime, name: string | undefined): number {
  const names = chainOf(config).map((provider) => provider.name);
  const index = names.findIndex((each) => each.toLowerCase() === name?.toLowerCase());
  if (index < 0) throw new UsageError(`name one of the providers: ${names.join(", ") || "there is none"}.`);
  return index;
}

async function add(invocation: Invocation): Promise<string[]> {
  const { session } = invocation;
  const wanted = await entryFrom(invocation);
  if (!wanted) return ["Nothing was changed."];
  await reread(session);
  const { entry, first } = wanted;
  const { config, asker } = session.runtime;
  const file = session.settings.sources.userFile;
  if (config.providers) {
    if (chainOf(config).some(({ name }) => name.toLowerCase() === entry.name?.toLowerCase()))
      throw new Error(`there is already a provider named ${entry.name}. Remove it, or give another --name.`);
    if (config.providers.length >= LIMITS.providers)
      throw new Error(`a chain has at most ${LIMITS.providers} providers.`);
    insertItem(file, "providers", first ? 0 : config.providers.length, entry);
  } else {
    // The chain of one stays in force as the first link, if it is in use.
    const present = entry.name !== "typesafe" && (await asker.providers()).length > 0 ? [{ name: "typesafe" }] : [];
    saveSettings(file, [[["providers"], first ? [entry, ...present] : [...present, entry]]]);
  }
  return saved(session);
}

async function remove({ session, words: [, name] }: Invocation): Promise<string[]> {
  await reread(session);
  const index = placeOf(session.runtime, name);
  const file = session.settings.sources.userFile;
  if (session.runtime.config.providers) removeItem(file, "providers", index);
  else saveSettings(file, [[["providers"], []]]);
  return saved(session);
}

async function probe({ asker, health, config }: Runtime, link: Link): Promise<string> {
  if (link.lacks) return `not tried: ${link.lacks}`;
  health.renew(link.name);
  const started = performance.now();
  const { text, questions } = PROBE;
  const { event } = await asker.ask(
    { kind: "probe", live: true, state: { text }, clips: {}, questions, identity: randomUUID(), via: [link] },
    { deadline: deadlineIn(config.tools.timeoutMs) },
  );
  const ms = Math.round(performance.now() - started);
  if (event.type === "failed") return `failed: ${CAUSES[event.cause]}${event.detail ? ` (${event.detail})` : ""}`;
  const slow =
    ms > config.modules.gate.timeoutMs ? `, which is over the gate's ${config.modules.gate.timeoutMs} ms` : "";
  return `ok: ${"model" in event ? event.model : link.model} gave valid answers of all three types in ${ms} ms${slow}`;
}

async function test({ session: { runtime }, words: [, name] }: Invocation): Promise<string[]> {
  const links = await runtime.chain.links(runtime.config);
  if (links.length === 0) return list(runtime);
  const chosen = name === undefined ? links : [links[placeOf(runtime, name)] as Link];
  return columns(await Promise.all(chosen.map(async (link) => [link.name, await probe(runtime, link)])));
}

export async function runSetup(invocation: Invocation): Promise<string[]> {
  const action = invocation.words[0]?.toLowerCase() ?? "list";
  const [error] = invocation.session.settings.loaded.errors;
  if (error) throw new Error(`${error} Mend it, then run /reload.`);
  const { policy } = invocation.session.settings.loaded;
  if (["add", "remove"].includes(action) && policy?.floor.bounds.some(({ path }) => path[0] === "providers"))
    throw new Error(`the managed policy ${policy.file} sets the providers. To use fewer, list them in your jev.json.`);
  if (action === "add") return add(invocation);
  if (action === "remove") return remove(invocation);
  if (action === "test") return test(invocation);
  if (action !== "list") throw new UsageError(`expected one of ${ACTIONS.join(", ")}.`);
  return [...(await list(invocation.session.runtime)), "/jev setup add, remove and test change and try them."];
}
