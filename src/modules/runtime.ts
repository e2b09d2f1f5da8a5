import { devNull, hostname } from "node:os";
import { Asker } from "../classifier/asker.ts";
import { Chain } from "../classifier/chain.ts";
import { Health } from "../classifier/health.ts";
import { Transport } from "../classifier/transport.ts";
import { Bus } from "../events/bus.ts";
import type { Decision } from "../events/steps.ts";
import { Conversation } from "../host/conversation.ts";
import type { Host } from "../host/host.ts";
import { Ledger } from "../host/ledger.ts";
import { Secrets } from "../host/secrets.ts";
import { shell } from "../host/shell.ts";
import { reportWorkerFaults, Workers } from "../host/workers.ts";
import type { Config } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { locate } from "../policy/paths.ts";
import { SESSION } from "../runtime/actors.ts";
import { Engine } from "../runtime/engine.ts";
import { openJournal } from "../runtime/journal.ts";
import { Scheduler } from "../runtime/scheduler.ts";
import { CACHE_FILE } from "../store/answer-cache.ts";
import { type Folders, foldersIn } from "../store/folders.ts";
import { LOG_FILE } from "../store/log-format.ts";
import type { LogWriter } from "../store/log-writer.ts";
import { Notes } from "../store/notes.ts";
import { OUTPUT_FILE } from "../store/outputs.ts";
import { sweep } from "../store/retention.ts";
import { Pool } from "../workers/pool.ts";
import { ownerName } from "../workspace/processes.ts";
import { Activity } from "./activity.ts";
import { followCalls } from "./call/calls.ts";
import { ContextFollower } from "./context/follower.ts";
import { followOrders } from "./gate/orders/hearing.ts";
import { StandingOrders } from "./gate/orders/standing.ts";
import { OriginTracker } from "./gate/origin/tracker.ts";
import { allModules } from "./index.ts";
import { MessageMasker } from "./non-tool-text.ts";
import { explainMasks } from "./placeholders/guideline.ts";
import { Screening } from "./result/screening.ts";
import { AutoModel } from "./router/auto.ts";
import { followLoadout } from "./router/loadout.ts";
import { followPrompts } from "./router/prompts.ts";
import { Withheld } from "./shield/withheld.ts";
import { type Handlers, Stream } from "./stream.ts";
import { ToolUse } from "./tool-use.ts";
import { UndoKeeper } from "./undo/keeper.ts";
import { isJudgment, wasDropped } from "./verdicts.ts";
import { Turns } from "./watchdog/turns.ts";

function followConversation(conversation: Conversation): Handlers {
  return {
    "turn.started": () => conversation.noteCalls([]),
    "calls.written": ({ calls }) => conversation.noteCalls(calls),
    "reply.ended"({ text, calls, completed }) {
      conversation.noteCalls(completed ? calls : []);
      conversation.noteReply(text, calls.length > 0);
    },
    prompt: ({ text }) => conversation.noteRequest(text),
    "branch.moved": ({ entries }) => conversation.moveTo(entries),
  };
}

function deferDuringTurns(scheduler: Scheduler<Runtime>): Handlers {
  return {
    "reply.ended": ({ calls }) => (calls.length > 0 ? scheduler.defer() : scheduler.resume()),
    "run.ended": () => scheduler.resume(),
  };
}

/** One run of one session: the actors, their log, and all that answers their effects. */
export class Runtime {
  readonly host: Host;
  readonly folders: Folders;
  readonly bus: Bus = new Bus();
  readonly conversation: Conversation = new Conversation();
  readonly origin: OriginTracker = new OriginTracker(this);
  readonly engine: Engine;
  readonly stream: Stream;
  readonly scheduler: Scheduler<Runtime>;
  readonly secrets: Secrets;
  readonly ledger: Ledger;
  readonly workers: Workers;
  readonly health: Health;
  readonly chain: Chain;
  readonly transport: Transport = new Transport();
  readonly asker: Asker;
  readonly toolUse: ToolUse = new ToolUse(this);
  readonly notes: Notes;
  readonly log: LogWriter | undefined;
  /** The latest judgments, oldest first. */
  readonly recent: Decision[] = [];
  readonly activity: Activity = new Activity();

  readonly orders: StandingOrders;
  readonly withheld: Withheld = new Withheld(this);
  readonly results: Screening = new Screening(this);
  readonly messages: MessageMasker = new MessageMasker(this);
  readonly undo: UndoKeeper = new UndoKeeper(this);
  readonly context: ContextFollower;
  readonly auto: AutoModel = new AutoModel(this);

  constructor(host: Host, config: Config, pool: Pool = new Pool()) {
    const { agentDir, cwd, home } = host.place;
    const { telemetry } = config;
    this.host = host;
    this.folders = { ...foldersIn(agentDir), ...(telemetry.dir && { log: locate(telemetry.dir, cwd, home) }) };
    const writer = () => (host.stateless ? undefined : { host: hostname(), process: ownerName("log") });
    this.log = telemetry.enabled ? openJournal(this.bus, this.folders.log, host.session, config, writer) : undefined;
    this.engine = new Engine(this.bus, config);
    this.stream = new Stream(this.engine);
    this.scheduler = new Scheduler<Runtime>(this.engine, this);
    // Nothing can be stored below the null device, and each of these stores then keeps to this run.
    const kept = host.stateless ? foldersIn(devNull) : this.folders;
    this.notes = new Notes(kept.notes);
    this.secrets = new Secrets(host, kept.root);
    this.ledger = new Ledger(this.secrets);
    this.chain = new Chain(host, this.secrets, config);
    this.workers = new Workers(pool, () => this.secrets.spec(this.config));
    this.health = new Health(this.engine);
    this.asker = new Asker(this, kept.cache);
    reportWorkerFaults(this.bus);

    this.orders = new StandingOrders(host.place);
    this.context = new ContextFollower(this);
    const { stream } = this;
    // Nobody waits for the turns of a recorded session.
    if (!host.stateless) stream.subscribe("scheduler", deferDuringTurns(this.scheduler));
    stream.subscribe("conversation", followConversation(this.conversation));
    stream.subscribe("origin", this.origin.handlers);
    stream.subscribe("gate", followOrders(this));
    stream.subscribe("calls", followCalls(this));
    stream.subscribe("undo", this.undo.handlers);
    stream.subscribe("results", this.results.handlers);
    stream.subscribe("shield", this.messages.handlers);
    stream.subscribe("placeholders", explainMasks(this));
    stream.subscribe("context", this.context.handlers);
    stream.subscribe("router", { ...this.auto.handlers, ...followPrompts(this) });
    stream.subscribe("router", followLoadout(this));
    stream.subscribe("watchdog", new Turns(this).handlers);
    this.bus.on("decided", (decision) => {
      if (!wasDropped(decision.verdict)) this.activity.add(decision.verdict);
      if (!isJudgment(decision)) return;
      if (this.recent.push(decision) > LIMITS.recentDecisions) this.recent.shift();
    });
  }

  get config(): Config {
    return this.engine.config;
  }

  /** Whether a module that asks a provider is live. */
  get hasLiveAskers(): boolean {
    return allModules().some(({ timeoutMs, mode }) => timeoutMs && mode(this.config) === "live");
  }

  warnOnce(text: string): void {
    this.bus.sayOnce({ level: "warning", text });
  }

  /** Readies a worker, the analyser and the HTTP client, so that the first hook pays for none. Opens no socket. */
  async warm(): Promise<void> {
    if (!this.config.enabled) return;
    shell();
    const sends = (await this.asker.providers()).length > 0;
    const working = allModules().filter(({ needsWorkers, timeoutMs }) => needsWorkers || (sends && timeoutMs));
    const modes = working.map(({ mode }) => mode(this.config));
    const start = (live: boolean) => this.workers.run("redact", { text: "", masks: [] }, { live });
    await Promise.all([
      modes.includes("live") && start(true),
      // A thread's memory slows every fork of Pi's, so shadow's starts ahead only where a provider's deadline is at stake.
      sends && modes.includes("shadow") && start(false),
      sends && this.transport.warm(),
    ]);
  }

  /** Deletes the logs, saved outputs and cached answers that are past their retention. */
  async sweep(): Promise<void> {
    const { log, outputs, cache } = this.folders;
    const { retentionDays } = this.config.telemetry;
    await sweep(log, LOG_FILE, retentionDays);
    await sweep(outputs, OUTPUT_FILE, retentionDays);
    await sweep(cache, CACHE_FILE, LIMITS.diskCacheDays, LIMITS.diskCacheEntries);
  }

  /** `reason` is why Pi ends the run. */
  async close(reason?: string): Promise<void> {
    await this.stream.publish({ type: "session.closing" });
    await this.scheduler.watch(this.undo.ifLoaded((recording) => recording.close()));
    await this.scheduler.drain();
    this.health.close();
    if (reason && this.log?.isOpen) this.engine.dispatch(SESSION, { type: "session.closed", reason });
    this.log?.close();
    this.bus.close();
    await Promise.all([this.workers.close(), this.transport.close()]);
  }
}
