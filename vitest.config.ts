import { defineConfig } from "vitest/config";

const project = (name: string, include: string, exclude: string[] = []) => ({
  test: { name, include: [include], exclude, testTimeout: 120_000, hookTimeout: 120_000 },
});

export default defineConfig({
  test: {
    projects: [
      project("default", "test/**/*.test.ts", ["test/{real,smoke,browser}/**"]),
      project("real", "test/real/**/*.test.ts"),
      project("browser", "test/browser/**/*.test.ts"),
      project("smoke", "test/smoke/**/*.test.ts"),
    ],
  },
});
