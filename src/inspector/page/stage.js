import { get } from "./api.js";
import { drawChart, light, reveal } from "./chart.js";
import { byId, html } from "./dom.js";

/** The innermost states that a move enters. In a chart with regions side by side, the others only stay. */
function enteredAt(active, before = []) {
  const leaves = active.filter((id) => !active.some((other) => other.startsWith(`${id}.`)));
  const entered = leaves.filter((id) => !before.includes(id));
  const names = (entered.length > 0 ? entered : leaves).map((id) => id.split(".").at(-1));
  return [...new Set(names)].join(", ");
}

/** The charts, and the place in the picked decision's path that they show. */
export class Stage {
  #charts;
  #flows;
  #drawings = new Map();
  #machine;
  #decision;
  /** The decision's way through its own chart, or on their tabs that of its call or its result. */
  #path = { machine: undefined, moves: [] };
  #at = 0;
  #turn = 0;
  /** A tab that was chosen while following stays, whatever is decided next. */
  #pinned = false;
  #following = true;
  #onStep;

  /** `flows` names the charts of a call and of a result. `onStep` hears that the user chose a place in the path. */
  constructor(charts, flows, onStep) {
    this.#charts = charts;
    this.#flows = flows;
    this.#onStep = onStep;
    this.#machine = charts[0].name;
    const tab = ({ name }) => html("button", { type: "button", click: () => this.#choose(name) }, name);
    byId("tabs").append(...charts.map(tab));
    new ResizeObserver(() => reveal(byId("chart"))).observe(byId("chart"));
  }

  /** While this is true, another machine's chart shows its latest move. */
  get following() {
    return this.#following;
  }

  set following(on) {
    this.#following = on;
    this.#pinned &&= on;
  }

  #choose(name) {
    this.#pinned = this.#following;
    return this.showMachine(name);
  }

  /** Shows a decision at its first move or its last. With none, nothing is lit. */
  show(decision, atStart = false) {
    this.#decision = decision;
    this.#takePath(decision?.machine, decision?.moves ?? [], atStart);
    const staysOnTab = this.#pinned || this.#flows.includes(this.#machine);
    return this.showMachine(staysOnTab ? this.#machine : decision?.machine, atStart);
  }

  /** False at either end of the path. */
  step(by) {
    if (!this.#path.moves[this.#at + by]) return false;
    this.#at += by;
    void this.showMachine(this.#path.machine);
    return true;
  }

  /** For new events, which may have taken a call further. */
  refresh() {
    if (this.#flows.includes(this.#machine)) this.#path.machine = undefined;
    return this.showMachine();
  }

  async showMachine(name = this.#machine, atStart = false) {
    const turn = ++this.#turn;
    const chart = this.#charts.find((each) => each.name === name);
    this.#machine = name;
    for (const tab of byId("tabs").children) tab.setAttribute("aria-current", String(tab.textContent === name));
    reveal(byId("tabs"));
    if (!this.#drawings.has(name)) this.#drawings.set(name, drawChart(chart));
    const [drawing, fetched] = await Promise.all([this.#drawings.get(name), this.#fetchMoves(name)]);
    if (turn !== this.#turn) return;

    const owner = this.#flows.includes(name) ? name : this.#decision?.machine;
    const ownersMoves = owner === this.#decision?.machine ? this.#decision?.moves : fetched;
    if (owner !== this.#path.machine) this.#takePath(owner, ownersMoves ?? [], atStart);
    if (!drawing.isConnected) byId("chart").replaceChildren(drawing);
    light(drawing, chart, owner === name ? this.#path.moves.slice(0, this.#at + 1) : (fetched ?? []));
    this.#showPath();
  }

  #takePath(machine, moves, atStart) {
    this.#path = { machine, moves };
    this.#at = atStart ? 0 : moves.length - 1;
  }

  /** The way of the decision's call or result, or another machine as it stood at that moment. Undefined if it is at hand. */
  async #fetchMoves(machine) {
    if (machine === this.#path.machine || machine === this.#decision?.machine) return undefined;
    if (!this.#decision) return [];
    const seq = !this.following && this.#path.moves[this.#at]?.seq;
    return get("moves", { machine, id: this.#decision.id, ...(seq && { seq }) }).catch(() => []);
  }

  #showPath() {
    const item = ({ seq, event, active }, at, moves) => {
      const click = () => {
        this.#onStep();
        this.step(at - this.#at);
      };
      return html(
        "li",
        { "aria-current": at === this.#at ? "step" : undefined, class: at > this.#at ? "ahead" : undefined },
        html(
          "button",
          { type: "button", click },
          html("small", {}, moves[at - 1]?.seq === seq ? "then" : event),
          enteredAt(active, moves[at - 1]?.active),
        ),
      );
    };
    const { machine, moves } = this.#path;
    const none = this.#decision && moves.length === 0 ? [html("li", { class: "dim" }, `It has no ${machine}.`)] : [];
    byId("path").replaceChildren(...moves.map(item), ...none);
  }
}
