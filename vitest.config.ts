import { defineConfig } from "vitest/config";

/** A test's rig is in its name: `gate/dialog.pi.test.ts` starts a real Pi. docs/contributing.md says what each rig needs. */
const RIGS = ["cli", "pi", "real", "browser", "smoke"];

const filesOf = (rig: string) => `test/**/*.${rig}.test.ts`;

const project = (name: string, include: string[], exclude: string[] = []) => ({
  test: { name, include, exclude, testTimeout: 120_000, hookTimeout: 120_000 },
});

export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      project("default", ["test/**/*.test.ts"], RIGS.map(filesOf)),
      ...RIGS.map((rig) => project(rig, [filesOf(rig)])),
    ],
  },
});
