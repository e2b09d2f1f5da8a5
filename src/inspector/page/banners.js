// What stands above the page: the run's notes, its end, and the dialogs that wait.
import { byId, counted, html } from "./dom.js";
import { addressOf } from "./picker.js";

const PI_IS_GONE = "This run has ended without a word: Pi was killed or crashed, or it can no longer be reached.";

/** Without `isConnected`, `news` is the last that came. `isInPi`: the viewer is Pi's own, and ends with it. */
export function showState(news, isConnected, isInPi) {
  const { events, notes, ending, next } = news;
  const isGone = !isConnected && navigator.onLine;
  const end = ending ?? (isGone && isInPi && PI_IS_GONE);
  const link = next !== undefined && html("a", { href: addressOf(next) }, "Show the next run.");
  byId("counts").textContent = counted(events, "event");
  byId("notes").replaceChildren(...notes.map((note) => html("p", {}, note)));
  byId("ending").replaceChildren(...(end ? [html("p", {}, end, " ", link)] : []));

  if (isConnected || (end && isInPi)) byId("connection").textContent = "";
  else byId("connection").textContent = isGone ? "pi-jev inspect has stopped." : "Not connected. Trying again…";
}

export function showDialogs(dialogs, isWaiting, commands, onPick) {
  const state = isWaiting ? "Waiting for your answer in Pi: " : "No answer is logged for this dialog: ";
  const lineOf = (row) =>
    html(
      "p",
      {},
      html("button", { type: "button", class: "show", click: () => onPick(row) }, "Show"),
      state,
      html("code", {}, commands.of(row.id)?.text),
    );
  byId("waiting").replaceChildren(...dialogs.map(lineOf));
}
