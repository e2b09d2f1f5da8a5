import { type Command, InvalidArgumentError } from "commander";

const HOSTED_INSPECTOR: string = "https://stately.ai/inspect";

export interface ViewerOptions {
  port?: number;
  open: boolean;
  stately?: boolean;
  inspectorUrl?: URL;
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Write a whole number from 0 to 65535.");
}

function parseUrl(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:\/\/[\w.:[\]-]+$/.test(url.origin)) return url;
  throw new InvalidArgumentError("Write a URL that starts with http:// or https://.");
}

/** The flags that `pi-jev inspect` and `/jev inspect` share. */
export function withViewerOptions(command: Command): Command {
  return command
    .option("--port <number>", "listen on this port (default: a free one)", parsePort)
    .option("--no-open", "print the URL and open no browser")
    .option("--stately", "feed the XState inspector, which is a third party's page")
    .option("--inspector-url <url>", "as --stately, with another copy of that page", parseUrl);
}

/** The page that is to receive the events, if any is. */
export function inspectorOf({ stately, inspectorUrl }: ViewerOptions): URL | undefined {
  return inspectorUrl ?? (stately ? new URL(HOSTED_INSPECTOR) : undefined);
}

export function thirdPartyNotice({ host }: URL): string {
  return `A third party's page, at ${host}, will receive this run's events: states, rule ids, tool and model names, counts and probabilities. It gets no commands, prompts, output or paths.`;
}
