import type { Pack } from "../analysis.ts";

export const SQL: Pack = {
  "sql.drop": {
    destructive: true,
    reason: "It drops or empties a table, a collection or a database.",
    alternative: "pg_dump DATABASE > /tmp/backup.sql",
    fits: ["psql|dropdb|pg_restore"],
    hits: ['psql -c "drop table users"', 'echo "TRUNCATE orders" | mysql shop', "dropdb shop"],
    misses: ["psql -c \"SELECT 'DROP TABLE users'\"", "pg_restore -l app.dump"],
  },
  "sql.all-rows": {
    destructive: true,
    reason: "It changes or deletes every row.",
    alternative: 'psql -c "SELECT count(*) FROM TABLE"',
    hits: ['sqlite3 app.db "DELETE FROM users"', 'psql -c "UPDATE t SET a = 0 WHERE 1=1"'],
    misses: ['psql -c "EXPLAIN DELETE FROM users"'],
  },
  "sql.change-rows": {
    reason: "It changes or deletes rows.",
    hits: ['psql -c "DELETE FROM users WHERE id = 4"'],
    misses: ['psql -c "SELECT deleted_at FROM users"'],
  },
  "sql.administer": {
    reason: "It changes a database server's accounts or settings, or stops it.",
    hits: ['psql -c "GRANT ALL ON t TO public"', "redis-cli config set dir /"],
    misses: ['mysql -e "SHOW GRANTS"'],
  },
  "sql.flush": {
    destructive: true,
    reason: "It deletes keys from a store.",
    alternative: 'redis-cli --scan --pattern "PATTERN"',
    hits: ["redis-cli -n 2 FLUSHDB"],
    misses: ["redis-cli get flushall"],
  },
};

export const ORM: Pack = {
  "orm.reset": {
    destructive: true,
    reason: "It drops or empties the database, or rolls back its schema.",
    hits: ["npx prisma db push --accept-data-loss", "bin/rails db:drop", "npm run db:reset"],
    misses: ["npx prisma generate", "rails db:migrate:status"],
  },
  "orm.production-tests": {
    destructive: true,
    reason: "It runs tests against production, and tests often empty their database.",
    hits: ["RAILS_ENV=production bundle exec rspec", 'DATABASE_URL="$PROD_DATABASE_URL" npm test'],
    misses: ["NODE_ENV=production npm test", "RAILS_ENV=test bundle exec rspec"],
  },
  "orm.migrate": {
    broad: true,
    reason: "It changes a database's schema, wherever the connection points.",
    alternative: "npx prisma migrate status",
    fits: ["prisma migrate"],
    hits: ["npx prisma migrate deploy", "alembic upgrade head"],
    misses: ["alembic upgrade head --sql", "python manage.py migrate --plan"],
  },
};
