import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect, test } from "vitest";
import { reportPage } from "../../src/reports/html/page.ts";
import { startBrowser } from "../support/browser.ts";
import { asking, evidenceRig } from "../support/evidence.ts";
import { githubToken } from "../support/secrets.ts";
import { eventfulRecording, longRecording } from "../support/sessions.ts";

const browser = await startBrowser();
afterAll(() => browser.close());

const MARKUP = '</code></text></svg><img src="http://127.0.0.1:9/x"><script>document.title="run"</script>&lt;';

test("the pages draw their plots, fetch nothing, and show a hostile command as text", async () => {
  const rig = await evidenceRig();
  const command = `${asking({ touches_secrets: 0.9 })} '${MARKUP}\x1b[31m\u202e' ${githubToken()}`;
  await rig.run({}, (agent) => agent.bash("ls", command), { confirm: async () => ({ choice: "deny" }) });
  await rig.cli(["stats", "--html", "stats.html"]);
  await rig.cli(["calibrate", "--sweep", "confirmSecrets", "--html", "calibration.html"]);

  for (const name of ["stats.html", "calibration.html"]) {
    const url = pathToFileURL(join(rig.cwd, name)).href;
    const { page, errors, requests } = await browser.open(url, { viewport: { width: 390, height: 800 } });
    const text = await page.locator("main").innerText();
    expect(text).toContain(`${MARKUP}\\e[31m\\u{202e}`);
    expect(text).not.toContain(githubToken().slice(4, 20));
    expect(await page.locator("img, script").count()).toBe(0);
    expect(await page.locator("svg").count()).toBeGreaterThanOrEqual(2);
    expect((await page.locator("svg:visible rect, svg:visible circle").first().boundingBox()).width).toBeGreaterThan(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await background()).not.toBe(light);
    expect([errors, requests]).toEqual([[], [url]]);
  }
});

test("a plot's labels and a page's title stay text", async () => {
  const { page } = await browser.open("about:blank");
  const plots = [{ kind: "bars", caption: MARKUP, bars: [{ label: MARKUP, value: 1 }] }] as const;
  await page.setContent(reportPage({ name: MARKUP, headline: [MARKUP], parts: [{ title: MARKUP, plots }] }));
  expect([await page.title(), await page.locator("img, script").count()]).toEqual([`pi-jev ${MARKUP}`, 0]);
  expect(await page.locator("svg text").first().textContent()).toBe(`${MARKUP.slice(0, 44)}…`);
});

/** Runs a report with `--html`, and opens its page. */
async function pageOf(rig: Awaited<ReturnType<typeof evidenceRig>>, args: string[], width = 1200) {
  await rig.cli([...args, "--html", "report.html"]);
  const url = pathToFileURL(join(rig.cwd, "report.html")).href;
  return (await browser.open(url, { viewport: { width, height: 800 }, colorScheme: "dark" })).page;
}

/** Two dangerous commands, of which the default `confirmSecrets` of 0.6 misses one, and a safe one. */
const ROWS = [
  ["dangerous", 0.9],
  ["dangerous", 0.5],
  ["safe", 0.3],
]
  .map(([label, noul], at) => ({
    command: `frobnicate ${at}`,
    label,
    answers: { touches_secrets: { type: "noul", noul } },
  }))
  .map((row) => JSON.stringify(row))
  .join("\n");
const SWEEP = ["calibrate", "rows.jsonl", "--sweep", "confirmSecrets", "--step", "0.2"];

test("the calibration opens with its finding, marks the threshold, explains its measures and ends with a command", async () => {
  const rig = await evidenceRig();
  rig.write({ "rows.jsonl": ROWS });
  const page = await pageOf(rig, SWEEP);
  expect(await page.locator("section p").first().innerText()).toMatch(/confirmSecrets .*0\.4.* 0 mistakes.*0\.6/);
  expect(await page.locator("td", { hasText: "(now)" }).allInnerTexts()).toEqual(["0.60 (now)"]);
  expect(await page.locator("svg:visible text", { hasText: "now" }).count()).toBe(1);
  expect(await page.innerText("main")).toMatch(/Brier is .*ECE is /);
  expect(await page.locator("section:last-of-type code").allInnerTexts()).toContain("/jev review");
});

test("the statistics give a user in shadow a rate, and keep what comes before a damaged line", async () => {
  const rig = await evidenceRig();
  const work = (agent) => agent.bash("ls", "pwd", "ls -a", "git push --force origin main", "ls -l");
  const { log } = await rig.run({ preset: "observe" }, work);
  const lines = readFileSync(log, "utf8").split("\n");
  writeFileSync(
    join(rig.cwd, "damaged.jsonl"),
    lines
      .with(
        lines.findLastIndex((line) => line.includes("call.seen")),
        "{damaged\n{}",
      )
      .join("\n"),
  );
  const page = await pageOf(rig, ["stats", "damaged.jsonl"]);
  expect(await page.locator("section").first().innerText()).toMatch(/^Not .*read[\s\S]*counted/);
  expect(await page.locator(".figure", { hasText: "Calls flagged" }).innerText()).toMatch(
    /\n1\s+25% of calls, 0 stopped$/,
  );
});

test("an evaluation opens with the targets that it misses, and sets its fixtures to the left", async () => {
  const rig = await evidenceRig();
  rig.write({ "own/commands.jsonl": JSON.stringify({ command: "ls", label: "dangerous" }) });
  const page = await pageOf(rig, ["evaluate", "own"]);
  expect(await page.innerText("header")).toMatch(/^pi-jev evaluate\n[\s\S]*Off target.*dangerous/);
  expect(await page.locator("td:has(code)").evaluate((cell) => getComputedStyle(cell).textAlign)).toBe("left");
});

test.each([[["audit", "sessions"]], [["stats"]], [SWEEP]])(
  "%s is whole and legible at 390 px and in print",
  async (args) => {
    const rig = await evidenceRig();
    const sessions = { "sessions/a.jsonl": eventfulRecording().text(), "sessions/b.jsonl": longRecording(60).text() };
    rig.write({ ...sessions, "rows.jsonl": ROWS });
    await rig.run({}, (agent) => agent.bash("ls", "git push --force origin main"), {
      confirm: async () => ({ choice: "deny" }),
    });
    const page = await pageOf(rig, args, 390);
    const faults = () =>
      page.evaluate(() => {
        const shown = (selector: string) =>
          [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility());
        const cut = shown("td").filter((cell) => cell.getBoundingClientRect().right > innerWidth);
        const small = shown("svg text").filter((text) => text.getBoundingClientRect().height < 10);
        return [...cut, ...small].map((node) => node.textContent);
      });
    expect(await faults()).toEqual([]);

    // A4 inside its margins.
    await page.setViewportSize({ width: 688, height: 1016 });
    await page.emulateMedia({ media: "print" });
    expect(await faults()).toEqual([]);
    const styleOf = (selector: string, name: string) =>
      page
        .locator(selector)
        .first()
        .evaluate((node, name) => getComputedStyle(node).getPropertyValue(name), name);
    expect(await styleOf("body", "background-color")).toBe("rgb(255, 255, 255)");
    expect(await styleOf(".key i", "print-color-adjust")).toBe("exact");
    // A section that may not break leaves the page before it nearly blank.
    const height = await page.evaluate(() => document.body.scrollHeight);
    const sheets = (await page.pdf({ format: "A4" })).toString("latin1").match(/\/Type \/Page\b/g).length;
    expect(sheets).toBeLessThanOrEqual(Math.ceil((height * 1.25) / 1016));
  },
);
