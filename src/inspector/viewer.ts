import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { findEffect } from "../events/effects.ts";
import type { Workers } from "../host/workers.ts";
import { allMachines, machineOf } from "../machines/index.ts";
import { moduleNames } from "../modules/index.ts";
import { LIMITS } from "../policy/limits.ts";
import type { RecordedDecision } from "../runtime/recorded.ts";
import { allCharts } from "./charts.ts";
import { Commands } from "./commands.ts";
import { detailOf, rowOf } from "./decisions.ts";
import { thirdPartyNotice } from "./options.ts";
import { Paths } from "./paths.ts";
import type { ViewedRun } from "./run.ts";
import { HttpError, type Reply, serve } from "./server.ts";
import { whatIf } from "./what-if.ts";

const PAGE = fileURLToPath(new URL("./page/", import.meta.url));
const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};
const ROWS_A_MESSAGE = 5000;
const GATHER_MS = 50;

/** Every file that is served, by name. No part of a request becomes part of a path. */
function servedFiles(): Map<string, string> {
  const { resolve } = createRequire(import.meta.url);
  return new Map([
    ...readdirSync(PAGE).map((name) => [name, join(PAGE, name)] as const),
    ...["elk-api.js", "elk-worker.min.js"].map((name) => [name, resolve(`elkjs/lib/${name}`)] as const),
  ]);
}

/** The rows so far, and then each new one. */
async function* timeline(run: ViewedRun, signal: AbortSignal): AsyncGenerator<unknown> {
  for (let sent = 0; ; ) {
    const rows = run.decisions.slice(sent, sent + ROWS_A_MESSAGE).map(rowOf);
    const [events, notes] = [run.steps.length, [...run.notes]];
    sent += rows.length;
    const more = sent < run.decisions.length;
    const asking = allMachines().find(({ name }) => findEffect(run.stepsOf(name).at(-1)?.effects ?? [], "ask"))?.name;
    yield { rows, events, notes, asking, more };
    if (!more && events === run.steps.length && notes.length === run.notes.length) await run.changed(signal);
    await sleep(more ? 0 : GATHER_MS, undefined, { signal });
  }
}

export interface ViewerSetup {
  /** Gives the run, and follows it until the signal aborts. */
  source(signal: AbortSignal): Promise<ViewedRun>;
  workers: Workers;
  port?: number | undefined;
  /** Whether the run is a session that is going on in this process. Its viewer never keeps the process alive. */
  live: boolean;
}

/** The local page of one run, and the bridge to the XState inspector. */
export class Viewer {
  readonly run: ViewedRun;
  readonly #stop: AbortController;
  readonly #live: boolean;
  readonly #paths: Paths;
  readonly #commands: Commands;
  readonly #files = servedFiles();
  #url = "";
  #inspector: URL | undefined;

  static async start(setup: ViewerSetup): Promise<Viewer> {
    const stop = new AbortController();
    try {
      const viewer = new Viewer(await setup.source(stop.signal), setup, stop);
      const { url, server } = await serve(setup.port ?? 0, (...request) => viewer.#answer(...request), stop.signal);
      if (setup.live) server.unref().on("connection", (socket) => socket.unref());
      viewer.#url = url;
      return viewer;
    } catch (error) {
      stop.abort();
      throw error;
    }
  }

  private constructor(run: ViewedRun, { workers, live }: ViewerSetup, stop: AbortController) {
    this.run = run;
    this.#stop = stop;
    this.#live = live;
    this.#paths = new Paths(run);
    this.#commands = new Commands(run.header.session.file, workers);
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
  }

  #decision(id: string | null): RecordedDecision {
    const decision = this.run.decision(Number(id));
    if (!decision) throw new HttpError(404, "There is no such decision.");
    return decision;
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
    switch (path) {
      case "api/run":
        return { json: { title: this.run.title, live: this.#live, modules: moduleNames(), charts: allCharts() } };
      case "api/timeline":
        return { stream: timeline(this.run, signal) };
      case "api/decision":
        return { json: await detailOf(this.#decision(query.get("id")), this.#paths) };
      case "api/move": {
        const machine = machineOf(query.get("machine") ?? "")?.name;
        if (!machine) throw new HttpError(404, "There is no such machine.");
        return { json: (await this.#paths.latest(machine, Number(query.get("seq") ?? Infinity))) ?? null };
      }
      case "api/commands": {
        const ids = query.getAll("id");
        if (ids.length > LIMITS.viewerLookups) throw new HttpError(400, `Ask for at most ${LIMITS.viewerLookups}.`);
        return { json: await this.#commands.of(ids.map((id) => this.#decision(id))) };
      }
      case "api/what-if":
        return { json: await whatIf(this.run, query, signal) };
      case "stately":
      case "api/stately":
      case "api/stately/feed":
        return this.#bridge(path, signal);
      default:
        return this.#file(path || "index.html");
    }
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
