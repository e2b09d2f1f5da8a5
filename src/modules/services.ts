import type { Bus } from "../events/bus.ts";
import type { Folders } from "../store/folders.ts";
import type { Asker } from "../classifier/asker.ts";
import type { Background } from "../runtime/background.ts";
import type { Conversation } from "../host/conversation.ts";
import type { Engine } from "../runtime/engine.ts";
import type { Host } from "../host/host.ts";
import type { Ledger } from "../host/ledger.ts";
import type { Secrets } from "../host/secrets.ts";
import type { Workers } from "../host/workers.ts";

/** What the runners of the five modules share. */
export interface Services {
  host: Host;
  folders: Folders;
  bus: Bus;
  engine: Engine;
  secrets: Secrets;
  ledger: Ledger;
  workers: Workers;
  asker: Asker;
  background: Background;
  conversation: Conversation;
}
