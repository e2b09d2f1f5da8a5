import type { Command } from "../../src/commands/command.ts";
import { inspect as inShell, VIEWER_OPTIONS } from "../../src/commands/index.ts";
import type { Viewer, ViewerOptions } from "../../src/inspector/viewer.ts";
import { closeViewer, inTurn, viewers } from "../hooks/inspector.ts";
import type { Invocation, Subcommand } from "./subcommand.ts";
import { runInPi, unusedFlags } from "./terminal.ts";

/** The session's viewer. One that listens on another port than is asked for is replaced, once the new one is up. */
function viewerFor({ pi, session: { runtime } }: Invocation, port: number | undefined): Promise<Viewer> {
  return inTurn(async () => {
    const running = viewers.get(pi);
    if (running && (!port || new URL(running.url).port === String(port))) return running;
    const { Viewer } = await import("../../src/inspector/viewer.ts");
    const { runOfSession } = await import("../../src/inspector/sources.ts");
    const { workers } = runtime;
    const viewer = await Viewer.start({ source: (signal) => runOfSession(runtime, signal), workers, port, live: true });
    running?.close();
    viewers.set(pi, viewer);
    return viewer;
  });
}

function commandFor(invocation: Invocation): Command<ViewerOptions> {
  return {
    ...inShell,
    operands: undefined,
    options: VIEWER_OPTIONS,
    async run(_, options, terminal) {
      if (!terminal.canAsk)
        throw new Error("the viewer closes with Pi, which is about to exit. Run pi-jev inspect instead.");
      const { openInBrowser } = await import("../../src/inspector/viewer.ts");
      const viewer = await viewerFor(invocation, options.port);
      const url = viewer.urlFor(options, terminal.warn);
      const { scheduler } = invocation.session.runtime;
      // In a later turn of the event loop, by when Pi has been given the lines below.
      if (options.open) setImmediate(() => scheduler.later(() => openInBrowser(url)));
      terminal.print([`The viewer is at ${url}`, "It closes with this session, or with /jev inspect stop."]);
    },
  };
}

export const inspect: Subcommand = {
  ...inShell,
  usage: "[stop | --port N --no-open --stately --inspector-url URL]",
  complete(words) {
    if (words.length === 0) return ["stop", ...unusedFlags(VIEWER_OPTIONS, words)];
    return words[0] === "stop" ? [] : unusedFlags(VIEWER_OPTIONS, words);
  },
  async run(invocation) {
    if (invocation.rest.toLowerCase() !== "stop") return runInPi(commandFor(invocation), invocation);
    return [(await closeViewer(invocation.pi)) ? "The viewer is closed." : "No viewer is open."];
  },
};
