import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chartsPage } from "../../scripts/charts-page.ts";
import { activeIn, allCharts, chartOf, type State, transitionsOf } from "../../src/inspector/charts.ts";
import { mermaidOf } from "../../src/inspector/mermaid.ts";
import { allMachines } from "../../src/machines/index.ts";
import { runCommand } from "../support/processes.ts";
import { CHECKOUT } from "../support/sandbox.ts";

const statesIn = (state: State): State[] => [state, ...state.states.flatMap(statesIn)];

test("docs/charts.md holds what `pi-jev inspect --mermaid` prints", async () => {
  const { code, stdout } = await runCommand(["inspect", "--mermaid"], { cwd: CHECKOUT, env: {} });
  const page = readFileSync(join(CHECKOUT, "docs/charts.md"), "utf8");
  expect(code).toBe(0);
  expect(stdout.match(/^stateDiagram-v2$/gm)).toHaveLength(allMachines().length);
  expect(page, "run `npm run generate`").toBe(chartsPage());
  expect(page).toContain(stdout);
});

test.each(allCharts())("the $name chart draws each transition once, between states that it has", (chart) => {
  const states = statesIn(chart.root);
  const drawn = [...chart.arrows.flatMap((arrow) => arrow.transitions), ...states.flatMap((state) => state.internal)];
  expect(drawn.map(({ id }) => id).sort((a, b) => a - b)).toEqual([...transitionsOf(chart.name).keys()]);
  expect(states.map(({ id }) => id)).toEqual(
    expect.arrayContaining(chart.arrows.flatMap(({ from, to }) => [from, to])),
  );
  expect(drawn.filter(({ label }) => label.includes("[]"))).toEqual([]);
});

test("a diagram has the initial and final states, the guards, and states inside states", () => {
  const lines = (name) => mermaidOf(chartOf(name)).map((line) => line.trim());
  expect(lines("gate")).toEqual(
    expect.arrayContaining(["[*] --> idle", "blocked --> [*]", "enforcing --> confirming: [canAsk]"]),
  );
  expect(lines("router")).toEqual(
    expect.arrayContaining(['state "resting" as resting {', "judged --> resting_routed: [routes]"]),
  );
});

test("every region of a parallel state is active", () => {
  expect(activeIn({ a: "x", b: { y: "z" } })).toEqual(["a", "a.x", "b", "b.y", "b.y.z"]);
});

test("the regions of a parallel state are divided, and no chart has them at its root, where Mermaid takes no divider", () => {
  expect(mermaidOf(chartOf("result")).filter((line) => line.trim() === "--")).toHaveLength(2);
  expect(allCharts().filter(({ root }) => root.kind !== "compound")).toEqual([]);
});
