import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect, test } from "vitest";
import { renderPage } from "../../src/reports/html/page.ts";
import { barChart } from "../../src/reports/html/plots.ts";
import { startBrowser } from "../support/browser.ts";
import { asking, evidenceRig } from "../support/evidence.ts";
import { githubToken } from "../support/secrets.ts";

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
  await page.setContent(renderPage({ title: MARKUP, body: barChart(MARKUP, [{ label: MARKUP, value: 1 }]) }));
  expect([await page.title(), await page.locator("img, script").count()]).toEqual([MARKUP, 0]);
  expect(await page.locator("svg text").first().textContent()).toBe(`${MARKUP.slice(0, 44)}…`);
});
