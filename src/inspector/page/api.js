export async function get(path, query = {}, signal = undefined) {
  const search = new URLSearchParams([...new URLSearchParams(location.search), ...new URLSearchParams(query)]);
  const response = await fetch(`api/${path}?${search}`, { signal });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Pi writes a call to its session file a moment after it is judged, so one that is missing is asked for again. */
const RETRY_MS = 1500;
const MOST_AT_ONCE = 100;

/** The redacted commands of decisions, fetched as they come into view. */
export class Commands {
  #known = new Map();
  #askedAt = new Map();
  #wanted = new Set();
  #busy = false;
  #onArrival;

  constructor(onArrival) {
    this.#onArrival = onArrival;
  }

  /** What is known now: `{ text }`, `{ missing }`, or nothing. */
  of(id) {
    const known = this.#known.get(id);
    const asked = this.#askedAt.get(id);
    if (asked === undefined || (known?.missing && Date.now() - asked > RETRY_MS)) {
      this.#wanted.delete(id);
      this.#wanted.add(id);
      queueMicrotask(() => this.#fetch());
    }
    return known;
  }

  async #fetch() {
    if (this.#busy || this.#wanted.size === 0) return;
    this.#busy = true;
    // The earlier ones have scrolled out of view.
    const ids = [...this.#wanted].slice(-MOST_AT_ONCE);
    this.#wanted.clear();
    for (const id of ids) this.#askedAt.set(id, Date.now());
    const query = ids.map((id) => ["id", id]);
    const found = await get("commands", query).catch(() => ({}));
    for (const id of ids) {
      if (found[id]?.missing && !this.#known.has(id)) setTimeout(this.#onArrival, RETRY_MS + 100);
      if (found[id]) this.#known.set(id, found[id]);
      this.#askedAt.set(id, Date.now());
    }
    this.#busy = false;
    this.#onArrival();
  }
}
