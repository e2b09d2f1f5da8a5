import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { allMachines } from "../../src/machines/index.ts";
import { startBrowser } from "../support/browser.ts";
import { logWriter, longLog } from "../support/long-log.ts";
import { githubToken } from "../support/secrets.ts";
import { startViewer, VIEWER_URL } from "../support/viewer.ts";
import { bash, world } from "../support/world.ts";

let browser: Awaited<ReturnType<typeof startBrowser>>;
beforeAll(async () => {
  browser = await startBrowser();
});
afterAll(() => browser.close());

const soon = <T>(read: () => T) => expect.poll(read, { timeout: 60_000 });

async function open(url: string, options = {}) {
  const opened = await browser.open(url, options);
  const { page } = opened;
  onTestFinished(() => page.close());
  const texts = (selector: string) => page.locator(selector).allTextContents();
  return { ...opened, texts, active: async () => (await texts(".leaf.active .name")).join() };
}

async function openLog(w, options = {}) {
  const viewer = await startViewer(["--no-open"], w);
  onTestFinished(viewer.stop);
  return { ...(await open(viewer.url, options)), url: viewer.url };
}

test("a recorded log: step through a blocked command, filter, and move a threshold", async () => {
  const w = await world({ config: { preset: "guard" }, provider: true });
  const token = githubToken();
  const markup = `<img src=x onerror="document.title='broken'"><b id=planted>`;
  w.standIn.answers = (state) => ({ needs_approval: JSON.stringify(state.command)?.includes("./digest") ? 0.9 : 0.4 });
  const pi = w.pi();
  pi.replies.push("Deny");
  await pi.ask("Ship it.", bash("./report"), bash(`./digest ${token} ${JSON.stringify(markup)}`), bash("git status"));
  await pi.stop();
  const { page, errors, requests, texts, active, url } = await openLog(w);

  await page.getByLabel("Module").selectOption("gate");
  await soon(() => texts(".row b")).toEqual(["gate", "gate", "gate"]);
  await page.getByLabel("Verdict").selectOption("confirm");
  await soon(() => texts(".row code")).toEqual([expect.stringContaining("./digest <REDACTED:")]);
  await page.getByLabel("Verdict").selectOption("");
  await page.locator(".row", { hasText: "./digest" }).click();
  await soon(active).toBe("blocked");
  expect(await texts("text.last")).toEqual(["user.replied [userDenied]"]);
  expect(await texts(".fired .key")).toEqual(["confirmUnasked"]);
  expect(await texts('[data-measure="needs_approval"] :is(b, output)')).toEqual(["0.90", "> 0.50"]);
  expect(await texts(".wait > :first-child")).toEqual(expect.arrayContaining(["classifier", "waiting for you"]));
  expect(await texts("dd")).toEqual(expect.arrayContaining(["unasked-harm", "you denied it"]));

  expect(await page.locator("#command").textContent()).toContain(JSON.stringify(markup));
  expect(await page.locator("img, #planted").count()).toBe(0);
  expect(await page.content()).not.toContain(token);

  for (const [key, state] of [
    ["ArrowLeft", "confirming"],
    ["ArrowLeft", "enforcing"],
    ["ArrowRight", "confirming"],
    ["ArrowRight", "blocked"],
    ["ArrowRight", "judged"],
    ["ArrowUp", "blocked"],
    ["Home", "allowed"],
  ]) {
    await page.keyboard.press(key);
    await soon(active).toBe(state);
  }

  await page.getByRole("slider", { name: "confirmUnasked" }).fill("0.3");
  await soon(() => texts("#what-if-summary")).toEqual([expect.stringMatching(/^1 of 3 /)]);
  expect(await texts(".row.changed :is(.badge, code)")).toEqual(["allow", "confirm", "./report"]);
  expect(JSON.parse((await texts("#what-if-config"))[0]).modules.gate.thresholds).toEqual({ confirmUnasked: 0.3 });
  await page.getByLabel("Only those").check();
  expect(await page.locator(".row").count()).toBe(1);
  await page.getByRole("button", { name: "Reset thresholds" }).click();
  expect([await page.locator(".row").count(), await page.locator(".changed").count()]).toEqual([3, 0]);

  expect(errors).toEqual([]);
  expect(requests.filter((request) => !request.startsWith(url))).toEqual([]);
  expect((await page.goto(new URL(url).origin)).status()).toBe(403);
});

test("a live session: a decision arrives, an open dialog shows, and closing Pi closes the viewer", async () => {
  const w = await world({ config: { preset: "guard" } });
  const pi = w.pi();
  const [url] = VIEWER_URL.exec(await pi.command("/jev inspect --no-open"));
  const { page, texts, active } = await open(url);
  await page.getByText("No decisions yet.").waitFor();
  await page.getByLabel("Module").selectOption("gate");

  await pi.ask("Look.", bash("git status"));
  await soon(() => texts("#command")).toEqual(["git status"]);
  await soon(active).toBe("allowed");

  w.write({ "work.txt": "committed" });
  w.git("add", ".");
  w.git("commit", "-qm", "Start");
  w.write({ "work.txt": "not committed" });
  await page.getByLabel("Module").selectOption("shield");
  await page.locator('svg[data-machine="shield"]').waitFor();
  const asking = pi.ask("Tidy up.", bash("git reset --hard"));
  await soon(active).toBe("confirming");
  await soon(() => texts("#waiting code")).toEqual(["git reset --hard"]);
  await pi.send("abort");
  await asking;
  await page.getByLabel("Module").selectOption("gate");
  await soon(() => texts("#command")).toEqual(["git reset --hard"]);
  await soon(active).toBe("blocked");

  await page.locator(".row").first().click();
  await pi.ask("Look again.", bash("git branch"));
  await soon(() => texts(".row code")).toContain("git branch");
  expect(await texts("#command")).toEqual(["git status"]);
  await page.keyboard.press("f");
  await soon(() => texts("#command")).toEqual(["git branch"]);

  await page.getByRole("button", { name: "shield", exact: true }).click();
  await pi.ask("Once more.", bash("git log"));
  await soon(() => texts("#command")).toEqual(["git log"]);
  await page.locator('svg[data-machine="shield"] .active').waitFor();

  await pi.stop();
  await soon(() => texts("#ending")).toEqual([expect.stringContaining("Pi quit")]);
});

/** Runs in the page. */
function faultsOf(drawing: SVGSVGElement): string[] {
  const boxed = (selector: string) =>
    [...drawing.querySelectorAll<SVGGraphicsElement>(selector)].map((node) => ({ node, box: node.getBBox() }));
  const meet = (a, b) =>
    a.x + 0.5 < b.x + b.width && b.x + 0.5 < a.x + a.width && a.y + 0.5 < b.y + b.height && b.y + 0.5 < a.y + a.height;
  const holds = (a, b) =>
    a.x <= b.x && a.y <= b.y && a.x + a.width >= b.x + b.width && a.y + a.height >= b.y + b.height;
  const solid = boxed(".leaf, .label, .initial, :is(.group, .root) > text");
  const lines = [...drawing.querySelectorAll<SVGPathElement>(".line")].map((line) =>
    Array.from({ length: Math.floor(line.getTotalLength() / 2) }, (_, at) => line.getPointAtLength(at * 2)),
  );
  const crossing = (box) => lines.filter((line) => line.some(({ x, y }) => meet(box, { x, y, width: 0, height: 0 })));
  return [
    ...solid.flatMap((a, at) =>
      solid
        .slice(at + 1)
        .flatMap((b) => (meet(a.box, b.box) ? `${a.node.textContent} overlaps ${b.node.textContent}` : [])),
    ),
    ...solid.flatMap(({ node, box }) => (holds(drawing.viewBox.baseVal, box) ? [] : `${node.textContent} is clipped`)),
    // A label sits on its own arrow.
    ...solid.flatMap(({ node, box }) =>
      crossing(box).length > Number(node.matches(".label")) ? `an arrow crosses ${node.textContent}` : [],
    ),
    ...boxed("text").flatMap(({ node, box }) =>
      holds(node.parentNode.querySelector("rect").getBBox(), box) ? [] : `${node.textContent} leaves its box`,
    ),
  ];
}

test("no chart has overlapping labels, a clipped state, or an arrow through text", async () => {
  const w = await world();
  const writer = logWriter(w.logDir);
  await writer.call().then(writer.close);
  const { page, active } = await openLog(w, { colorScheme: "dark" });
  await soon(active).toBe("allowed");
  for (const { name } of allMachines()) {
    await page.getByRole("navigation").getByRole("button", { name, exact: true }).click();
    const drawing = page.locator(`svg[data-machine="${name}"]`);
    expect(await drawing.evaluate(faultsOf), name).toEqual([]);
    expect(await drawing.locator(".leaf").count(), name).toBeGreaterThan(0);
  }
});

test("of 100,000 events, only the rows in view are in the page, and a what-if covers them all", async () => {
  const w = await world({ replays: false });
  const { calls, events } = await longLog(w.logDir, 100_000);
  const { page, texts, errors } = await openLog(w);
  await soon(() => texts("#counts")).toEqual([`${events.toLocaleString("en")} events`]);
  await page.getByLabel("Module").selectOption("gate");
  await soon(() => texts("#shown")).toEqual([calls.toLocaleString("en")]);
  await page.locator("#rows").press("Home");
  await page.locator('#detail [data-id="1"]').waitFor();
  expect(await page.locator(".row").count()).toBeLessThan(40);

  await page.getByRole("slider", { name: "confirmExfiltration" }).fill("0.4");
  await page.getByLabel("Only those").check();
  await soon(() => texts("#shown")).toEqual([String(Math.floor(calls / 100))]);
  expect(errors).toEqual([]);
}, 300_000);
