import "../../loader.mjs";

export default (await import("./tasks.ts")).runTask;
