import type { ViewerOptions } from "../../src/inspector/options.ts";
import type { Viewer } from "../../src/inspector/viewer.ts";
import { closeViewer, inTurn, viewers } from "../hooks/inspector.ts";
import { type Invocation, type Subcommand, UsageError } from "./subcommand.ts";

async function parse(words: string[]): Promise<ViewerOptions> {
  const { Command } = await import("commander");
  const { withViewerOptions } = await import("../../src/inspector/options.ts");
  const command = withViewerOptions(new Command("inspect").helpOption(false).exitOverride());
  try {
    return command
      .configureOutput({ outputError: () => {} })
      .parse(words, { from: "user" })
      .opts();
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/^error: /, "").replace(/(?<![.)])$/, "."));
  }
}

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

const inspect: Subcommand = {
  name: "inspect",
  usage: "[stop | --port N --no-open --stately --inspector-url URL]",
  about: "watch the machines in a local page",
  complete: (words) =>
    [...(words.length > 0 ? [] : ["stop"]), "--port", "--no-open", "--stately", "--inspector-url"].filter(
      (word) => !words.includes(word) && words[0] !== "stop",
    ),
  async run(invocation) {
    const { words, rest, pi, ctx } = invocation;
    if (rest.toLowerCase() === "stop")
      return [(await closeViewer(pi)) ? "The viewer is closed." : "No viewer is open."];
    const options = await parse(words);
    if (!ctx.hasUI) throw new Error("the viewer closes with Pi, which is about to exit. Run pi-jev inspect instead.");
    const { inspectorOf, thirdPartyNotice } = await import("../../src/inspector/options.ts");
    const { openInBrowser } = await import("../../src/inspector/viewer.ts");
    const viewer = await viewerFor(invocation, options.port);
    const inspector = inspectorOf(options);
    const url = inspector ? viewer.bridgeTo(inspector) : viewer.url;
    // In a later turn of the event loop, by when Pi has been given the lines below.
    if (options.open) setImmediate(() => invocation.session.runtime.scheduler.later(() => openInBrowser(url)));
    return [
      ...(inspector ? [thirdPartyNotice(inspector)] : []),
      `The viewer is at ${url}`,
      "It closes with this session, or with /jev inspect stop.",
    ];
  },
};

export const inspectCommands: readonly Subcommand[] = [inspect];
