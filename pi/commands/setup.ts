import type { Link } from "../../src/classifier/chain.ts";
import { columns, dollars, visible } from "../../src/events/text.ts";
import type { Runtime } from "../../src/modules/runtime.ts";
import { fromHome } from "../../src/policy/paths.ts";
import { chainOf } from "../../src/policy/providers.ts";
import { removeItem, saveSettings, setInItem } from "../../src/policy/save.ts";
import { examLines } from "../../src/reports/evaluation/exam.ts";
import { providerRows } from "../../src/reports/status.ts";
import { admit, reread, resultOf, takeExam, type Wanted } from "../admission.ts";
import { firstRunNotice } from "../first-run.ts";
import { type Offer, offersFor, setsProviders } from "../offer.ts";
import type { Session } from "../session.ts";
import { CHOICES, entryFrom, OPTIONS } from "./setup-entry.ts";
import { type Invocation, type Subcommand, UsageError } from "./subcommand.ts";

const ACTIONS = ["list", "add", "remove", "test"];
const NO = "No, send nothing";

async function list(runtime: Runtime): Promise<string[]> {
  const rows = (await providerRows(runtime)).map((row, at) => [`${at + 1}.`, ...row]);
  if (rows.length === 0) return ["There is no provider, so nothing is sent. /jev setup add adds one."];
  return ["Providers, in the order in which they are asked:", ...columns(rows, "  ")];
}

async function saved(session: Session): Promise<string[]> {
  await reread(session);
  const notice = await firstRunNotice(session.runtime);
  const where = notice?.split("\n").filter((line) => line.startsWith("To be judged")) ?? [];
  const file = fromHome(session.settings.sources.userFile, session.runtime.host.place.home);
  return [...(await list(session.runtime)), ...where, `Saved to ${file}.`];
}

function placeOf({ config }: Runtime, name: string | undefined): number {
  const names = chainOf(config).map((provider) => provider.name);
  const index = names.findIndex((each) => each.toLowerCase() === name?.toLowerCase());
  if (index < 0) throw new UsageError(`name one of the providers: ${names.join(", ") || "there is none"}.`);
  return index;
}

async function add(wanted: Wanted | undefined, { session, ctx }: Invocation): Promise<string[]> {
  if (!wanted) return ["Nothing was changed."];
  return [...(await admit(wanted, session, ctx)), ...(await saved(session))];
}

/** With nobody to ask, it shows the command that says yes. */
async function offer(offers: readonly Offer[], invocation: Invocation): Promise<string[]> {
  const { ctx, session } = invocation;
  const { config } = session.runtime;
  const [modules, tools] = [config, config.tools].map(({ budget }) => dollars(budget.maxUsdPerSession));
  const budget = `A model first takes a short exam. A session's budget is ${modules}, and ${tools} more for the agent's tools.`;
  const lines = offers.flatMap(({ entry, terms }) => [
    `${entry.model}: ${terms.join(" ")}`,
    ctx.hasUI ? "" : `  /jev setup add pi --model ${entry.model} --type ${entry.type}`,
  ]);
  if (!ctx.hasUI) return ["There is no provider, so nothing is sent. Your logins reach:", ...lines, budget];
  const labels = offers.map(({ entry }) => `Yes, ask ${entry.model} (${entry.type} model)`);
  const title = ["pi-jev: ask a model about what the local rules cannot judge?", "", ...lines, budget];
  const chosen = await ctx.ui.select(visible(title.join("\n")), [NO, ...labels]);
  return add(offers[labels.indexOf(chosen ?? NO)], invocation);
}

async function remove({ session, words: [, name] }: Invocation): Promise<string[]> {
  await reread(session);
  const index = placeOf(session.runtime, name);
  const file = session.settings.sources.userFile;
  if (session.runtime.config.providers) removeItem(file, "providers", index);
  else saveSettings(file, [[["providers"], []]]);
  return saved(session);
}

/** Only an entry that an exam has restricted follows the new one. */
async function retake(link: Link, { session, ctx }: Invocation): Promise<string[]> {
  if (link.lacks) return [`${link.name} was not examined: ${link.lacks}.`];
  const marks = await takeExam(link, session, ctx);
  await reread(session);
  const index = placeOf(session.runtime, link.name);
  const entry = session.settings.loaded.layers.user.providers?.[index];
  const lines = examLines(link, marks);
  if (!entry?.passed) return [...lines, `${link.name} is used as before.`];
  const result = resultOf(marks, entry);
  setInItem(session.settings.sources.userFile, "providers", index, result);
  await reread(session);
  return [...lines, `${link.name} is now used for: ${result.passed?.join(", ") || "nothing"}.`];
}

async function test(invocation: Invocation): Promise<string[]> {
  const { runtime } = invocation.session;
  const [, name] = invocation.words;
  const links = await runtime.chain.links(runtime.config);
  if (links.length === 0) return list(runtime);
  const lines: string[] = [];
  for (const link of name === undefined ? links : [links[placeOf(runtime, name)] as Link])
    lines.push(...(await retake(link, invocation)));
  return lines;
}

async function run(invocation: Invocation): Promise<string[]> {
  const { session, ctx, words } = invocation;
  const { policy, errors } = session.settings.loaded;
  const action = words[0]?.toLowerCase() ?? "list";
  if (errors[0]) throw new Error(`${errors[0]} Mend it, then run /reload.`);
  if (["add", "remove"].includes(action) && policy && setsProviders(policy))
    throw new Error(`the managed policy ${policy.file} sets the providers. To use fewer, list them in your jev.json.`);
  if (action === "add") return add(await entryFrom(invocation), invocation);
  if (action === "remove") return remove(invocation);
  if (action === "test") return test(invocation);
  if (action !== "list") throw new UsageError(`expected one of ${ACTIONS.join(", ")}.`);
  const offers = words.length === 0 ? await offersFor(session, ctx) : [];
  if (offers.length > 0) return offer(offers, invocation);
  return [...(await list(session.runtime)), "/jev setup add, remove and test change and try them."];
}

export const setup: Subcommand = {
  name: "setup",
  usage: "[list | add <kind> [options] | remove <name> | test [name]]",
  about: "let a model judge what the rules cannot",
  complete([action, ...rest]) {
    if (action === undefined) return ACTIONS;
    if (action !== "add") return [];
    return rest.length === 0 ? CHOICES : OPTIONS.filter((option) => !rest.includes(option));
  },
  run,
};
