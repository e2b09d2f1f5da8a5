import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type BrowserContextOptions, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/** `PI_JEV_TEST_CHROMIUM`, or the first Chromium on the PATH. */
export function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found =
    process.env.PI_JEV_TEST_CHROMIUM ??
    NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find((file) => existsSync(file));
  if (!found) throw new Error("Chromium is not on the PATH. Install it, or name it in PI_JEV_TEST_CHROMIUM.");
  return found;
}

/** A headless Chromium that resolves no host name, so a page can reach loopback and nothing else. Close it yourself. */
export async function startBrowser() {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost", "--no-proxy-server"],
  });
  return {
    close: () => browser.close(),
    /** `errors` gathers uncaught errors and `console.error`, and `requests` every URL that the page asks for. */
    async open(url: string, options: BrowserContextOptions = {}) {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
      const errors: string[] = [];
      const requests: string[] = [];
      page.on("pageerror", (error) => errors.push(String(error)));
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      page.on("request", (request) => requests.push(request.url()));
      await page.goto(url);
      return { page, errors, requests };
    },
  };
}
