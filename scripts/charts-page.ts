import { chartLines } from "../src/inspector/mermaid.ts";

/** docs/charts.md. */
export function chartsPage(): string {
  return `# Charts

Each machine, drawn from its own definition by \`pi-jev inspect --mermaid\`. \`npm run generate\` writes this page. To see the machines run, use [the viewer](reports.md#the-viewer).

A label names the event, then its guard in brackets. An event's guards are tried in order, and \`[else]\` is taken when none holds. An arrow without an event is taken at once. Events that a group of states handles without moving are left out here, and shown in the viewer.

${chartLines().join("\n")}
`;
}
