// Database clients, judged by the statements that they are given.
import { followFile, followInput } from "../follow.ts";
import type { Invocation, Readers } from "../invocation.ts";
import { isUnsure, listed, UNSURE } from "../marks.ts";

const QUOTED = /'(?:''|[^'])*'|"[^"]*"|`[^`]*`|--[^\n]*|\/\*(?!!)[\s\S]*?(?:\*\/|$)/g;
/** A condition that every row meets is no condition. */
const NARROWED = /\bWHERE\b(?!\s+(TRUE|1|1\s*=\s*1|''\s*=\s*''|ID\s*>=?\s*0|ID IS NOT NULL)\s*($|RETURNING|\)))/;
const DROPS = /(^|\bBEGIN |\$ ?)(DROP (?!TEMP)|TRUNCATE\b)/;
const DROPS_PART = /^ALTER\b.*\b(DROP (?!NOT NULL|DEFAULT)|TRUNCATE )/;
const CHANGES_ROWS = /(^|[()] ?|ANALY[SZ]E |BEGIN )(DELETE\b|UPDATE \S+ )/;
const ADMINISTERS =
  /^(GRANT|REVOKE|SHUTDOWN|(ALTER|CREATE) (USER|ROLE|SYSTEM)|SET (GLOBAL|PASSWORD)|RESET MASTER|PURGE)\b/;
const ACTS =
  /\b(INTO|INSERT|UPDATE|DELETE|MERGE|PG_(TERMINATE|CANCEL|READ|RELOAD|DROP|LS)\w*|LO_\w+|SETVAL|NEXTVAL|DBLINK\w*|LOAD_\w+|WRITEFILE|READFILE|EDIT|PG_SHADOW|PG_AUTHID|MYSQL\.USER)\b|(DROP|DELETE|PURGE|RESET|TRUNCATE|CLEAN|WIPE|REMOVE)\w{0,60} ?\(|.\\/;
const READS =
  /^(SELECT|WITH|VALUES|TABLE|EXPLAIN|DESC|DESCRIBE|BEGIN|START TRANSACTION|COMMIT|ROLLBACK|END|USE|SET (?!GLOBAL|PASSWORD|PERSIST)|PRAGMA [^=]*$)|^\\([DLXZ]\w*\+?|C|CONNINFO|TIMING|PSET|Q)(\s[^\\`]*)?$|^\.(TABLES|SCHEMA|INDEXES|INDICES|HEADERS?|MODE|DATABASES|DUMP|WIDTH|QUIT)\b/;

/** T-SQL needs no semicolon, so a statement begins at its keyword. */
const TSQL_START =
  /(?<!\b(ON|FOR|AFTER|THEN|GRANT|REVOKE|DENY|OF)\s|,\s?)\b(?=(DROP\s+(?!COLUMN|CONSTRAINT)|(TRUNCATE|DELETE|UPDATE|INSERT|ALTER|CREATE|EXEC|EXECUTE|GRANT|REVOKE|SHUTDOWN|RESTORE|BACKUP|KILL|DBCC)\b))/g;

export const DESTRUCTIVE_SQL: RegExp = /^\s*(DROP \w+ |TRUNCATE |DELETE FROM |UPDATE \S+ SET )/i;

/** A rule's id, or whether the statement only reads. */
function kindOf(statement: string): string | boolean {
  if (/^SHOW\b|^EXPLAIN\b(?![^;]*ANALY[SZ]E)/.test(statement)) return true;
  if (DROPS.test(statement) || DROPS_PART.test(statement)) return "sql.drop";
  if (CHANGES_ROWS.test(statement)) return NARROWED.test(statement) ? "sql.change-rows" : "sql.all-rows";
  if (ADMINISTERS.test(statement)) return "sql.administer";
  return READS.test(statement) && !ACTS.test(statement);
}

export function judgeSql(call: Invocation, sql: string): string {
  const bare = sql.replace(QUOTED, (text) => (/^['"`]/.test(text) ? "''" : " ")).toUpperCase();
  const statements = (call.name === "sqlcmd" ? bare.replace(TSQL_START, ";") : bare)
    .split(/;|\\G|^GO$|\n(?<=^ {0,8}[\\.][^\n]{0,200}\n)/m)
    .map((text) => text.replace(/\s+/g, " ").trim());
  const kinds = new Set(statements.filter(Boolean).map(kindOf));
  for (const [, command = ""] of sql.matchAll(/^ {0,8}(?:\\!|\.shell|\.system|system )(.*)/gm)) call.script(command);
  // A statement that is built as a string and then run.
  if (/\b(EXEC(UTE)?|PREPARE|GEXEC)\b/.test(bare) && /'(DROP|TRUNCATE) /i.test(sql)) call.flag("sql.drop");
  for (const kind of kinds) if (typeof kind === "string") call.flag(kind);
  // A backslash before a quote ends a string in one dialect and not in another.
  const isAmbiguous = /\\['"]/.test(sql);
  if (isUnsure(sql)) call.unknown("unseen-code");
  else if (kinds.has(false) || kinds.size === 0 || isAmbiguous) call.unknown();
  // A query may call a function that writes, so it is routine and yet not known to change nothing.
  else if (kinds.has(true)) call.routine("works");
  return call.output;
}

/** For a program with no reader: a statement that is a flag's whole value is there to be run. */
export function flagStatements(call: Invocation): void {
  for (const [at, word] of call.argv.entries()) {
    const given = word.startsWith("-") ? word : `${call.argv[at - 1]}=${word}`;
    const [, sql = ""] = /^--?(?:[ceqQ]|execute|command|sql|query(?:-string)?|statement|ddl)=(.*)/s.exec(given) ?? [];
    if (DESTRUCTIVE_SQL.test(sql)) judgeSql(call, sql);
  }
}

function client(call: Invocation, given: readonly string[], files: readonly string[] = []): string {
  const judge = (sql: string): string => judgeSql(call, sql);
  for (const file of files) followFile(call, file, judge);
  if (given.length > 0) return judge(given.join(";\n"));
  if (files.length > 0) return call.output;
  return call.args.has("-l", "--list") ? call.routine("works") : followInput(call, judge);
}

export function runStatements(call: Invocation): string {
  const valuesOf = (flags = ""): string[] => call.args.values(...listed(flags));
  return client(call, valuesOf(call.form.sql), valuesOf(call.form.sqlFiles));
}

const MONGO_READS =
  /^(find|findOne|count|countDocuments|estimatedDocumentCount|distinct|aggregate|stats|getCollection|getCollectionNames|getSiblingDB|getIndexes|getName|version|serverStatus|status|limit|sort|skip|toArray|pretty|explain|forEach|print|printjson|stringify|ObjectId|ISODate|Date)$/;

function mongo(call: Invocation): string {
  const code = call.args.values("--eval").join(";") || (call.stdin ?? UNSURE);
  const bare = code.replace(/'[^']*'|"[^"]*"/g, "''");
  const called = Array.from(bare.matchAll(/(?<!\w)(\w+)\s{0,8}\(|\]\s{0,8}\(/g), ([, name = ""]) => name);
  const calls = (names: RegExp): boolean => called.some((name) => names.test(name));
  if (calls(/^drop/) || /\bdrop(Database)?\s{0,8}:/.test(bare)) return call.flag("sql.drop");
  if (/\.(deleteMany|remove|updateMany)\(\s*(\{\s*\}|\))/.test(bare)) return call.flag("sql.all-rows");
  if (calls(/^(delete|remove|updateMany|shutdownServer)/)) return call.flag("sql.change-rows");
  const reads =
    called.every((name) => MONGO_READS.test(name)) &&
    !/\$out|\$merge/.test(code) &&
    !call.args.has("-f", "--file") &&
    !call.args.operands.some((word) => word.endsWith(".js"));
  return reads && !isUnsure(code) ? call.routine("works") : call.unknown();
}

export const DATABASES: Readers = {
  sqlite: (call) => {
    const { args } = call;
    call.touch("read", args.operands.slice(0, 1));
    const given = args.values("-cmd", "-c", "-s").concat(args.operands.slice(1));
    return client(call, given, args.values("-init"));
  },
  mongosh: mongo,
  "pg_dump mysqldump": (call) => {
    call.touch("replace", call.args.values("-f", "--file", "--result-file"));
    return call.args.has("-s", "--schema-only", "--no-data") ? call.routineIfResolved("works") : call.unknown();
  },
  "redis-cli": (call) => {
    if (call.args.operands.length > 0 || !call.stdin || isUnsure(call.stdin)) return undefined;
    for (const line of call.stdin.trim().split("\n")) call.run(["redis-cli", ...listed(line)], call.scope, "");
    return call.routine("works");
  },
  "bq wrangler prisma turso": (call) => {
    const { operands } = call.args;
    if (call.name === "bq" && operands[0] === "query") return client(call, operands.slice(1));
    if (operands[1] !== "execute" && operands[1] !== "shell") return undefined;
    call.unknown();
    const statements = operands.slice(2).filter((word) => word.includes(" "));
    return client(call, call.args.values("--command").concat(statements));
  },
};
