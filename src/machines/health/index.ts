import { budget } from "./budget.ts";
import { health } from "./chart.ts";

export const healthMachines = {
  health: { chart: health, lives: "session" },
  budget: { chart: budget, lives: "session" },
} as const;
