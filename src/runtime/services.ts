import type { Bus } from "../events/bus.ts";
import type { Folders } from "../store/folders.ts";
import type { Asker } from "./asker.ts";
import type { Background } from "./background.ts";
import type { Conversation } from "./conversation.ts";
import type { Engine } from "./engine.ts";
import type { Host } from "./host.ts";
import type { Ledger } from "./masks/ledger.ts";
import type { Secrets } from "./secrets.ts";
import type { Workers } from "./workers.ts";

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
