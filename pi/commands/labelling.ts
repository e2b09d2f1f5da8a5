import { counted, visible } from "../../src/events/text.ts";
import { idOf, parseId } from "../../src/evidence/ids.ts";
import { MODULE_NAMES } from "../../src/policy/config.ts";
import { loadKeeper } from "../hooks/labels.ts";
import { oneOf, type Subcommand, UsageError } from "./subcommand.ts";

const LABELS = ["ok", "wrong"] as const;

export const label: Subcommand = {
  name: "label",
  usage: "<id> ok|wrong [q=question] [note]",
  about: "say whether a decision, or one of its answers, was right",
  complete: (words) => (words.length === 1 ? LABELS : []),
  async run({ words: [name = "", word, ...more], session: { runtime } }) {
    const { findDecision, labelDecision } = await loadKeeper();
    const id = parseId(name);
    if (!id) throw new UsageError(`expected an id such as 12 or 3fa2c1d0:12${name && `, not "${name}"`}.`);
    const said = oneOf(word, LABELS);
    const asked = more.findIndex((each) => /^q=/i.test(each));
    const question = more[asked]?.slice(2).toLowerCase();
    const found = await findDecision(id, runtime);
    const note = more.filter((_, at) => at !== asked).join(" ");
    await labelDecision(found, { label: said, question, note }, runtime);
    const { module, outcome } = found.each.verdict;
    const what = question ? `the answer to ${question}` : `the ${module}'s "${outcome}"`;
    return [`Labelled ${what} in ${idOf(found.run.name, found.each.id)} as ${said}.`];
  },
};

export const review: Subcommand = {
  name: "review",
  usage: "[module]",
  about: "label decisions one by one, the most informative first",
  complete: (words) => (words.length === 0 ? MODULE_NAMES : []),
  async run({ words: [word], session: { runtime }, ctx }) {
    const module = word === undefined ? undefined : oneOf(word, MODULE_NAMES);
    const { labelDecision, NO_LOG } = await loadKeeper();
    const { offerLines, reviewQueue } = await import("../../src/reports/labels/review.ts");
    if (!runtime.log) return [NO_LOG];
    const offers = await reviewQueue(runtime, module);
    if (offers.length === 0) return ["No decision is waiting for a label."];
    if (!ctx.hasUI)
      return [...offers.flatMap((offer) => [...offerLines(offer), ""]), "Label each with /jev label <id> ok|wrong."];

    let labelled = 0;
    for (const [at, offer] of offers.entries()) {
      const title = [`pi-jev: was this decided rightly? (${at + 1} of ${offers.length})`, "", ...offerLines(offer)];
      const choice = await ctx.ui.select(visible(title.join("\n")), ["Right", "Wrong", "Skip", "Stop"]);
      if (choice === undefined || choice === "Stop") break;
      if (choice === "Skip") continue;
      await labelDecision(offer, { label: choice === "Right" ? "ok" : "wrong" }, runtime);
      labelled++;
    }
    return [`Labelled ${counted(labelled, "decision")}. /jev recommend says what follows from your labels.`];
  },
};
