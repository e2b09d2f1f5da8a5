import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { LRUCache } from "lru-cache";
import type { Workers } from "../host/workers.ts";
import { FLOW_MACHINES } from "../machines/index.ts";
import { moduleNames } from "../modules/index.ts";
import { LIMITS } from "../policy/limits.ts";
import { allCharts } from "./charts.ts";
import { endingFor, type ViewedRun } from "./run.ts";
import { RunApi } from "./run-api.ts";
import { HttpError, type Reply, serve } from "./server.ts";
import type { Offered } from "./titles.ts";

/** A page that is in view asks for news more often than this. */
const PAGE_POLL_MS = 600;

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

export function thirdPartyNotice({ host }: URL): string {
  return `A third party's page, at ${host}, will receive this run's events: states, rule ids, tool and model names, counts and probabilities. It gets no commands, prompts, output or paths.`;
}

export interface ViewerSetup {
  /** Gives the run of one of the `logs`, and follows it until the signal aborts. */
  source(signal: AbortSignal, file: string): Promise<ViewedRun>;
  /** The first is shown first. A later run of one that is watched is added. */
  logs?: Offered[];
  /** How many more there are. */
  older?: number;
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
  #askedAt = Number.NEGATIVE_INFINITY;
  #inspector: URL | undefined;

  static async start(setup: ViewerSetup): Promise<Viewer> {
    const stop = new AbortController();
    try {
      const viewer = new Viewer(await setup.source(stop.signal, setup.logs?.[0]?.file ?? ""), setup, stop);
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

  /** First lets an open page learn why. `reason` is why Pi ends the run, if it does. */
  async closeWith(reason: string | undefined): Promise<void> {
    const ending = reason === undefined ? "The viewer was closed." : endingFor(reason);
    this.run.end(reason === "quit" ? ending : `${ending} /jev inspect opens a new viewer.`);
    if (performance.now() - this.#askedAt < 2 * PAGE_POLL_MS) await sleep(PAGE_POLL_MS);
    this.close();
  }

  #placeOf(log: Offered): number {
    const { logs = [] } = this.#setup;
    const place = logs.findIndex(({ file }) => file === log.file);
    return place >= 0 ? place : logs.push(log) - 1;
  }

  async #apiOf(place: number): Promise<RunApi> {
    const { source, logs = [], workers } = this.#setup;
    if (place === 0) return this.#first;
    const log = logs[place];
    if (!log) throw new HttpError(404, "There is no such log.");
    const open = this.#others.get(place);
    if (open) return open.api;
    const stop = new AbortController();
    const api = source(stop.signal, log.file).then((run) => new RunApi(run, workers));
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
    const { title, next } = api.run;
    if (path === "api/run") {
      const { live, logs = [], older = 0 } = this.#setup;
      const parts = { modules: moduleNames(), charts: allCharts(), flows: FLOW_MACHINES.map(({ name }) => name) };
      return { json: { title, titles: logs.map((log) => log.title), older, live, ...parts } };
    }
    const answer = await api.answer(path, query, signal);
    if (path !== "api/timeline") return { json: answer };
    this.#askedAt = performance.now();
    return { json: { ...answer, next: next && this.#placeOf(next) } };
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
