import { badge, byId, html } from "./dom.js";

const SIGNS = { ">": ">", ">=": "≥", "<": "<", "<=": "≤" };
const TASKS = {
  classify: "classifier",
  weigh: "classifier",
  ask: "waiting for you",
  consent: "waiting for you",
  confirm: "waiting for you",
  hold: "waiting for Pi",
};

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const duration = (ms) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);
const percent = (share) => `${Math.max(0, Math.min(1, share)) * 100}%`;
const bar = (share) => html("i", { style: { width: percent(share) } });

/** Of several pieces, the one that comes nearest to meeting the threshold. */
const worst = (values, is = ">") => (is.startsWith(">") ? Math.max(...values) : Math.min(...values));

function thresholdOf({ measure, values, top }, threshold, whatIf) {
  const { path, name, is, min, max, whole, about, fired, value: logged } = threshold;
  const value = whatIf.moved.get(path) ?? logged;
  // A count has no natural top, so its scale reaches some way past what is on it.
  const open = Math.min(max, Math.ceil(Math.max(3 * logged, ...values.map((each) => 1.2 * each), 10)));
  const end = Math.max(top ?? open, logged, value);
  const output = html("output");
  const show = (now) => {
    output.textContent = `${SIGNS[is]} ${whole ? compact.format(now) : now.toFixed(2)}`;
    output.classList.toggle("moved", now !== logged);
  };
  const input = ({ target }) => {
    show(target.valueAsNumber);
    whatIf.move(threshold, target.valueAsNumber);
  };
  show(value);
  return html(
    "label",
    { class: fired ? "threshold fired" : "threshold", title: `${path}: ${about} It was ${logged}.` },
    html("span", { class: "key" }, name),
    html(
      "span",
      { class: "track" },
      html("span", { class: "bar" }, values.length > 0 && bar((worst(values, is) - min) / (end - min))),
      html("input", {
        type: "range",
        "aria-label": `${name}, against ${measure}`,
        "data-path": path,
        min,
        max: end,
        step: whole ? 1 : 0.01,
        value,
        input,
      }),
    ),
    output,
  );
}

function gaugeOf(gauge, whatIf) {
  const { measure, values, top = 1, choice, thresholds } = gauge;
  const value = worst(values, thresholds[0]?.is);
  const unheld = html("span", { class: "track" }, html("span", { class: "bar" }, bar(value / top)));
  return html(
    "div",
    { class: "gauge", "data-measure": measure },
    html(
      "h4",
      {},
      html("span", {}, measure),
      choice && html("span", { class: "dim" }, choice),
      values.length > 1 && html("span", { class: "dim" }, `of ${values.length} pieces`),
      values.length > 0 && html("b", {}, Number.isInteger(value) && !gauge.top ? value : value.toFixed(2)),
    ),
    thresholds.map((threshold) => thresholdOf(gauge, threshold, whatIf)),
    thresholds.length === 0 &&
      html("div", { class: "threshold" }, html("span", { class: "key" }, "no threshold"), unheld),
  );
}

function waitsOf(waits) {
  const total = waits.reduce((sum, { ms }) => sum + ms, 0);
  if (waits.length === 0) return html("p", { class: "dim" }, "Settled at once, with nothing to wait for.");
  return waits.map(({ task, ms }, at) => {
    const before = waits.slice(0, at).reduce((sum, wait) => sum + wait.ms, 0);
    const style = { marginLeft: percent(before / (total || 1)), width: percent(ms / (total || 1)) };
    return html(
      "div",
      { class: "threshold wait" },
      html("span", {}, TASKS[task] ?? task),
      html("span", { class: "track" }, html("span", { class: "bar" }, html("i", { style }))),
      html("output", {}, duration(ms)),
    );
  });
}

/** The panel of the picked decision. */
export class Detail {
  #decision;
  #commands;
  #whatIf;
  #command = html("div", { id: "command" });
  #part = html("p", { id: "part" });
  #why = html("p", { id: "why" });
  #after = html("p", { id: "after" });
  #othersOpen = false;

  constructor(commands, whatIf) {
    this.#commands = commands;
    this.#whatIf = whatIf;
    this.clear();
  }

  clear(text = "A decision shows here, with its answers and thresholds.") {
    this.#decision = undefined;
    byId("detail").replaceChildren(html("p", { class: "dim" }, text));
  }

  show(decision = this.#decision) {
    if (!decision) return;
    this.#decision = decision;
    const { id, module, subject, live, ending, facts, gauges, waits } = decision;
    const [measured, others] = [true, false].map((has) =>
      gauges.filter(({ values }) => values.length > 0 === has).map((gauge) => gaugeOf(gauge, this.#whatIf)),
    );
    const toggle = ({ target }) => {
      this.#othersOpen = target.open;
    };
    const open = this.#othersOpen ? "" : undefined;
    const about = [`#${id}`, live ? "live" : "shadow", ending && `ended ${ending.split(".").at(-1)}`];
    const panel = html(
      "div",
      { "data-id": id },
      html("h2", {}, `${module} on ${subject}`, badge(decision)),
      html("p", { class: "dim" }, about.filter(Boolean).join(" · ")),
      this.#part,
      this.#command,
      this.#why,
      this.#after,
      html(
        "dl",
        {},
        facts.flatMap(([name, value]) => [
          html("dt", { "data-fact": name }, name),
          html("dd", { "data-fact": name }, value),
        ]),
      ),
      html("h3", {}, "Time"),
      ending ? waitsOf(waits) : html("p", { class: "dim" }, "The dialog has no answer."),
      html(
        "h3",
        {},
        gauges.some(({ top }) => top) || measured.length === 0 ? "Answers" : "Measures",
        measured.length > 0 && html("span", {}, "drag a threshold for a what-if"),
      ),
      measured.length > 0 ? measured : html("p", { class: "dim" }, "This decision has none."),
      others.length > 0 && html("details", { open, toggle }, html("summary", {}, "Other thresholds"), others),
    );
    byId("detail").replaceChildren(panel);
    this.update();
  }

  /** Redraws what arrives late, and leaves alone a slider that is being dragged. */
  update() {
    if (!this.#decision) return;
    const { id } = this.#decision;
    const { text, part, why = "", missing } = this.#commands.of(id) ?? {};
    const shown = text ?? (missing ? `What it was about is not shown, because ${missing}.` : "");
    this.#command.className = text === undefined ? "dim" : "command";
    if (this.#command.textContent !== shown) this.#command.textContent = shown;
    if (this.#why.textContent !== why) this.#why.textContent = why;
    this.#part.replaceChildren(...(part ? ["The rule matches ", html("code", {}, part)] : []));
    const after = this.#whatIf.changed.get(id);
    const unknown = this.#whatIf.undetermined.has(id) ? ["With these thresholds, the log cannot tell."] : [];
    this.#after.replaceChildren(...(after ? ["With these thresholds: ", badge(after), ` ${after.grounds}`] : unknown));
  }
}
