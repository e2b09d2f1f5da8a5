// A dialog opens in the middle of whatever the user is typing. In Pi's own, `j` moves the selection and Enter takes it.
import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import { type Component, decodeKittyPrintable, matchesKey, wrapTextWithAnsi } from "@earendil-works/pi-tui";

export interface Prompt<T> {
  title: string;
  /** What is asked about. A long one is shown a page at a time. */
  body: string;
  note: string;
  /** What Escape does, unless it stops a call. */
  escape?: string;
  /** The first is selected at the start. One that `allows` is offered only on the last page. */
  options: readonly { label: string; value: T; allows?: boolean }[];
}

/** Keys count as answers only after this long without typing. */
const PAUSE_MS = 500;
/** What the frame takes, with Pi's footer and a little of the transcript. */
const FRAME_ROWS = 15;
const LEAST_ROWS = 3;
/** Pi's editor has no use for this key, so nobody presses it for a completion or a line of text. */
const ALLOWING_KEY = "ctrl+r";
const MORE = "Show the rest";
const AGAIN = "Show it again from the start";
// biome-ignore lint/suspicious/noControlCharactersInRegex: a paste is wrapped in escape codes
const PASTE = /^\x1b\[200~(.*)\x1b\[201~$/s;

function textIn(key: string): string {
  const plain = /\p{Cc}/u.test(key) ? "" : key;
  return PASTE.exec(key)?.[1] ?? decodeKittyPrintable(key) ?? plain;
}

class Dialog<T> implements Component {
  /** What was typed for the editor while the dialog had the keyboard. */
  typed = "";
  readonly #prompt: Prompt<T>;
  readonly #theme: Theme;
  readonly #done: (value: T | undefined) => void;
  #listensFrom = performance.now() + PAUSE_MS;
  /** An Enter after typing ends the user's message, however late it comes. Only an arrow key ends this. */
  #isTyping = false;
  /** The user has a message under way, so any arrow and any Enter may be meant for it. */
  #hasDraft: boolean;
  #selected = 0;
  /** The lines of the body that are on the screen. */
  #page = { from: 0, to: 0, of: Infinity };

  constructor(prompt: Prompt<T>, hasDraft: boolean, theme: Theme, done: (value: T | undefined) => void) {
    this.#hasDraft = hasDraft;
    this.#prompt = prompt;
    this.#theme = theme;
    this.#done = done;
  }

  /** Nothing can be allowed before all of it has been on the screen, and Enter held down only goes round. */
  get #choices(): { label: string; allows?: boolean | undefined; take(): void }[] {
    const { from, to, of } = this.#page;
    const turnTo = (label: string, line: number) => ({ label, take: () => this.#turnTo(line) });
    const answers = this.#prompt.options
      .filter(({ allows }) => !allows || to >= of)
      .map(({ label, value, allows }) => ({ label, allows, take: () => this.#done(value) }));
    if (to < of) return [turnTo(MORE, to), ...answers];
    return from > 0 ? [turnTo(AGAIN, 0), ...answers] : answers;
  }

  #turnTo(line: number): void {
    // It counts as shown only once it has been drawn.
    this.#page = { ...this.#page, from: line, to: line };
    this.#selected = 0;
  }

  handleInput(key: string): void {
    const listens = performance.now() >= this.#listensFrom;
    const step = Number(matchesKey(key, "down")) - Number(matchesKey(key, "up"));
    const choice = this.#choices[this.#selected];
    if (matchesKey(key, "escape") || matchesKey(key, "ctrl+c")) this.#done(undefined);
    else if (step !== 0) this.#move(listens ? step : 0);
    else if (this.#needsOtherKey && matchesKey(key, ALLOWING_KEY)) choice?.take();
    else if (!matchesKey(key, "enter")) this.#type(key);
    else if (listens && !this.#isTyping && !this.#needsOtherKey) choice?.take();
  }

  get #needsOtherKey(): boolean {
    return this.#hasDraft && this.#choices[this.#selected]?.allows === true;
  }

  get #hint(): string {
    if (this.#isTyping) return "What you type is kept for the editor. To answer, use ↑↓ first.";
    if (this.#needsOtherKey) return `You were typing, so enter does not take this. Press ${ALLOWING_KEY} to take it.`;
    return `↑↓ choose  enter select  escape ${this.#prompt.escape ?? "stop the call"}`;
  }

  #move(step: number): void {
    if (step === 0) return;
    // Down and Enter also pick a completion in the editor, so the arrow that ends typing does not move.
    if (this.#isTyping) this.#isTyping = false;
    else this.#selected = Math.max(0, Math.min(this.#choices.length - 1, this.#selected + step));
  }

  #type(key: string): void {
    if (matchesKey(key, "backspace")) this.typed = this.typed.replace(/.$/su, "");
    else this.typed += textIn(key);
    this.#isTyping = true;
    this.#hasDraft = true;
    this.#selected = 0;
    this.#listensFrom = performance.now() + PAUSE_MS;
  }

  render(width: number): string[] {
    const theme = this.#theme;
    const wrapped = (text: string, margin: number): string[] => wrapTextWithAnsi(text, Math.max(1, width - margin));
    const { title, body, note, options } = this.#prompt;
    // Where a line really ends decides what a comment or a quote covers.
    const marked = body.split("\n").map((line) => wrapped(line, 6).join("\n↪ "));
    const lines = marked.join("\n").split("\n");
    const notes = wrapped(note, 2);
    const optionRows = options.flatMap(({ label }) => wrapped(label, 4)).length;
    const room = Math.max(LEAST_ROWS, (process.stdout.rows ?? 24) - FRAME_ROWS - notes.length - optionRows);
    const from = Math.min(this.#page.from, lines.length - 1);
    const to = Math.min(from + room, lines.length);
    this.#page = { from, to, of: lines.length };

    const position = lines.length > to - from ? ` (lines ${from + 1}-${to} of ${lines.length})` : "";
    const choices = this.#choices.flatMap(({ label }, at) =>
      wrapped(label, 4).map((part, row) =>
        at === this.#selected ? theme.fg("accent", `${row === 0 ? "→" : " "} ${part}`) : `  ${part}`,
      ),
    );
    const paragraphs = [
      wrapped(title + position, 2).map((line) => theme.fg("accent", theme.bold(line))),
      lines.slice(from, to).map((line) => `  ${line}`),
      notes,
      choices,
      wrapped(this.#hint, 2).map((line) => theme.fg("muted", line)),
    ];
    const border = theme.fg("border", "─".repeat(width));
    const rows = paragraphs.flatMap((each) => ["", ...each.map((row) => ` ${row}`)]);
    return [border, ...rows.slice(1), border];
  }

  invalidate(): void {}
}

/** The value that the user chose on purpose. Undefined after Escape, and at once on abort. */
export async function promptInTerminal<T>(
  { ui }: ExtensionContext,
  prompt: Prompt<T>,
  signal?: AbortSignal,
): Promise<T | undefined> {
  const hasDraft = ui.getEditorText().trim() !== "";
  let dialog: Dialog<T> | undefined;
  let dismiss = (): void => {};
  const chosen = ui.custom<T | undefined>(
    (_tui, theme, _keys, done) => {
      dismiss = () => done(undefined);
      signal?.addEventListener("abort", dismiss);
      dialog = new Dialog(prompt, hasDraft, theme, done);
      return dialog;
    },
    { blocked: { kind: "permission", message: prompt.title } },
  );
  const value = await chosen.finally(() => signal?.removeEventListener("abort", dismiss));
  if (dialog?.typed) ui.setEditorText(ui.getEditorText() + dialog.typed);
  return value;
}
