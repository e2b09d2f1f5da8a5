// Pi's standalone binary is compiled with Bun, which replaces undici and applies the proxy variables by itself.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sendJson, serve } from "../support/http.ts";
import { run } from "../support/processes.ts";
import { CHECKOUT } from "../support/sandbox.ts";

const FOLDER = join(CHECKOUT, ".servers/bun");

test("under Bun, a provider on loopback is reached without the proxy", async () => {
  execFileSync("npm", ["install", "--prefix", FOLDER, "--no-audit", "--no-fund", "bun@1.5"], { stdio: "pipe" });
  const [provider, proxy] = await Promise.all(
    ["provider", "proxy"].map((name) => serve((_request, _body, response) => sendJson(response, 200, name))),
  );
  onTestFinished(() => void [provider.close(), proxy.close()]);
  const script = `import { Transport } from "./src/classifier/transport.ts";
    const post = (local) => new Transport().post("${provider.url}", { local }, "{}", AbortSignal.timeout(30000));
    console.log((await post(true)).json, (await post(false)).json);`;
  const { stdout } = await run(join(FOLDER, "node_modules/.bin/bun"), ["-e", script], {
    cwd: CHECKOUT,
    env: { HTTP_PROXY: proxy.url },
  });
  expect(stdout).toBe("provider proxy\n");
});
