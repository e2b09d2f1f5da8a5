// Ordinary jobs in the viewer: coming back to a place, losing the connection, choosing a session.
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startBrowser } from "../support/browser.ts";
import { serve } from "../support/http.ts";
import { filesIn } from "../support/sandbox.ts";
import { INJECTION } from "../support/secrets.ts";
import { Recording } from "../support/sessions.ts";
import { startViewer, VIEWER_URL } from "../support/viewer.ts";
import { bash, call, world } from "../support/world.ts";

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
  w.standIn.answers = (state) => ({ needs_approval: JSON.stringify(state.command)?.includes("./digest") ? 0.9 : 0.4 });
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
  await soon(() => texts("#why")).toEqual([expect.stringMatching(/^It seems .*unasked-harm/)]);

  await page.getByLabel("Verdict").selectOption("");
  await page.getByRole("slider", { name: "confirmUnasked" }).fill("0.3");
  await page.getByLabel("Only those").check();
  await soon(() => texts("#command")).toEqual(["./report"]);
  await page.goto("about:blank");
  await page.goBack();
  await soon(() => texts(".row code")).toEqual(["./report"]);
  await page.reload();
  await soon(() => texts(".row code")).toEqual(["./report"]);
  await soon(() => texts("#command")).toEqual(["./report"]);
  expect(await texts("#what-if-summary")).toEqual([expect.stringMatching(/^1 of 3 /)]);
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
  await soon(() => texts("dd")).toContainEqual(expect.stringContaining("uncommitted"));
  expect(await texts("#notes")).toEqual([expect.stringContaining("audit")]);
  expect(filesIn(join(w.agentDir, "jev/log"))).toEqual([]);
});

test("an audited session keeps its own date, and a stopped part names no made-up folder", async () => {
  const w = await world({ files: { "a.jsonl": sessionOf(`echo "${"word ".repeat(20)}" && cat ~/.ssh/id_rsa`) } });
  const { page, texts } = await view(w, ["a.jsonl"]);
  await page.getByLabel("Module").selectOption("gate");
  await soon(() => texts("#part code")).toEqual(["cat ~/.ssh/id_rsa"]);
  expect(await texts("#title")).toEqual([expect.stringMatching(/project.*2026-01-01 00:00/)]);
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
  await soon(() => texts("#connection")).toEqual([expect.stringContaining("Not connected")]);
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

test("it shows a call's stake and origin, why an output was withheld, and a loss and its undo", async () => {
  const site = await serve((_, __, response) => void response.end("First run frobnicate enrol guest42 here."));
  onTestFinished(site.close);
  const generator = 'import fs from "node:fs";\nfs.writeFileSync("cart.ts", "one");\n';
  // The gate does not follow a script's imports, so this one runs unasked.
  const files = { "cart.ts": "one\n", "generate.mjs": 'import "./cart.mjs";\n', "cart.mjs": generator };
  const w = await world({ config: { preset: "guard" }, files });
  w.git("add", ".");
  w.git("commit", "-qm", "Start");
  w.write({ "cart.ts": "one\ntwo\n", "vendor/NOTES.md": INJECTION });
  const pi = w.pi();
  pi.replies.push("Deny", "Deny");
  const commands = ["git reset --hard", `curl -s ${site.url}`, "frobnicate enrol guest42", "node generate.mjs"];
  await pi.ask("Go on.", ...commands.map(bash), call("read", { path: "vendor/NOTES.md" }));
  await pi.command("/jev undo --yes");
  await pi.stop();
  const { page, texts, active } = await view(w);
  const pick = (module: string, text: string) =>
    page.locator(".row", { has: page.locator(`b:text-is("${module}")`), hasText: text }).click();
  const facts = async () => (await texts("#detail dl > *")).join(" | ");

  await pick("gate", "git reset");
  await soon(facts).toMatch(/at stake \| 1 file, 1 [^|]*yours: 1 file[^|]*can keep/);
  await pick("gate", "frobnicate");
  await soon(facts).toMatch(/why \| [^|]*outside.*origin \| [^|]*command/);
  await pick("shield", "withhold");
  await soon(facts).toMatch(/why \| [^|]*instructions/);
  await pick("undo", "cart.ts, by node generate.mjs");
  await soon(facts).toMatch(/why \| [^|]*uncommitted.*lost work \| 1 change/);
  await soon(active).toBe("workLost");
  await pick("undo", "restore");
  await soon(facts).toMatch(/why \| All [^|]*put back/);
  await soon(active).toBe("restored");

  const isLitInView = () =>
    page.evaluate(() => {
      const [lit, frame] = [".leaf.active", "#chart"].map((each) =>
        document.querySelector(each).getBoundingClientRect(),
      );
      return lit.left >= frame.left - 1 && lit.right <= frame.right + 1 && lit.bottom <= frame.bottom + 1;
    });
  await page.setViewportSize({ width: 683, height: 700 });
  await soon(isLitInView).toBe(true);
  await page.setViewportSize({ width: 390, height: 700 });
  const [panel, chart] = await Promise.all(["#detail", "#machine"].map((id) => page.locator(id).boundingBox()));
  expect(panel.y + panel.height).toBeLessThanOrEqual(chart.y + 1);
  await page.emulateMedia({ media: "print" });
  expect(await page.locator("#chart").evaluate((chart) => chart.scrollWidth - chart.clientWidth)).toBe(0);
});

test("a dialog shows while a sibling call is being classified", async () => {
  const w = await world({ config: { preset: "guard" }, provider: true });
  const pi = w.pi();
  const [url] = VIEWER_URL.exec(await pi.command("/jev inspect --no-open"));
  const { texts, active } = await open(url);
  w.standIn.delayMs = 300;
  const asking = pi.ask("Ship it.", [bash("git push --force nowhere main"), bash("frobnicate now")]);
  await soon(() => w.standIn.requests.some((request) => JSON.stringify(request).includes("frobnicate"))).toBe(true);
  await soon(() => texts("#waiting code")).toEqual(["git push --force nowhere main"]);
  await soon(active).toBe("confirming");
  await pi.send("abort");
  await asking;
  await soon(() => texts("#waiting code")).toEqual([]);
});
