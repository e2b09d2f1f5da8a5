// Pi's own loader rewrites a file of an old format. This one only reads, a chunk at a time.
import { DamageError, type Line, parseJson, readLines, whyNoJson } from "./lines.ts";
import { entryOf, type SessionEntry } from "./session-entries.ts";

export type * from "./session-entries.ts";

const NEWEST_FORMAT = 3;

export interface SessionHeader {
  id: string;
  format: number;
  /** Where the session ran. It need not exist on this machine. */
  cwd: string;
  at: number;
  /** For a fork: the file that its past was copied from. */
  parent?: string | undefined;
}

export type FileEntry = SessionEntry & {
  line: number;
  /** The line as it stands in the file. */
  source: string;
};

/** A Pi session opened for one pass. */
export interface SessionFile {
  header: SessionHeader;
  /** In the file's order, all branches. Each has an id, and a parent that came before it unless it is a root. */
  entries: AsyncGenerator<FileEntry>;
  /** The lines that held no entry and were passed over. Complete once `entries` is exhausted. */
  broken: Line[];
}

function parse({ text }: Line): Record<string, unknown> | undefined {
  const value = parseJson(text) as { type?: unknown; message?: { role?: unknown } } | undefined;
  // A type of entry that we do not know is passed over, but a message under such a type is damage.
  return typeof value?.type === "string" && (value.type === "message" || !value.message?.role) ? value : undefined;
}

function headerOf(file: string, line: Line | undefined): SessionHeader {
  if (!line) throw new DamageError(`${file}: not a Pi session, because it is empty.`);
  const { type, id = "", version = 1, cwd, timestamp, parentSession } = parse(line) ?? {};
  const where = `${file}:${line.number}`;
  const why = whyNoJson(line.text) ?? 'its first line is not of type "session".';
  if (type !== "session") throw new DamageError(`${where}: not a Pi session: ${why}`);
  if (typeof version !== "number" || version > NEWEST_FORMAT)
    throw new DamageError(`${where}: the session's format is not one of 1 to ${NEWEST_FORMAT}. Update pi-jev.`);
  return {
    id: String(id),
    format: version,
    parent: typeof parentSession === "string" ? parentSession : undefined,
    cwd: typeof cwd === "string" ? cwd : "",
    at: Date.parse(String(timestamp)) || 0,
  };
}

async function* entriesOf(lines: AsyncGenerator<Line>, format: number, broken: Line[]): AsyncGenerator<FileEntry> {
  /** From the id in the file to ours, which differs where the file repeats one. */
  const seen = new Map<string, string>();
  let previous: string | undefined;
  for await (const line of lines) {
    const raw = parse(line);
    if (!raw) {
      broken.push(line);
      continue;
    }
    // Format 1 is a list with no ids. Its compactions point at a position in it, with the header at 0.
    if (format < 2) {
      const firstKeptEntryId = raw.firstKeptEntryIndex === undefined ? undefined : String(raw.firstKeptEntryIndex);
      Object.assign(raw, { id: String(seen.size + 1), parentId: previous, firstKeptEntryId });
    }
    const entry = entryOf(raw);
    const written = entry.id;
    if (written === "" || seen.has(written)) entry.id = `line ${line.number}`;
    // The child of a broken line most likely follows the line before that.
    if (raw.parentId !== null) entry.parentId = (entry.parentId && seen.get(entry.parentId)) || previous;
    seen.set(written, entry.id);
    previous = entry.id;
    yield Object.assign(entry, { line: line.number, source: line.text });
  }
}

/** Throws `DamageError` at a file that is no Pi session, and later at a line past the limit. Read `entries` to close it. */
export async function openSession(file: string, maxLineChars: number): Promise<SessionFile> {
  const lines = readLines(file, maxLineChars);
  try {
    const header = headerOf(file, (await lines.next()).value);
    const broken: Line[] = [];
    return { header, entries: entriesOf(lines, header.format, broken), broken };
  } catch (error) {
    await lines.return(undefined);
    throw error;
  }
}
