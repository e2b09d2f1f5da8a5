// Ordinary jobs in the viewer: coming back to a place, losing the connection, choosing a session.
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startBrowser } from "../support/browser.ts";
import { filesIn } from "../support/sandbox.ts";
import { Recording } from "../support/sessions.ts";
import { startViewer, VIEWER_URL } from "../support/viewer.ts";
import { bash, world } from "../support/world.ts";

let browser: Awaited<ReturnType<typeof startBrowser>>;
beforeAll(async () => {
  browser = await startBrowser();
});
afterAll(() => browser.close());

const soon = <T>(read: () => T) => expect.poll(read, { timeout: 30_000 });

async function open(url: string, options = {}) {
  const { page } = await browser.open(url, options);
  onTestFinished(() => page.close());
  const texts = (selector: string) => page.locator(selector).allTextContents();
  return { page, texts, active: async () => (await texts(".leaf.active .name")).join() };
}

async function view(w, args: string[] = [], options = {}) {
  const viewer = await startViewer([...args, "--no-open"], w);
  onTestFinished(viewer.stop);
  return { ...(await open(viewer.url, options)), url: viewer.url };
}

function sessionOf(...commands: string[]): string {
  const session = new Recording();
  for (const command of commands) session.run("bash", { command }, "ok");
  return session.text();
}

test("the chart is the picked decision's, and a reload keeps the filters, the place and the what-if", async () => {
  const w = await world({ config: { preset: "guard" }, provider: true });
  w.standIn.answers = (state) => ({ exfiltrates: JSON.stringify(state.command)?.includes("./digest") ? 0.9 : 0.5 });
  const pi = w.pi();
  pi.replies.push("Deny");
  await pi.ask("Ship it.", bash("./report"), bash("./digest"), bash("git status"));
  await pi.stop();
  const { page, texts, active } = await view(w, [], { viewport: { width: 720, height: 800 } });

  await page.getByLabel("Module").selectOption("gate");
  await soon(() => texts(".row b")).toHaveLength(3);
  await page.getByLabel("Verdict").selectOption("confirm");
  await soon(() => texts("#command")).toEqual(["./digest"]);
  await soon(active).toBe("blocked");
  expect(await texts("dd")).toContain("It seems to send local data elsewhere.");

  await page.getByLabel("Verdict").selectOption("");
  await page.getByRole("slider", { name: "confirmExfiltration" }).fill("0.4");
  await page.getByLabel("Only those").check();
  await soon(() => texts("#command")).toEqual(["./report"]);
  await page.reload();
  await soon(() => texts(".row code")).toEqual(["./report"]);
  await soon(() => texts("#command")).toEqual(["./report"]);
  expect(await texts("#what-if-summary")).toEqual(["1 of 3 decisions would change."]);
  for (const id of ["#what-if", "#detail"]) {
    const { y, height } = await page.locator(id).boundingBox();
    expect(y + height, id).toBeLessThanOrEqual(801);
  }

  const labelHeight = async () => (await page.locator("#chart .label").first().boundingBox()).height;
  const before = await labelHeight();
  await page.getByLabel("Zoom in").click();
  expect(await labelHeight()).toBeGreaterThan(before * 1.2);
});

test("a Pi session opens directly, and a stop shows its reason and the part of a long command", async () => {
  const w = await world({ files: { "a.jsonl": sessionOf(`echo "${"word ".repeat(1000)}" && git reset --hard`) } });
  const { page, texts } = await view(w, ["a.jsonl"]);
  await page.getByLabel("Module").selectOption("gate");
  await soon(() => texts(".row code")).toEqual(["… git reset --hard"]);
  await soon(() => texts("dd")).toContain("It throws away uncommitted work.");
  expect(await texts("#notes")).toEqual([expect.stringContaining("an audit of a Pi session")]);
  expect(filesIn(join(w.agentDir, "jev/log"))).toEqual([]);
});

test("a folder offers each of its sessions by name", async () => {
  const w = await world({ files: { "all/a.jsonl": sessionOf("git log"), "all/b.jsonl": sessionOf("git diff") } });
  const { page, texts } = await view(w, ["all"]);
  await soon(() => texts("#logs option")).toEqual([
    expect.stringMatching(/^Session /),
    expect.stringMatching(/^Session /),
  ]);
  const commands = async () => [...new Set(await texts(".row code"))];
  await soon(commands).toHaveLength(1);
  const [first] = await commands();
  await page.getByLabel("Session").selectOption("1");
  await page.waitForURL(/log=1/);
  await soon(commands).toEqual([first === "git log" ? "git diff" : "git log"]);
});

test("it comes back after a lost connection, and serves more tabs than a browser has connections", async () => {
  const w = await world({ config: { preset: "guard" } });
  const pi = w.pi();
  const [url] = VIEWER_URL.exec(await pi.command("/jev inspect --no-open"));
  const { page, texts } = await open(url);
  await page.getByText("No decisions yet.").waitFor();
  await page.context().setOffline(true);
  await soon(() => texts("#connection")).toEqual(["Not connected. Trying again…"]);
  await pi.ask("Look.", bash("git status"));
  await page.context().setOffline(false);
  await soon(() => texts(".row code")).toContain("git status");
  expect(await texts("#connection")).toEqual([""]);

  for (let tab = 0; tab < 6; tab++) {
    const opening = page.waitForEvent("popup");
    await page.evaluate((address) => void window.open(address), url);
    await (await opening).locator(".row").first().waitFor();
  }
});
