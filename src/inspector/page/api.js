export async function get(path, query = {}, signal = undefined) {
  const search = new URLSearchParams([...new URLSearchParams(location.search), ...new URLSearchParams(query)]);
  const response = await fetch(`api/${path}?${search}`, { signal });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Pi writes to its session file a moment after a decision, so what is missing is asked for again. */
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

  forget() {
    this.#known.clear();
    this.#askedAt.clear();
  }

  /** What is known now: a `Shown`, or nothing. */
  of(id) {
    const known = this.#known.get(id);
    const asked = this.#askedAt.get(id);
    if (asked === undefined || ((!known || known.missing || known.isEarly) && Date.now() - asked > RETRY_MS)) {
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
    const mayCome = (id) => found[id]?.isEarly || (found[id]?.missing && !this.#known.has(id));
    if (ids.some(mayCome)) setTimeout(this.#onArrival, RETRY_MS + 100);
    for (const id of ids) {
      if (found[id]) this.#known.set(id, found[id]);
      this.#askedAt.set(id, Date.now());
    }
    this.#busy = false;
    this.#onArrival();
  }
}
