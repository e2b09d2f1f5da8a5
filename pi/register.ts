import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Extension } from "./extension.ts";
import { hookAsides } from "./hooks/asides.ts";
import { hookContext } from "./hooks/context.ts";
import { hookGate } from "./hooks/gate.ts";
import { hookInspector } from "./hooks/inspector.ts";
import { hookLabels } from "./hooks/labels.ts";
import { hookLifecycle } from "./hooks/lifecycle.ts";
import { hookMasks } from "./hooks/masks.ts";
import { hookResults } from "./hooks/results.ts";
import { hookRouter } from "./hooks/router.ts";
import { hookWatchdog } from "./hooks/watchdog.ts";
import { registerTools } from "./tools/index.ts";

function registerCommand(extension: Extension): void {
  // The promise is kept, because Pi's loader gives a half-loaded module to a second import that overlaps the first.
  let loading: Promise<typeof import("./commands/index.ts")> | undefined;
  const commands = () => {
    loading ??= import("./commands/index.ts");
    return loading;
  };
  extension.pi.registerCommand("jev", {
    description: "See and steer pi-jev's decisions",
    getArgumentCompletions: async (typed) => (await commands()).completions(typed),
    handler: async (args, ctx) => (await commands()).runCommand(extension, args, ctx),
  });
}

export function register(pi: ExtensionAPI): void {
  const extension = new Extension(pi);
  // Pi runs the handlers of one hook in this order.
  hookLifecycle(extension);
  hookRouter(extension);
  hookGate(extension);
  hookMasks(extension);
  hookAsides(extension);
  hookResults(extension);
  hookContext(extension);
  hookWatchdog(extension);
  hookLabels(extension);
  hookInspector(extension);
  registerTools(extension);
  registerCommand(extension);
}
