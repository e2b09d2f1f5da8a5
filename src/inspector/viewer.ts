import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { LRUCache } from "lru-cache";
import type { Workers } from "../host/workers.ts";
import { moduleNames } from "../modules/index.ts";
import { LIMITS } from "../policy/limits.ts";
import { allCharts } from "./charts.ts";
import { thirdPartyNotice } from "./notice.ts";
import type { ViewedRun } from "./run.ts";
import { RunApi } from "./run-api.ts";
import { HttpError, type Reply, serve } from "./server.ts";

const PAGE = fileURLToPath(new URL("./page/", import.meta.url));
const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};

/** Every file that is served, by name. No part of a request becomes part of a path. */
function servedFiles(): Map<string, string> {
  const { resolve } = createRequire(import.meta.url);
  return new Map([
    ...readdirSync(PAGE).map((name) => [name, join(PAGE, name)] as const),
    ...["elk-api.js", "elk-worker.min.js"].map((name) => [name, resolve(`elkjs/lib/${name}`)] as const),
  ]);
}

export interface ViewerSetup {
  /** Gives a run, by its place in `titles`, and follows it until the signal aborts. */
  source(signal: AbortSignal, place: number): Promise<ViewedRun>;
  /** Of all the runs on offer. The first is shown first. */
  titles?: readonly string[];
  workers: Workers;
  port?: number | undefined;
  /** Whether the run is a session that is going on in this process. Its viewer never keeps the process alive. */
  live: boolean;
}

/** The local page, and the bridge to the XState inspector. */
export class Viewer {
  readonly run: ViewedRun;
  readonly #stop: AbortController;
  readonly #setup: ViewerSetup;
  readonly #first: RunApi;
  /** The other runs that were looked at lately. */
  readonly #others = new LRUCache<number, { api: Promise<RunApi>; stop: AbortController }>({
    max: LIMITS.viewerOpenLogs,
    dispose: ({ stop }) => stop.abort(),
  });
  readonly #files = servedFiles();
  #url = "";
  #inspector: URL | undefined;

  static async start(setup: ViewerSetup): Promise<Viewer> {
    const stop = new AbortController();
    try {
      const viewer = new Viewer(await setup.source(stop.signal, 0), setup, stop);
      const { url, server } = await serve(setup.port ?? 0, (...request) => viewer.#answer(...request), stop.signal);
      if (setup.live) server.unref().on("connection", (socket) => socket.unref());
      viewer.#url = url;
      return viewer;
    } catch (error) {
      stop.abort();
      throw error;
    }
  }

  private constructor(run: ViewedRun, setup: ViewerSetup, stop: AbortController) {
    this.run = run;
    this.#stop = stop;
    this.#setup = setup;
    this.#first = new RunApi(run, setup.workers);
  }

  get url(): string {
    return this.#url;
  }

  /** Opens the bridge to this inspector, and gives the URL of the page that feeds it. */
  bridgeTo(inspector: URL): string {
    this.#inspector = inspector;
    return `${this.#url}stately`;
  }

  close(): void {
    this.#stop.abort();
    this.#others.clear();
  }

  async #apiOf(place: number): Promise<RunApi> {
    const { source, titles = [], workers } = this.#setup;
    if (place === 0) return this.#first;
    if (titles[place] === undefined) throw new HttpError(404, "There is no such log.");
    const open = this.#others.get(place);
    if (open) return open.api;
    const stop = new AbortController();
    const api = source(stop.signal, place).then((run) => new RunApi(run, workers));
    this.#others.set(place, { api, stop });
    return api;
  }

  async #file(name: string): Promise<Reply & { body: Buffer }> {
    const file = this.#files.get(name);
    if (!file) throw new HttpError(404, "There is no such page.");
    return { body: await readFile(file), type: TYPES[extname(file)] ?? "text/plain" };
  }

  async #bridge(path: string, signal: AbortSignal): Promise<Reply> {
    const inspector = this.#inspector;
    if (!inspector) throw new HttpError(404, "The bridge to the XState inspector is off. Start it with --stately.");
    if (path === "stately") return { ...(await this.#file("stately.html")), frames: inspector.origin };
    if (path === "api/stately") return { json: { url: inspector.href, notice: thirdPartyNotice(inspector) } };
    const { statelyFeed } = await import("./stately.ts");
    return { stream: statelyFeed(this.run, signal) };
  }

  async #answer(path: string, query: URLSearchParams, signal: AbortSignal): Promise<Reply> {
    if (["stately", "api/stately", "api/stately/feed"].includes(path)) return this.#bridge(path, signal);
    if (!path.startsWith("api/")) return this.#file(path || "index.html");
    const api = await this.#apiOf(Number(query.get("log")));
    query.delete("log");
    if (path !== "api/run") return { json: await api.answer(path, query, signal) };
    const { live, titles = [] } = this.#setup;
    return { json: { title: api.run.title, titles, live, modules: moduleNames(), charts: allCharts() } };
  }
}

/** Never rejects: the URL has been printed, for where there is no browser to open. */
export async function openInBrowser(url: string): Promise<void> {
  const { default: open } = await import("open");
  await open(url).then(
    (child) => child.on("error", () => {}),
    () => {},
  );
}
