import type { Command } from "../../src/commands/command.ts";
import { inspectorOf, VIEWER_OPTIONS, type ViewerOptions } from "../../src/commands/viewer.ts";
import type { Viewer } from "../../src/inspector/viewer.ts";
import { closeViewer, inTurn, viewers } from "../hooks/inspector.ts";
import type { Invocation, Subcommand } from "./subcommand.ts";
import { runInPi } from "./terminal.ts";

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

const ABOUT = { name: "inspect", about: "open the viewer, which shows each decision in a browser" };

function commandFor(invocation: Invocation): Command<ViewerOptions> {
  return {
    ...ABOUT,
    options: VIEWER_OPTIONS,
    async run(_, options, terminal) {
      if (!terminal.canAsk)
        throw new Error("the viewer closes with Pi, which is about to exit. Run pi-jev inspect instead.");
      const { openInBrowser, thirdPartyNotice } = await import("../../src/inspector/viewer.ts");
      const viewer = await viewerFor(invocation, options.port);
      const inspector = inspectorOf(options);
      const url = inspector ? viewer.bridgeTo(inspector) : viewer.url;
      // In a later turn of the event loop, by when Pi has been given the lines below.
      if (options.open) setImmediate(() => invocation.session.runtime.scheduler.later(() => openInBrowser(url)));
      if (inspector) terminal.print([thirdPartyNotice(inspector)]);
      terminal.print([`The viewer is at ${url}`, "It closes with this session, or with /jev inspect stop."]);
    },
  };
}

export const inspect: Subcommand = {
  ...ABOUT,
  usage: "[stop | --port N --no-open --stately --inspector-url URL]",
  complete: (words) =>
    [...(words.length > 0 ? [] : ["stop"]), "--port", "--no-open", "--stately", "--inspector-url"].filter(
      (word) => !words.includes(word) && words[0] !== "stop",
    ),
  async run(invocation) {
    if (invocation.rest.toLowerCase() !== "stop") return runInPi(commandFor(invocation), invocation);
    return [(await closeViewer(invocation.pi)) ? "The viewer is closed." : "No viewer is open."];
  },
};
