import { chartsPage } from "./charts-page.ts";
import { commandsPage } from "./commands-page.ts";
import { configSchema, keysPage } from "./config-page.ts";
import { limitsPage } from "./limits-page.ts";
import { measurementsPage } from "./measurements-page.ts";
import { rulesPage } from "./rules-page.ts";

/** Each generated file, and what it should hold. */
export const GENERATED: Readonly<Record<string, () => string>> = {
  "jev.schema.json": configSchema,
  "docs/keys.md": keysPage,
  "docs/limits.md": limitsPage,
  "docs/measurements.md": measurementsPage,
  "docs/rules.md": rulesPage,
  "docs/commands.md": commandsPage,
  "docs/charts.md": chartsPage,
};
