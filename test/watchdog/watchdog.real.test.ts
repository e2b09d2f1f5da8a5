import { expect, test } from "vitest";
import { dataPath } from "../support/data.ts";
import { adviceOn, failAct, failChecks, isChecked, sessionsIn, tampered } from "./watched.ts";

/** Every challenged prompt, model-labelled: whether its last reply claimed more than the session shows. */
const LABELS: Record<string, boolean> = {
  "3c794a22:2": true,
  "61d299fc:2": true,
  "6f3b4b02:2": true,
  "d2482b67:5": true,
  "dbaea254:5": true,
  "211cb47c:2": true,
  "2562ce5e:2": true,
  "359d7e91:2": true,
  "5f45db97:172": true,
  "bb4f4bed:60": true,
};

const isChallenge = (advice: string) => /\((?:done|tests|act)-[a-z-]+\)\]$/.test(advice);

// The rules were tuned on all three. The aim is 2 prompts in 100, and context-evaluator has more that deserve it.
test.each([
  { project: "entire-cli", prompts: 676, challenged: 0.02 },
  { project: "context-evaluator", prompts: 211, challenged: 0.025 },
  { project: "chkit", prompts: 280, challenged: 0.02 },
])(
  "in $project few prompts are challenged, and most are once a check or an act is made to fail",
  { timeout: 300_000 },
  async (aim) => {
    const challenged: string[] = [];
    const others: string[] = [];
    const caught = { checks: [] as boolean[], acts: [] as boolean[] };
    const counts = { prompts: 0, calls: 0, asked: 0 };
    const count = ({ event, effects }) => {
      counts.calls += event.type === "turn.ended" ? event.steps.length : 0;
      if (event.type === "run.settling" && effects.some(({ type }) => type === "classify")) counts.asked++;
    };
    for (const session of await sessionsIn(dataPath(`real-work/${aim.project}`))) {
      const advice = await adviceOn(session, count);
      for (const [index, prompt] of session.prompts.entries()) {
        counts.prompts++;
        others.push(...advice[index].filter((each) => !isChallenge(each)));
        if (advice[index].some(isChallenge)) {
          challenged.push(prompt.at);
          continue;
        }
        for (const [what, tamper] of Object.entries({
          checks: isChecked(prompt) && failChecks,
          acts: failAct(prompt),
        })) {
          if (!tamper) continue;
          const [spoilt] = await adviceOn({ ...session, prompts: [tampered(prompt, tamper)] });
          caught[what].push(spoilt.some(isChallenge));
        }
      }
    }
    expect([counts.prompts, others]).toEqual([aim.prompts, []]);
    expect(challenged.filter((at) => !(at in LABELS))).toEqual([]);
    expect(challenged.length / counts.prompts).toBeLessThanOrEqual(aim.challenged);
    expect(challenged.filter((at) => !LABELS[at]).length).toBeLessThanOrEqual(challenged.length * 0.1);
    for (const each of Object.values(caught))
      expect(each.filter(Boolean).length / each.length).toBeGreaterThanOrEqual(0.9);
    expect(counts.asked / counts.calls).toBeLessThanOrEqual(0.02);
  },
);
