import { byId } from "./dom.js";

const STEP = 1.25;
const [LEAST, MOST] = [0.4, 3];

/** chart.js sizes every drawing by `--zoom`. */
export function zoomBy(steps) {
  const { style } = byId("chart");
  const zoom = Number(style.getPropertyValue("--zoom") || 1) * STEP ** steps;
  style.setProperty("--zoom", String(Math.min(MOST, Math.max(LEAST, zoom))));
}
