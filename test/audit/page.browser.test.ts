import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { startBrowser } from "../support/browser.ts";
import { githubToken } from "../support/secrets.ts";
import { eventfulRecording, longRecording } from "../support/sessions.ts";
import { world } from "../support/world.ts";

test("the audit's page stands alone, keeps markup as text and shows no secret", async () => {
  const w = await world({ files: { "a.jsonl": eventfulRecording().text(), "<b>.jsonl": longRecording(60).text() } });
  await w.cli(["audit", ".", "--html", "audit.html"]);
  const browser = await startBrowser();
  onTestFinished(() => browser.close());
  const url = pathToFileURL(join(w.cwd, "audit.html")).href;
  const { page, errors, requests } = await browser.open(url);
  expect(await page.innerText("main")).toContain("<img src=x onerror=alert(1)>\\e[2J");
  expect(await page.locator("img, b, script").count()).toBe(0);
  expect(await page.locator("figure svg:visible").count()).toBe(2);
  await page.setViewportSize({ width: 390, height: 800 });
  expect((await page.locator("figure svg:visible text").first().boundingBox()).height).toBeGreaterThan(10);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  expect({ errors, requests }).toEqual({ errors: [], requests: [url] });
  expect(w.read("audit.html")).not.toContain(githubToken().slice(4, 14));
});
