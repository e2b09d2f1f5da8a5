import { Commands, get } from "./api.js";
import { Detail } from "./detail.js";
import { byId, counted, html, targetOf } from "./dom.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";
import { WhatIf } from "./what-if.js";

const { title, live, modules, charts } = await get("run");
const commands = new Commands(() => {
  timeline.draw();
  detail.update();
});
const whatIf = new WhatIf(() => {
  timeline.filter();
  detail.update();
});
const stage = new Stage(charts, () => follow(false));
const detail = new Detail(commands, whatIf);
const timeline = new Timeline({
  modules,
  commands,
  whatIf,
  onPick: go,
  onFilter: () => pick(timeline.shown.includes(timeline.picked) ? timeline.picked : timeline.shown.at(-1)),
  onScrollBack: () => follow(false),
});
let loading = false;

async function pick(row, atStart = false) {
  if (!row) return;
  timeline.pick(row);
  loading = true;
  const decision = await get("decision", { id: row.id }).catch((error) => error);
  if (row !== timeline.picked) return;
  loading = false;
  if (decision instanceof Error) {
    byId("detail").replaceChildren(html("p", { class: "dim" }, `This decision cannot be shown: ${decision.message}`));
    return;
  }
  detail.show(decision);
  await stage.show(decision, atStart);
}

function follow(on) {
  stage.following = on;
  byId("follow").setAttribute("aria-pressed", on);
  if (on) void pick(timeline.shown.at(-1));
}

function go(row, atStart = false) {
  follow(false);
  void pick(row, atStart);
}

/** Past either end of a path lies the next decision's. */
function step(by) {
  follow(false);
  if (!loading && !stage.step(by)) go(timeline.neighbour(by), by > 0);
}

const KEYS = {
  ArrowUp: () => go(timeline.neighbour(-1)),
  ArrowDown: () => go(timeline.neighbour(1)),
  k: () => go(timeline.neighbour(-1)),
  j: () => go(timeline.neighbour(1)),
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
  Home: () => go(timeline.shown[0]),
  End: () => go(timeline.shown.at(-1)),
  f: () => follow(!stage.following),
};

addEventListener("keydown", (event) => {
  const act = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (event.key === "Escape") byId("rows").focus();
  if (!act || event.ctrlKey || event.metaKey || event.altKey || targetOf(event).matches("select, [type=range]")) return;
  event.preventDefault();
  act();
});
byId("follow").addEventListener("click", () => follow(!stage.following));
byId("back").addEventListener("click", () => step(-1));
byId("forward").addEventListener("click", () => step(1));
// A new decision must not replace the panel under a slider.
byId("detail").addEventListener("input", () => follow(false));
byId("reset").addEventListener("click", () => {
  whatIf.reset();
  detail.show();
});

document.title = `pi-jev: ${title}`;
byId("title").textContent = title;

const feed = new EventSource("api/timeline");
feed.onmessage = ({ data }) => {
  const { rows, events, notes, asking, more } = JSON.parse(data);
  timeline.add(rows);
  stage.asking = asking;
  byId("counts").textContent = counted(events, "event");
  byId("notes").replaceChildren(...notes.map((note) => html("p", {}, note)));
  if (more) return;
  if (rows.length > 0) whatIf.refresh();
  if (!stage.following) return;
  if (timeline.shown.at(-1) && timeline.shown.at(-1) !== timeline.picked) follow(true);
  else void stage.turnTo(asking);
};
feed.onerror = () => {
  feed.close();
  byId("connection").textContent = live ? "The session has closed" : "The viewer has closed";
};
