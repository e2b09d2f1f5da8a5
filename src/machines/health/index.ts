import { health } from "./chart.ts";

export const healthMachines = { health: { chart: health, lives: "session" } } as const;
