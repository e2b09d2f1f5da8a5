import { workerData } from "node:worker_threads";
import "../../../loader.mjs";

const { AuditPool, auditSession } = await import("./session.ts");
const pool = new AuditPool();

export default (file) => auditSession(file, workerData, pool);
