// /jev protect, deny and allow add to the gate's rules. /jev rules lists and removes all that the user has told it.
import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { columns } from "../../src/events/text.ts";
import { LIFTED } from "../../src/modules/gate/orders/hearing.ts";
import { patternFor } from "../../src/modules/gate/orders/protection.ts";
import { topicOf } from "../../src/modules/gate/orders/standing.ts";
import { choicesOf } from "../../src/modules/gate/remember.ts";
import { type Config, modeOf } from "../../src/policy/config.ts";
import { readValidConfigFile } from "../../src/policy/config-file.ts";
import { valueAt } from "../../src/policy/layers.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { fromHome, locate } from "../../src/policy/paths.ts";
import { insertItem, removeItem, saveSettings } from "../../src/policy/save.ts";
import type { Session } from "../session.ts";
import { RULE_LISTS, type SessionRule, settingOf } from "../session-rules.ts";
import { type Invocation, type Subcommand, UsageError } from "./subcommand.ts";

const OUTER_SAVE = /^--save(\s+|$)|\s+--save$/;
const BRANCH = /^(--save\s+)?--branch(\s+|=|$)/;
const VERBS = { block: "block", confirm: "ask", allow: "allow" };

type Key = (typeof RULE_LISTS)[number];

/** One line of /jev rules. */
interface Listed {
  kind: string;
  what: string;
  from: string;
  /** Absent for what a project's file or a managed policy sets. */
  remove?(): void;
}

const pathTo = (key: Key): string[] => ["modules", "gate", key];
const includes = (list: readonly unknown[], item: unknown): boolean =>
  list.some((each) => isDeepStrictEqual(each, item));

/** As the user's file has it now, which another Pi may have changed. Throws if the file is not valid. */
function savedList({ settings }: Session, key: Key): unknown[] | undefined {
  return valueAt(readValidConfigFile(settings.sources.userFile)?.layer, pathTo(key)) as unknown[] | undefined;
}

function save(session: Session, key: Key, item: unknown): void {
  const { userFile } = session.settings.sources;
  const list = savedList(session, key);
  if (!list) saveSettings(userFile, [[pathTo(key), [item]]]);
  else if (!includes(list, item)) insertItem(userFile, pathTo(key).join("."), list.length, item);
  session.settings.reload();
}

function unsave(session: Session, key: Key, item: unknown): void {
  const index = savedList(session, key)?.findIndex((each) => isDeepStrictEqual(each, item)) ?? -1;
  if (index >= 0) removeItem(session.settings.sources.userFile, pathTo(key).join("."), index);
  session.settings.reload();
}

function notLive(config: Config): string[] {
  const mode = modeOf(config, "gate");
  if (mode === "live") return [];
  if (mode === "shadow") return ["The gate is in shadow, so it only warns. /jev live gate makes it act."];
  return [`The gate is off, so nothing is checked. /jev on${config.enabled ? " gate" : ""} brings it back.`];
}

function effectOf({ kind, pattern }: SessionRule, { modules: { gate } }: Config): string {
  if (kind === "allow") return `Allowed: ${pattern}. A rule that asks or denies still wins.`;
  if (kind === "deny") return `Denied: ${pattern}. A command that matches is stopped.`;
  if (kind === "branch")
    return `Protected: branch ${pattern}. A push to it needs your approval, and so does a merge on the code host.`;
  return `Protected: ${pattern}. A change ${gate.allowBlock && gate.fastPath.block ? "is stopped" : "needs your approval"}.`;
}

function operandOf({ rest }: Invocation, what: string): string {
  const typed = rest.replace(OUTER_SAVE, "");
  // No shell has been here to take off the quotes.
  const operand = typed.replace(/^'([^']*)'$|^"([^"]*)"$/, "$1$2").trim();
  if (!operand) throw new UsageError(`there is no ${what}.`);
  if (operand.startsWith("-")) throw new UsageError(`a ${what} cannot start with "-".`);
  if (operand.length > LIMITS.noteChars || /[\0\r\n]/.test(operand))
    throw new UsageError(`a ${what} is one line of at most ${LIMITS.noteChars} characters.`);
  return operand;
}

async function add({ rest, session }: Invocation, rule: SessionRule): Promise<string[]> {
  const { rules, settings, runtime } = session;
  const [key, item] = settingOf(rule);
  const saves = OUTER_SAVE.test(rest);
  const others = rules.all.filter((each) => !isDeepStrictEqual(each, rule));
  if (saves) save(session, key, item);
  rules.set(saves ? others : [...others, rule]);
  await session.apply();
  if (!includes(runtime.config.modules.gate[key], item)) {
    if (saves) unsave(session, key, item);
    rules.set(others);
    throw new Error("the managed policy does not let you add this rule.");
  }
  const lasts = saves
    ? `Saved to ${fromHome(settings.sources.userFile, runtime.host.place.home)}, for every project.`
    : "This lasts for the session. Add --save to keep it.";
  return [effectOf(rule, runtime.config), ...notLive(runtime.config), lasts];
}

function protectBranch(invocation: Invocation): Promise<string[]> {
  const pattern = operandOf(invocation, "branch").replace(/^refs\/heads\//, "");
  if (/[\s~^:?[\\]/.test(pattern)) throw new UsageError("give one branch, such as main or release/*.");
  return add(invocation, { kind: "branch", pattern });
}

const protect: Subcommand = {
  name: "protect",
  usage: "<path>|--branch <name> [--save]",
  about: "guard a file, a folder, a glob or a branch against changes",
  async run(invocation) {
    if (BRANCH.test(invocation.rest))
      return protectBranch({ ...invocation, rest: invocation.rest.replace(BRANCH, "$1") });
    const { place } = invocation.session.runtime.host;
    // Pi's completion of a path leaves an `@` before it.
    const typed = operandOf(invocation, "path").replace(/^@"(.*)"$/, "$1");
    const exists = (path: string): boolean => existsSync(locate(path, place.cwd, place.home));
    const path = exists(typed) ? typed : typed.replace(/^@/, "");
    const lines = await add(invocation, { kind: "protect", pattern: patternFor(path, place) });
    if (!/[*?{]/.test(path) && !exists(path)) lines.push(`There is no "${path}" yet. Give one path at a time.`);
    return lines;
  },
};

const patternCommand = (kind: "deny" | "allow", about: string): Subcommand => ({
  name: kind,
  usage: "<pattern> [--save]",
  about,
  run(invocation) {
    const pattern = operandOf(invocation, "pattern");
    if (/\s(&&|\|\|?|>>?)\s|;(\s|$)/.test(pattern.replace(/"[^"]*"|'[^']*'/g, "")))
      throw new UsageError("a pattern is one program with its arguments, such as: git push * main.");
    return add(invocation, { kind, pattern });
  },
});

function wordsFor(key: Key, item: Config["modules"]["gate"][Key][number]): Pick<Listed, "kind" | "what"> {
  if (typeof item === "string") return { kind: "protect", what: key === "protectedBranches" ? `branch ${item}` : item };
  return { kind: item.outright ? "deny" : VERBS[item.outcome], what: item.pattern };
}

function fromConfig(session: Session): Listed[] {
  const { rules, settings, runtime } = session;
  return RULE_LISTS.flatMap((key) =>
    runtime.config.modules.gate[key].map((item): Listed => {
      const text = wordsFor(key, item);
      const isItem = (rule: SessionRule): boolean => isDeepStrictEqual(settingOf(rule)[1], item);
      const isIn = (layer: unknown): boolean => includes((valueAt(layer, pathTo(key)) as unknown[]) ?? [], item);
      const remove = (): void => rules.set(rules.all.filter((rule) => !isItem(rule)));
      if (rules.all.some(isItem)) return { ...text, from: "this session", remove };
      if (isIn(settings.loaded.policy?.floor.layer)) return { ...text, from: "the managed policy" };
      if (isIn(settings.loaded.layers.user))
        return { ...text, from: "your jev.json", remove: () => unsave(session, key, item) };
      return { ...text, from: "the project's jev.json" };
    }),
  );
}

function fromPrompts({ session: { runtime }, pi }: Invocation): Listed[] {
  const orders = runtime.config.modules.gate.promptOrders ? runtime.orders.all : [];
  return orders.map((order) => ({
    kind: "order",
    what: `do not ${topicOf(order)}`,
    from: `you said "${order.quote}"`,
    remove: () => {
      pi.appendEntry(LIFTED, topicOf(order));
      void runtime.stream.publish({ type: "order.lifted", topic: topicOf(order) });
    },
  }));
}

function fromDialogs({ runtime }: Session, problems: string[]): Listed[] {
  const store = choicesOf(runtime);
  try {
    return store.read().map(({ shape, shown, rules, at }) => ({
      kind: "always",
      what: shown.replace(/\s+/g, " "),
      from: `${rules.join(", ")}, since ${at.slice(0, 10)}`,
      remove: () => store.write(store.read().filter((each) => each.shape !== shape)),
    }));
  } catch (error) {
    problems.push((error as Error).message);
    return [];
  }
}

const NOTHING = "There are no rules, orders or remembered choices. /jev protect, deny and allow add rules.";

const rules: Subcommand = {
  name: "rules",
  usage: "[remove <number>...]",
  about: "list or remove your rules, orders and remembered choices",
  complete: (words) => (words.length === 0 ? ["remove"] : []),
  async run(invocation) {
    const { words, session } = invocation;
    const problems: string[] = [];
    const listed = [...fromDialogs(session, problems), ...fromConfig(session), ...fromPrompts(invocation)];
    const [verb, ...numbers] = words;
    if (verb === undefined) {
      if (listed.length === 0) return [NOTHING, ...problems];
      const rows = listed.map(({ kind, what, from }, at) => [String(at + 1), kind, what, `(${from})`]);
      return [
        ...columns(rows),
        ...problems,
        ...notLive(session.runtime.config),
        "/jev rules remove <number> removes one.",
      ];
    }
    if (verb.toLowerCase() !== "remove" || numbers.length === 0) throw new UsageError("expected remove and a number.");
    // All are checked first, so that a slip in one removes none.
    const chosen = [...new Set(numbers)].map((number) => {
      const found = /^\d+$/.test(number) ? listed[Number(number) - 1] : undefined;
      if (!found) throw new UsageError(`there is no rule ${number}. /jev rules lists them.`);
      if (!found.remove) throw new Error(`rule ${number} is set by ${found.from}, and can only be removed there.`);
      return found;
    });
    try {
      for (const { remove } of chosen) remove?.();
    } finally {
      await session.apply();
    }
    return chosen.map(({ kind, what }) => `Removed: ${kind} ${what}`);
  },
};

export const rulesCommands: readonly Subcommand[] = [
  rules,
  protect,
  patternCommand("deny", "stop the commands that match a pattern"),
  patternCommand("allow", "let the commands that match a pattern run"),
];
