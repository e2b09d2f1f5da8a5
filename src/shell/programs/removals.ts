// Deletions that a program makes through a library: of rows, of keys, or of what a server holds.
import { type Program, unquoted } from "../code/program.ts";
import { hasDeletingMutation, MODEL_REMOVAL } from "../destroying.ts";
import type { Invocation } from "../invocation.ts";
import { DESTRUCTIVE_SQL, judgeSql } from "./databases.ts";
import { LOCAL } from "./network.ts";

const HTTP_LIBRARY =
  /\b(?:requests|httpx|aiohttp|urllib3?|http\.client|axios|got|ky|superagent|undici|fetch|octokit|Octokit|stripe|Faraday|HTTParty|RestClient|Net::HTTP|LWP|HTTP::Tiny|GuzzleHttp|curl_setopt|gql|graphql-request)\b/;
const STORE_LIBRARY =
  /\b(?:prisma|knex|sequelize|mongoose|mongodb|pymongo|sqlalchemy|django|peewee|drizzle|typeorm|kysely|supabase|firestore|(?:io)?redis|elasticsearch|chromadb|pinecone|qdrant_client|pg|postgres|psycopg2?|mysql2?|pymysql|sqlite3?|duckdb|ActiveRecord|Sequel|PDO|DBI|db|objects)\b/i;
/** Such as `.delete(`, `.deleteMany(` and `.delete_by_query(`. The group is what it is called on. */
const REMOVAL =
  /(\w{0,60})(?:\.|->|::)(?:[Dd]el(?:ete(?:[A-Z_]\w{0,40})?)?(?:\(| §|\.new)|destroy\(\{|truncate\(|bulkDelete\()/g;
/** What is only a collection in memory, by its name or by how it was made. */
const IN_MEMORY = /^(?:searchParams|params|headers|cache|map|set|np|numpy|File|Dir)$/;
const NEW_COLLECTION = /\b(\w{1,60}) ?= ?new (?:Set|Map|URLSearchParams|Headers)\b/g;
/** A removal with no condition. */
const OF_ALL_ROWS = /\.(?:delete_?many\( ?(?:\{ ?\})? ?\)|(?:delete|destroy)_all\b|all\(\)\.delete\()/i;
const DROP = /\.(?:flush(?:all|db)|drop_(?:all|database|collection|table)|drop(?:Database|Collection|Table\w*))\(/i;
const CLOUD_LIBRARY = /boto3|aws-sdk|google.cloud|azure/;
const IN_CLOUD = /\.(?:delete\w*|terminate_\w+)\(|\bnew (?:Delete|Terminate)\w+Command\(/;
/** A server deletes when it is asked to, and not when it is started. */
const SERVES = /\.(?:listen|route|serve)\(|\b(?:FastAPI|Flask|Router|Hono|express|createServer)\(/;
/** A longer file is an application, of which one run uses little. */
const SCRIPT_CHARS = 4000;

function callsRemoval(code: string): boolean {
  const namesBy = (pattern: RegExp): string[] => Array.from(code.matchAll(pattern), ([, name = ""]) => name);
  const collections = new Set(namesBy(NEW_COLLECTION));
  const owners = namesBy(REMOVAL);
  return owners.some((owner) => !IN_MEMORY.test(owner) && !collections.has(owner));
}

function asksServerToDelete(code: string, texts: readonly string[]): boolean {
  const links = texts.filter((text) => /^https?:\/\//.test(text));
  if (links.length > 0 && links.every((link) => LOCAL.test(link))) return false;
  return callsRemoval(code) || texts.includes("DELETE") || texts.some(hasDeletingMutation);
}

/** `modules` are those that it imports. `file` holds it, unless it is part of the command. */
export function flagRemovals(
  call: Invocation,
  source: string,
  program: Program,
  modules: string[],
  file?: string,
): void {
  const { code } = program;
  if (DROP.test(code)) call.flag("sql.drop");
  if (CLOUD_LIBRARY.test(source) && IN_CLOUD.test(code)) call.flag("cloud.delete");
  if (file && (source.length > SCRIPT_CHARS || SERVES.test(code))) return;

  const names = [code, ...modules].join("\n");
  const texts = program.strings.map(unquoted);
  const usesStore = STORE_LIBRARY.test(names);
  if (OF_ALL_ROWS.test(code)) call.flag("sql.all-rows");
  else if (usesStore && code.includes(".drop()")) call.flag("sql.drop");
  else if (usesStore && callsRemoval(code)) call.flag("sql.change-rows");
  else if (HTTP_LIBRARY.test(names) && asksServerToDelete(code, texts)) call.flag("network.delete");
  else if (!HTTP_LIBRARY.test(names) && MODEL_REMOVAL.test(code)) call.flag("sql.change-rows");
  // Each library has its own way to run a statement.
  const statements = usesStore ? texts.filter((text) => DESTRUCTIVE_SQL.test(text)) : [];
  for (const statement of statements) judgeSql(call, statement);
}
