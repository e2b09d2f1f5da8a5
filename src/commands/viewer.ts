import type { Option } from "./command.ts";

const HOSTED_INSPECTOR: string = "https://stately.ai/inspect";

export interface ViewerOptions {
  port?: number;
  open: boolean;
  stately?: boolean;
  inspectorUrl?: URL;
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new Error("Write a whole number from 0 to 65535.");
}

function parseUrl(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:\/\/[\w.:[\]-]+$/.test(url.origin)) return url;
  throw new Error("Write a URL that starts with http:// or https://.");
}

/** The flags that `pi-jev inspect` and `/jev inspect` share. */
export const VIEWER_OPTIONS: readonly Option[] = [
  { flags: "--port <number>", about: "listen on this port (default: a free one)", parse: parsePort },
  { flags: "--no-open", about: "print the URL and open no browser" },
  { flags: "--stately", about: "feed the XState inspector, which is a third party's page" },
  { flags: "--inspector-url <url>", about: "as --stately, with another copy of that page", parse: parseUrl },
];

/** The page that is to receive the events, if any is. */
export function inspectorOf({ stately, inspectorUrl }: ViewerOptions): URL | undefined {
  return inspectorUrl ?? (stately ? new URL(HOSTED_INSPECTOR) : undefined);
}
