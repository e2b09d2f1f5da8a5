import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { machineOf } from "../../src/machines/index.ts";
import { MODULE_NAMES } from "../../src/policy/config.ts";
import { startBrowser } from "../support/browser.ts";
import { serve } from "../support/http.ts";
import { CHECKOUT } from "../support/sandbox.ts";
import { VIEWER_URL } from "../support/viewer.ts";
import { bash, world } from "../support/world.ts";

const LIBRARY = readFileSync(join(CHECKOUT, "node_modules/@statelyai/inspect/dist/index.mjs"), "utf8");

// The library as it is published. Its receiver calls only `toObserver` of all that it imports.
const imports = Object.fromEntries(
  [...LIBRARY.matchAll(/^import .* from "(.*)";$/gm)].map(([, name]) => [name, "/unused.js"]),
);
const FILES = {
  "/inspect": `<script type="importmap">${JSON.stringify({ imports })}</script>
    <script type="module">
      import { createBrowserReceiver } from "/library.js";
      window.received = [];
      createBrowserReceiver().subscribe((event) => received.push(event));
    </script>`,
  "/library.js": LIBRARY,
  "/unused.js": "export default undefined; export let stringify, uuid; export const toObserver = (next) => ({ next });",
};

test("a copy of the inspector's page gets the definitions, events and snapshots of all five machines, and no content", async () => {
  const asked = [];
  const inspector = await serve(({ url, headers }, _, response) => {
    asked.push(JSON.stringify([url, headers]));
    response.writeHead(200, { "content-type": url.endsWith(".js") ? "text/javascript" : "text/html" }).end(FILES[url]);
  });
  const browser = await startBrowser();
  onTestFinished(() => browser.close().then(inspector.close));
  const config = {
    preset: "guard",
    residency: { allowedRepos: ["/private/repository"] },
    redaction: { patterns: { custom: ["private-[0-9]{8}"] } },
    modules: {
      router: { skillsDirs: ["/private/skills"] },
      gate: { rules: { files: ["private.md"] }, customRules: [{ outcome: "allow", pattern: "./private-tool *" }] },
    },
  };
  const w = await world({ config, provider: true });
  const pi = w.pi();
  await pi.ask("A private prompt.", bash("echo private output, long enough to be judged"), bash("./private-tool now"));
  const [url] = VIEWER_URL.exec(await pi.command(`/jev inspect --no-open --inspector-url ${inspector.url}/inspect`));
  const { page, errors } = await browser.open(url);
  await page.getByText("third party").first().waitFor();
  const received = async () =>
    (await page
      .frames()[1]
      ?.evaluate("window.received")
      .catch(() => [])) ?? [];
  const count = async (type: string) =>
    (await received()).filter((each) => each.type === "@xstate.snapshot" && each.event.type === type).length;

  await expect.poll(() => count("call.seen"), { timeout: 60_000 }).toBe(2);
  await pi.command("/jev preset full");
  await pi.ask("Another private prompt.", bash("git status"));
  await expect.poll(() => count("call.seen"), { timeout: 60_000 }).toBe(3);

  const events = await received();
  for (const module of MODULE_NAMES) {
    const actor = events.find(({ type, name }) => type === "@xstate.actor" && name.split(":")[0] === module);
    const own = (type: string) => events.filter((event) => event.type === type && event.sessionId === actor.sessionId);
    const definition = JSON.parse(actor.definition);
    expect(definition.id).toBe(module);
    expect(Object.keys(definition.states).sort()).toEqual(Object.keys(machineOf(module).chart.states).sort());
    expect(own("@xstate.event").length, module).toBeGreaterThan(1);
    expect(own("@xstate.snapshot").at(-1).snapshot.value, module).not.toEqual(actor.snapshot.value);
  }
  const sent = JSON.stringify(events);
  expect(sent).toContain('"configured"');
  expect(sent).toContain('"confirmUnasked":0.5');
  for (const secret of ["private", w.root, w.standIn.url, w.standIn.key, "git status"])
    expect(sent.match(new RegExp(`.{0,80}${secret}.{0,40}`))?.[0]).toBeUndefined();
  expect(asked.join()).not.toContain(new URL(url).pathname.split("/")[1]);
  expect(errors).toEqual([]);
});
