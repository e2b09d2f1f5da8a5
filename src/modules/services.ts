import type { Asker } from "../classifier/asker.ts";
import type { Bus } from "../events/bus.ts";
import type { Conversation } from "../host/conversation.ts";
import type { Host } from "../host/host.ts";
import type { Ledger } from "../host/ledger.ts";
import type { Secrets } from "../host/secrets.ts";
import type { Workers } from "../host/workers.ts";
import type { Engine } from "../runtime/engine.ts";
import type { Scheduler } from "../runtime/scheduler.ts";
import type { Folders } from "../store/folders.ts";
import type { Notes } from "../store/notes.ts";
import type { ContextFollower } from "./context/follower.ts";
import type { StandingOrders } from "./gate/orders/standing.ts";
import type { OriginTracker } from "./gate/origin/tracker.ts";
import type { Screening } from "./result/screening.ts";
import type { Withheld } from "./shield/withheld.ts";
import type { Stream } from "./stream.ts";
import type { UndoKeeper } from "./undo/keeper.ts";

/** What the modules share. */
export interface Services {
  host: Host;
  folders: Folders;
  bus: Bus;
  stream: Stream;
  engine: Engine;
  secrets: Secrets;
  ledger: Ledger;
  notes: Notes;
  workers: Workers;
  asker: Asker;
  scheduler: Scheduler<Services>;
  conversation: Conversation;
  origin: OriginTracker;
  orders: StandingOrders;
  withheld: Withheld;
  results: Screening;
  context: ContextFollower;
  undo: UndoKeeper;
  /** Tells the user, unless this run has done so already. */
  warnOnce(text: string): void;
}
