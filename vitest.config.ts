import { defineConfig } from "vitest/config";

const project = (name: string, include: string[], exclude: string[] = []) => ({
  test: { name, include, exclude, testTimeout: 120_000, hookTimeout: 120_000 },
});

/** These start a real Pi for each test, or install the package. */
const PI = [
  "test/pi/**/*.test.ts",
  "test/**/*.pi.test.ts",
  "test/packaging.test.ts",
  "test/first-release/pi.test.ts",
  "test/{evidence/pi,inspector/commands}.test.ts",
];

/** These start the `pi-jev` command, most of them several times. */
const CLI = ["test/{cli,evidence}/**/*.test.ts", "test/inspector/viewer.test.ts"];

export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      project("default", ["test/**/*.test.ts"], ["test/{real,smoke,browser}/**", ...PI, ...CLI]),
      project("cli", CLI, PI),
      project("pi", PI),
      project("real", ["test/real/**/*.test.ts"]),
      project("browser", ["test/browser/**/*.test.ts"]),
      project("smoke", ["test/smoke/**/*.test.ts"]),
    ],
  },
});
