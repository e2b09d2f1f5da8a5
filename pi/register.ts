import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerCommand } from "./commands/index.ts";
import { Extension } from "./extension.ts";
import { hookGate } from "./hooks/gate.ts";
import { hookLifecycle } from "./hooks/lifecycle.ts";
import { hookResults } from "./hooks/results.ts";
import { hookRouter } from "./hooks/router.ts";
import { hookWatchdog } from "./hooks/watchdog.ts";

export function register(pi: ExtensionAPI): void {
  const extension = new Extension(pi);
  // Pi runs the handlers of one hook in this order.
  hookLifecycle(extension);
  hookRouter(extension);
  hookGate(extension);
  hookResults(extension);
  hookWatchdog(extension);
  registerCommand(extension);
}
