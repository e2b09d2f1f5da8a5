import { badge, byId, html, inputById, selectById, targetOf } from "./dom.js";
import { place, remember } from "./place.js";

/** timeline.css gives a row the same height. */
const ROW_PX = 48;
const SPARE_ROWS = 6;
/** A filter beside the verdicts: all that did not run, or was withheld, whatever its verdict. */
const STOPPED = "stopped";
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** The list of decisions. Only the rows in view are in the document. */
export class Timeline {
  rows = [];
  /** The rows that pass the filters. */
  shown = [];
  picked;
  #list = byId("rows");
  #sheet = html("div");
  #verdicts = new Map();
  #commands;
  #whatIf;

  constructor({ modules, commands, whatIf, onPick, onFilter, onScrollBack }) {
    this.#commands = commands;
    this.#whatIf = whatIf;
    this.#list.append(this.#sheet);
    byId("module").append(new Option("All modules", ""), ...modules.map((name) => new Option(name)));
    selectById("verdict").append(new Option("All verdicts", ""));
    this.#addVerdict(STOPPED);
    if (place.has("verdict") && place.get("verdict") !== STOPPED) this.#addVerdict(place.get("verdict"));
    for (const id of ["module", "verdict"]) selectById(id).value = place.get(id) ?? "";
    inputById("only-changed").checked = place.has("only") && whatIf.moved.size > 0;
    for (const id of ["module", "verdict", "only-changed"]) {
      byId(id).addEventListener("change", () => {
        this.filter();
        onFilter();
      });
    }
    // Not `click`: rows are replaced as decisions arrive, and may be between the press and the release.
    this.#list.addEventListener("pointerdown", (event) => {
      const id = Number(targetOf(event).closest("[data-id]")?.getAttribute("data-id"));
      if (id) onPick(this.shown.find((row) => row.id === id));
    });
    this.#list.addEventListener("wheel", ({ deltaY }) => deltaY < 0 && onScrollBack(), { passive: true });
    this.#list.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.#list);
  }

  add(rows) {
    const passes = this.#test();
    for (const row of rows) {
      this.rows.push(row);
      if (passes(row)) this.shown.push(row);
      if (!this.#verdicts.has(row.verdict)) this.#addVerdict(row.verdict);
    }
    this.draw();
  }

  clear() {
    this.rows = [];
    this.shown = [];
  }

  filter() {
    this.shown = this.rows.filter(this.#test());
    this.draw();
  }

  /** The shown row that is `by` rows from the picked one. A dialog that waits comes after them all. */
  neighbour(by) {
    const at = this.shown.indexOf(this.picked);
    return this.shown[(at < 0 ? this.shown.length : at) + by];
  }

  pick(row) {
    this.picked = row;
    const at = this.shown.indexOf(row);
    const { scrollTop, clientHeight } = this.#list;
    if (at >= 0) this.#list.scrollTop = Math.min(at * ROW_PX, Math.max(scrollTop, (at + 1) * ROW_PX - clientHeight));
    this.#list.setAttribute("aria-activedescendant", at >= 0 ? `row-${row.id}` : "");
    this.draw();
  }

  draw() {
    this.#sheet.style.height = `${this.shown.length * ROW_PX}px`;
    const { scrollTop, clientHeight } = this.#list;
    const first = Math.max(0, Math.floor(scrollTop / ROW_PX) - SPARE_ROWS);
    const inView = this.shown.slice(first, Math.ceil((scrollTop + clientHeight) / ROW_PX) + SPARE_ROWS);
    this.#sheet.replaceChildren(...inView.map((row, at) => this.#rowOf(row, first + at)));
    byId("shown").textContent = this.shown.length.toLocaleString("en");
    byId("empty").hidden = this.shown.length > 0;
    byId("empty").textContent = this.rows.length > 0 ? "No decision passes these filters." : "No decisions yet.";
  }

  #addVerdict(verdict) {
    this.#verdicts.set(verdict, new Option(verdict));
    const select = selectById("verdict");
    const later = [...select.options].find((option) => option.value > verdict);
    select.add(this.#verdicts.get(verdict), later);
  }

  /** Cases with nothing to judge show only when asked for, or when a what-if changes them. */
  #test() {
    const module = selectById("module").value;
    const verdict = selectById("verdict").value;
    const onlyChanged = inputById("only-changed").checked;
    remember({ module, verdict, only: onlyChanged });
    return (row) => {
      const changes = this.#whatIf.changed.has(row.id);
      if ((module && row.module !== module) || (onlyChanged && !changes)) return false;
      if (verdict === STOPPED) return row.isStopped;
      return verdict ? row.verdict === verdict : row.verdict !== "skipped" || changes;
    };
  }

  #rowOf(row, index) {
    const after = this.#whatIf.changed.get(row.id);
    const { text, part } = this.#commands.of(row.id) ?? {};
    const command = part ? `… ${part}` : text;
    return html(
      "div",
      {
        id: `row-${row.id}`,
        role: "option",
        class: after ? "row changed" : "row",
        "data-id": row.id,
        "aria-selected": row === this.picked,
        "aria-posinset": index + 1,
        "aria-setsize": this.shown.length,
        style: { top: `${index * ROW_PX}px` },
      },
      html(
        "div",
        {},
        html("b", {}, row.module),
        badge(row),
        after && [html("span", { class: "becomes" }, "→"), badge(after)],
        this.#whatIf.undetermined.has(row.id) && html("span", { class: "becomes" }, "→ unknown"),
        html("time", {}, clock.format(row.at)),
      ),
      html("div", { class: "subject" }, html("span", {}, row.subject), command ? html("code", {}, command) : row.row),
    );
  }
}
