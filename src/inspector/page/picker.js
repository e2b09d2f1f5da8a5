import { byId, counted, selectById } from "./dom.js";

export const addressOf = (place) => `?log=${place}`;

/** The menu of logs. A key only moves in it, since each log that it passes would have to load. */
export function showPicker(titles, older) {
  const logs = selectById("logs");
  const current = new URLSearchParams(location.search).get("log") ?? "0";
  const open = () => logs.value !== current && location.assign(addressOf(logs.value));
  let isKeyDown = false;

  logs.append(...titles.map((title, place) => new Option(title, place)));
  if (older > 0) {
    const rest = new Option(`and ${counted(older, "older file")}: name one to pi-jev inspect`);
    rest.disabled = true;
    logs.append(rest);
  }
  logs.value = current;
  logs.hidden = false;
  byId("title").hidden = true;

  logs.addEventListener("keydown", ({ key }) => {
    isKeyDown = true;
    if (key === "Enter") open();
  });
  for (const type of ["keyup", "pointerdown"]) {
    logs.addEventListener(type, () => {
      isKeyDown = false;
    });
  }
  logs.addEventListener("change", () => {
    if (isKeyDown) byId("open").hidden = logs.value === current;
    else open();
  });
  byId("open").addEventListener("click", open);
}
