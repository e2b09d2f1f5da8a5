import { Commands, get } from "./api.js";
import { showDialogs, showState } from "./banners.js";
import { zoomBy } from "./chart.js";
import { Detail } from "./detail.js";
import { byId, html, targetOf } from "./dom.js";
import { addressOf, showPicker } from "./picker.js";
import { place, remember } from "./place.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";
import { WhatIf } from "./what-if.js";

const POLL_MS = { connected: 200, lost: 1000 };

// Our own changes to the address fire no such event.
addEventListener("hashchange", () => location.reload());

const { title, titles, older, live, modules, charts, flows } = await get("run").catch((error) => {
  byId("notes").replaceChildren(html("p", {}, error.message, " ", html("a", { href: "./" }, "Show the newest log.")));
  throw error;
});
/** @type {Record<string, any>} The latest word on the run, without its rows. */
let state = { edition: 0, events: 0, notes: [], waiting: [] };
let isConnected = true;
let loading = false;

const commands = new Commands(() => {
  showBanners();
  timeline.draw();
  detail.update();
});
const whatIf = new WhatIf(() => {
  timeline.filter();
  detail.update();
  if (timeline.rows.includes(timeline.picked)) keepPickShown();
  else if (!timeline.picked && timeline.shown.length > 0) void pick(timeline.shown.at(-1));
});
const stage = new Stage(charts, flows, () => follow(false));
const detail = new Detail(commands, whatIf);
const timeline = new Timeline({
  modules,
  commands,
  whatIf,
  onPick: go,
  onFilter: keepPickShown,
  onScrollBack: () => follow(false),
});

/** With no row, the panel and the chart show none. `instead` then says why. */
async function pick(row, { atStart = false, instead = undefined } = {}) {
  timeline.pick(row);
  remember({ id: !stage.following && row?.id });
  loading = true;
  const found = row && (await get("decision", { id: row.id }).catch((error) => error));
  if (row !== timeline.picked) return;
  loading = false;
  const decision = found instanceof Error ? undefined : found;
  if (decision) detail.show(decision);
  else detail.clear(found ? `This decision cannot be shown: ${found.message}` : instead);
  await stage.show(decision, atStart);
}

function keepPickShown() {
  if (!timeline.shown.includes(timeline.picked)) void pick(timeline.shown.at(-1));
  else timeline.pick(timeline.picked);
}

/** What following shows: a dialog that waits, or else the last decision. */
function latest() {
  return state.waiting[0] ?? timeline.shown.at(-1);
}

function follow(on) {
  stage.following = on;
  byId("follow").setAttribute("aria-pressed", on);
  remember({ id: !on && timeline.picked?.id });
  if (on) void pick(latest());
}

function go(row, atStart = false) {
  follow(false);
  if (row) void pick(row, { atStart });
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
if (titles.length > 1) showPicker(titles, older);

function showBanners() {
  showState(state, isConnected, live);
  showDialogs(state.waiting, isConnected && state.isGoingOn, commands, go);
}

/** The id of the decision to come back to, once all the rows are here. */
let wanted = Number(place.get("id"));
let hasNewRows = false;
let sawItGoOn = false;

function comeBackTo(id) {
  follow(false);
  const row = [...timeline.rows, ...state.waiting].find((each) => each.id === id);
  void pick(row, { instead: `There is no decision #${id} in this run.` });
}

function keepPickCurrent() {
  const { picked } = timeline;
  const isSame = (row) => row?.id === picked?.id && row?.verdict === picked?.verdict;
  const wasAnswered = picked?.verdict === "unanswered" && !state.waiting.some(isSame);
  if (wanted) comeBackTo(wanted);
  else if (stage.following && !isSame(latest())) void pick(latest());
  else if (stage.following) void stage.refresh();
  else if (wasAnswered) comeBackTo(picked.id);
  wanted = 0;
}

/** What is shown may be out of date: the session was audited again, or the connection is back. */
function showAfresh() {
  if (!stage.following) wanted ||= timeline.picked?.id;
  timeline.picked = undefined;
}

function take({ rows, ...news }) {
  const isReplaced = news.edition !== state.edition;
  const isSame = isConnected && rows.length === 0 && JSON.stringify(news) === JSON.stringify(state);
  if (isSame) return;
  if (isReplaced || !isConnected) showAfresh();
  isConnected = true;
  if (isReplaced) {
    // These rows were counted from the end of the earlier list.
    state = { ...news, more: true };
    timeline.clear();
    commands.forget();
    return;
  }
  state = news;
  sawItGoOn ||= news.isGoingOn;
  if (sawItGoOn && stage.following && news.next !== undefined) location.assign(addressOf(news.next) + location.hash);
  timeline.add(rows);
  hasNewRows ||= rows.length > 0;
  showBanners();
  if (news.more) return;
  if (hasNewRows) whatIf.refresh();
  hasNewRows = false;
  keepPickCurrent();
}

for (;;) {
  const news = await get("timeline", { from: timeline.rows.length }).catch(() => undefined);
  if (news) take(news);
  else {
    isConnected = false;
    showBanners();
  }
  if (!news || !state.more)
    await new Promise((resolve) => setTimeout(resolve, news ? POLL_MS.connected : POLL_MS.lost));
}
