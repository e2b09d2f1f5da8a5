// Every limit, by area, with what happens past it. docs/limits.md is generated from their comments.
import { FILES } from "./limits/files.ts";
import { GATE } from "./limits/gate.ts";
import { PRUNE } from "./limits/prune.ts";
import { REPORTS } from "./limits/reports.ts";
import { REQUESTS } from "./limits/requests.ts";
import { RUNTIME } from "./limits/runtime.ts";
import { SHIELD } from "./limits/shield.ts";
import { TOOLS } from "./limits/tools.ts";
import { UNDO } from "./limits/undo.ts";
import { WATCHDOG } from "./limits/watchdog.ts";

const limits = {
  ...FILES,
  ...RUNTIME,
  ...REQUESTS,
  ...GATE,
  ...SHIELD,
  ...PRUNE,
  ...WATCHDOG,
  ...UNDO,
  ...TOOLS,
  ...REPORTS,
};

export const LIMITS: typeof limits = limits;
