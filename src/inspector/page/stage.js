import { get } from "./api.js";
import { drawChart, light, reveal } from "./chart.js";
import { byId, html } from "./dom.js";

/** The charts, and the place in the picked decision's path that they show. */
export class Stage {
  #charts;
  #drawings = new Map();
  #machine;
  #decision;
  #at = 0;
  #turn = 0;
  /** A tab that was chosen while following stays, whatever is decided next. */
  #pinned = false;
  #following = true;
  #onStep;
  /** The earliest case that waits for the user in a dialog, if one does. */
  asking;

  /** `onStep` hears that the user chose a place in the path. */
  constructor(charts, onStep) {
    this.#charts = charts;
    this.#onStep = onStep;
    this.#machine = charts[0].name;
    const tab = ({ name }) => html("button", { type: "button", click: () => this.#choose(name) }, name);
    byId("tabs").append(...charts.map(tab));
    new ResizeObserver(() => reveal(byId("chart"))).observe(byId("chart"));
  }

  /** While this is true, an open dialog is shown, and another machine's chart shows its latest move. */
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

  /** Turns to this machine, unless the user is watching another. */
  turnTo(name) {
    return this.showMachine(this.#pinned ? undefined : name);
  }

  /** Shows a decision at its first move or its last. */
  show(decision, atStart) {
    this.#decision = decision;
    this.#at = atStart ? 0 : decision.moves.length - 1;
    return this.turnTo((this.#following && this.asking?.machine) || decision.machine);
  }

  /** False at either end of the path. */
  step(by) {
    if (!this.#decision?.moves[this.#at + by]) return false;
    this.#at += by;
    void this.showMachine(this.#decision.machine);
    return true;
  }

  /** The charts of a call and of a result show the decision's own. Any other is shown as it stood at that moment. */
  async showMachine(name = this.#machine) {
    const turn = ++this.#turn;
    const chart = this.#charts.find((each) => each.name === name);
    this.#machine = name;
    for (const tab of byId("tabs").children) tab.setAttribute("aria-current", String(tab.textContent === name));
    reveal(byId("tabs"));
    this.#showPath();
    if (!this.#drawings.has(name)) this.#drawings.set(name, drawChart(chart));
    const [drawing, moves] = await Promise.all([this.#drawings.get(name), this.#movesOf(name)]);
    if (turn !== this.#turn) return;
    if (!drawing.isConnected) byId("chart").replaceChildren(drawing);
    light(drawing, chart, moves);
  }

  async #movesOf(machine) {
    const moves = this.#decision?.moves.slice(0, this.#at + 1) ?? [];
    const asks = this.following && this.asking?.machine === machine;
    if (machine === this.#decision?.machine && !asks) return moves;
    const seq = asks ? this.asking.seq : !this.following && moves.at(-1)?.seq;
    const id = (this.following && this.asking?.id) || this.#decision?.id;
    return get("moves", { machine, ...(seq && { seq }), ...(id && { id }) }).catch(() => []);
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
          active.at(-1)?.split(".").at(-1),
        ),
      );
    };
    byId("path").replaceChildren(...(this.#decision?.moves.map(item) ?? []));
  }
}
