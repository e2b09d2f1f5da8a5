import { Commands, get } from "./api.js";
import { Detail } from "./detail.js";
import { byId, counted, html, selectById, targetOf } from "./dom.js";
import { place, remember } from "./place.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";
import { WhatIf } from "./what-if.js";
import { zoomBy } from "./zoom.js";

const POLL_MS = { connected: 200, lost: 1000 };

const { title, titles, modules, charts } = await get("run").catch((error) => {
  byId("notes").replaceChildren(html("p", {}, error.message, " ", html("a", { href: "./" }, "Show the newest log.")));
  throw error;
});
/** The cases that wait for the user. */
let waiting = [];
const commands = new Commands(() => {
  showWaiting();
  timeline.draw();
  detail.update();
});
const whatIf = new WhatIf(() => {
  timeline.filter();
  detail.update();
  if (timeline.picked && !timeline.shown.includes(timeline.picked)) void pick(timeline.shown.at(-1));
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
  remember({ id: !stage.following && row.id });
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
  remember({ id: !on && timeline.picked?.id });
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
  "+": () => zoomBy(1),
  "-": () => zoomBy(-1),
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
byId("zoom-in").addEventListener("click", () => zoomBy(1));
byId("zoom-out").addEventListener("click", () => zoomBy(-1));
// A new decision must not replace the panel under a slider.
byId("detail").addEventListener("input", () => follow(false));
byId("reset").addEventListener("click", () => {
  whatIf.reset();
  detail.show();
});

document.title = `pi-jev: ${title}`;
byId("title").textContent = title;
if (titles.length > 1) {
  const logs = selectById("logs");
  logs.append(...titles.map((each, at) => new Option(each, at)));
  logs.value = new URLSearchParams(location.search).get("log") ?? "0";
  logs.addEventListener("change", () => location.assign(`?log=${logs.value}`));
  [logs.hidden, byId("title").hidden] = [false, true];
}

function showWaiting() {
  const lineOf = ({ id }) => html("p", {}, "Waiting for your answer in Pi: ", html("code", {}, commands.of(id)?.text));
  byId("waiting").replaceChildren(...waiting.map(lineOf));
}

let wanted = Number(place.get("id"));
let hasNewRows = false;
let seen;

function take({ rows, events, notes, waiting: dialogs, more }) {
  const state = JSON.stringify([events, notes.length, more]);
  if (state === seen && rows.length === 0) return;
  seen = state;
  timeline.add(rows);
  hasNewRows ||= rows.length > 0;
  waiting = dialogs;
  [stage.asking] = dialogs;
  showWaiting();
  byId("counts").textContent = counted(events, "event");
  byId("notes").replaceChildren(...notes.map((note) => html("p", {}, note)));
  if (more) return;
  if (hasNewRows) whatIf.refresh();
  hasNewRows = false;
  const remembered = wanted && timeline.rows.find(({ id }) => id === wanted);
  wanted = 0;
  if (remembered) go(remembered);
  if (!stage.following) return;
  if (timeline.shown.at(-1) && timeline.shown.at(-1) !== timeline.picked) follow(true);
  else void stage.turnTo(stage.asking?.machine);
}

for (;;) {
  const news = await get("timeline", { from: timeline.rows.length }).catch(() => undefined);
  byId("connection").textContent = news ? "" : "Not connected. Trying again…";
  if (news) take(news);
  if (!news?.more) await new Promise((resolve) => setTimeout(resolve, news ? POLL_MS.connected : POLL_MS.lost));
}
