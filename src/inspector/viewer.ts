import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { LRUCache } from "lru-cache";
import type { Workers } from "../host/workers.ts";
import { FLOW_MACHINES, machineOf } from "../machines/index.ts";
import { moduleNames } from "../modules/index.ts";
import { LIMITS } from "../policy/limits.ts";
import { allCharts } from "./charts.ts";
import { detailOf, rowOf, whatIf } from "./decisions.ts";
import { flowOf, latestMove } from "./paths.ts";
import { endingFor, type Offered, type ViewedRun } from "./run.ts";
import { HttpError, type Reply, serve } from "./server.ts";
import { callIdOf, Subjects } from "./subjects.ts";

/** A page that is in view asks for news more often than this. */
const PAGE_POLL_MS = 600;
const ROWS_A_REPLY = 5000;

const HOSTED_INSPECTOR = "https://stately.ai/inspect";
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

function thirdPartyNotice({ host }: URL): string {
  return `A third party's page, at ${host}, will receive this run's events: states, rule ids, tool and model names, counts and probabilities. It gets no commands, prompts, output or paths.`;
}

/** The flags of `pi-jev inspect` and `/jev inspect`. */
export interface ViewerOptions {
  port?: number;
  open: boolean;
  stately?: boolean;
  inspectorUrl?: URL;
}

interface ViewerSetup {
  /** Gives the run of one of the `logs`, and follows it until the signal aborts. */
  source(signal: AbortSignal, file: string): Promise<ViewedRun>;
  /** The first is shown first. A later run of one that is watched is added. */
  logs?: Offered[];
  /** How many more there are. */
  older?: number;
  workers: Workers;
  port?: number;
  /** Whether the run is a session that is going on in this process. Its viewer never keeps the process alive. */
  live: boolean;
}

/** A run that is being looked at, until `stop` aborts. */
interface Opened {
  run: ViewedRun;
  subjects: Subjects;
  stop: AbortController;
}

/** `dropped` aborts if the run is no longer wanted while it is being opened. */
async function openRun({ source, workers }: ViewerSetup, file = "", dropped?: AbortSignal): Promise<Opened> {
  const stop = new AbortController();
  dropped?.addEventListener("abort", () => stop.abort());
  const run = await source(stop.signal, file).catch((error) => {
    stop.abort();
    throw error;
  });
  return { run, subjects: new Subjects(run.sessionFile, workers), stop };
}

function found<T>(thing: T | undefined, what: string): T {
  if (thing === undefined) throw new HttpError(404, `There is no such ${what}.`);
  return thing;
}

/** The way of a case's own call or result through that chart. Of any other chart, its latest move up to `seq`. */
function movesIn(run: ViewedRun, query: URLSearchParams): Promise<object> {
  const machine = found(machineOf(query.get("machine") ?? ""), "machine");
  const picked = FLOW_MACHINES.includes(machine) && run.decision(Number(query.get("id")));
  if (picked) return flowOf(run, machine.name, picked.id, callIdOf(picked, run));
  return latestMove(run, machine.name, Number(query.get("seq") ?? Infinity));
}

/** The local page, and the bridge to the XState inspector. */
export class Viewer {
  readonly run: ViewedRun;
  url = "";
  readonly #setup: ViewerSetup;
  readonly #logs: Offered[];
  readonly #first: Opened;
  /** The other runs that were looked at lately, by their place in the list of logs. */
  readonly #others = new LRUCache<number, Opened>({
    max: LIMITS.viewerOpenLogs,
    fetchMethod: (place, _, { signal }) => openRun(this.#setup, found(this.#logs[place], "log").file, signal),
    dispose: ({ stop }) => stop.abort(),
  });
  readonly #files = servedFiles();
  #askedAt = -Infinity;
  #inspector: URL | undefined;

  static async start(setup: ViewerSetup): Promise<Viewer> {
    const first = await openRun(setup, setup.logs?.[0]?.file);
    const viewer = new Viewer(setup, first);
    try {
      const { url, server } = await serve(
        setup.port ?? 0,
        (...request) => viewer.#answer(...request),
        first.stop.signal,
      );
      if (setup.live) server.unref().on("connection", (socket) => socket.unref());
      viewer.url = url;
      return viewer;
    } catch (error) {
      viewer.close();
      throw error;
    }
  }

  private constructor(setup: ViewerSetup, first: Opened) {
    this.run = first.run;
    this.#setup = setup;
    this.#logs = setup.logs ?? [];
    this.#first = first;
  }

  /** The page to open. Where the options ask for the bridge, it opens that, and first says who gets what. */
  urlFor({ stately, inspectorUrl }: ViewerOptions, warn: (text: string) => void): string {
    if (!stately && !inspectorUrl) return this.url;
    this.#inspector = inspectorUrl ?? new URL(HOSTED_INSPECTOR);
    warn(thirdPartyNotice(this.#inspector));
    return `${this.url}stately`;
  }

  close(): void {
    this.#first.stop.abort();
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
    const place = this.#logs.findIndex(({ file }) => file === log.file);
    return place >= 0 ? place : this.#logs.push(log) - 1;
  }

  async #file(name: string): Promise<Reply & { body: Buffer }> {
    const file = found(this.#files.get(name), "page");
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
    const place = Number(query.get("log"));
    query.delete("log");
    const opened = place === 0 ? this.#first : await this.#others.forceFetch(place);
    return { json: await this.#api(opened, path, query, signal) };
  }

  #api({ run: first, subjects }: Opened, path: string, query: URLSearchParams, signal: AbortSignal): unknown {
    const run = first.replacement ?? first;
    switch (path) {
      case "api/run":
        return {
          title: run.title,
          titles: this.#logs.map(({ title }) => title),
          older: this.#setup.older ?? 0,
          live: this.#setup.live,
          modules: moduleNames(),
          charts: allCharts(),
          flows: FLOW_MACHINES.map(({ name }) => name),
        };
      case "api/timeline":
        return this.#timeline(run, Math.max(0, Number(query.get("from")) || 0));
      case "api/decision":
        return detailOf(found(run.decision(Number(query.get("id"))), "decision"), run);
      case "api/moves":
        return movesIn(run, query);
      case "api/commands": {
        const ids = query.getAll("id");
        if (ids.length > LIMITS.viewerLookups) throw new HttpError(400, `Ask for at most ${LIMITS.viewerLookups}.`);
        const decisions = ids.flatMap((id) => run.decision(Number(id)) ?? []);
        return subjects.of(decisions, run);
      }
      case "api/what-if":
        return whatIf(run, query, signal);
      default:
        return found(undefined, "page");
    }
  }

  /** The page asks again and again. A stream would hold one of the six connections that a browser allows. */
  #timeline(run: ViewedRun, from: number): object {
    const { decisions, steps, notes, dialogs, ending, isGoingOn, edition, next } = run;
    this.#askedAt = performance.now();
    const rows = decisions.slice(from, from + ROWS_A_REPLY).map(rowOf);
    const more = from + rows.length < decisions.length;
    const state = { edition, events: steps.length, notes, ending, isGoingOn };
    return { ...state, rows, more, waiting: dialogs.map(rowOf), next: next && this.#placeOf(next) };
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
