#include "storage/postgres/schema.hpp"

#include <fmt/format.h>

#include "messages/chain/text.hpp"
#include "messages/release.hpp"
#include "storage/postgres/schema/functions.hpp"
#include "storage/postgres/schema/tables.hpp"
#include "storage/postgres/schema/version2.hpp"

namespace dovetail::postgres {
namespace {

constexpr std::string_view unique_violation = "23505";

/// Keeps the first row of each txid, and points the others' blocks at it.
constexpr const char* merge_repeated_transactions = R"sql(
WITH repeat AS (
  SELECT * FROM (
    SELECT internal_id, hash, min(internal_id) OVER (PARTITION BY hash) AS first FROM transaction) t
  WHERE internal_id <> first),
inclusions AS (
  UPDATE block_transaction b SET transaction_internal_id = repeat.first
  FROM repeat WHERE b.transaction_internal_id = repeat.internal_id),
inputs AS (
  DELETE FROM input USING repeat WHERE input.transaction_internal_id = repeat.internal_id),
outputs AS (
  DELETE FROM output WHERE ctid IN (
    SELECT place FROM (
      SELECT ctid AS place, row_number() OVER (PARTITION BY transaction_hash, output_index) AS nth
      FROM output WHERE transaction_hash IN (SELECT hash FROM repeat)) o
    WHERE nth > 1))
DELETE FROM transaction USING repeat WHERE transaction.internal_id = repeat.internal_id
)sql";

error refusal(const std::string& text) { return error{text, error::cure::operator_action}; }

/// Those of `names` that a table, view or index of the session's schema has.
std::vector<std::string> taken_among(connection& server, const std::vector<std::string>& names) {
  const rows found = server.query(
      "SELECT relname::text FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace"
      " WHERE nspname = current_schema AND relname = ANY ($1::name[]) ORDER BY relkind DESC, 1",
      {fmt::format("{{{}}}", fmt::join(names, ","))});
  std::vector<std::string> taken;
  taken.reserve(found.size());
  for (int row = 0; row < found.size(); ++row) taken.emplace_back(found.text(row, 0));
  return taken;
}

std::vector<std::string> late_index_names() {
  std::vector<std::string> names;
  names.reserve(schema::late_indexes.size());
  for (const auto& index : schema::late_indexes) names.emplace_back(index.name);
  return names;
}

std::vector<std::string> names_of_relations() {
  std::vector<std::string> names = late_index_names();
  std::istringstream words{schema::tables};
  for (std::string before, word; words >> word; before = word) {
    if (before == "TABLE" || before == "VIEW" || before == "INDEX")
      names.push_back(word.substr(0, word.find('(')));
  }
  return names;
}

const schema::late_index* first_unbuilt(connection& server) {
  const auto built = taken_among(server, late_index_names());
  const auto is_built = [&](const auto& index) {
    return std::ranges::count(built, index.name) > 0;
  };
  const auto* found = std::ranges::find_if_not(schema::late_indexes, is_built);
  return found == schema::late_indexes.end() ? nullptr : found;
}

/// Autovacuum would go over the growing tables again and again, and make each index wait for it.
std::string alter_large_tables(std::string_view change) {
  return fmt::format(
      "ALTER TABLE transaction {0}; ALTER TABLE block_transaction {0};"
      " ALTER TABLE input {0}; ALTER TABLE output {0};",
      change);
}

/// Waiting for this lock would make every later reader wait too.
void try_to_declare_keys(connection& server, std::string_view table) {
  std::string changes =
      table == "transaction" ? "DROP INDEX IF EXISTS dovetail_loaded_coinbases;" : "";
  for (const auto& index : schema::late_indexes) {
    if (index.key != nullptr && index.table == table)
      changes += fmt::format("ALTER TABLE {} ADD {} USING INDEX {};", table, index.key, index.name);
  }
  server.execute(
      fmt::format("DO $$ BEGIN LOCK TABLE {0} NOWAIT; {1} ALTER TABLE {0} REPLICA IDENTITY DEFAULT;"
                  " EXCEPTION WHEN lock_not_available THEN NULL; END $$",
                  table, changes));
}

rows tables_without_keys(connection& server) {
  return server.query(
      "SELECT name FROM unnest('{transaction, block_transaction, input, output}'::text[]) name"
      " JOIN pg_index ON indexrelid = to_regclass(name || '_pkey') WHERE NOT indisprimary");
}

}  // namespace

void enter_schema(connection& server, const std::string& schema_name) {
  if (server.major_version() < oldest_server) {
    throw refusal(fmt::format("the server is PostgreSQL {}, and the feed needs {} or later",
                              server.major_version(), oldest_server));
  }
  // The check of the connection ends the index build of a Dovetail that has died, and so its lock.
  // Statistics lag far behind a load, and would have the planner scan a table for each batch.
  server.execute(fmt::format(
      "SET search_path = {}; SET statement_timeout = 0; SET lock_timeout = '10s'; SET jit = off;"
      " SET enable_seqscan = off; SET max_parallel_workers_per_gather = 0;"
      " SET standard_conforming_strings = on;"
      " SET client_connection_check_interval = '1s';"
      " SET default_transaction_isolation = 'read committed'",
      server.quoted_name(schema_name)));
}

std::int64_t version_in(connection& server, const std::string& schema_name) {
  if (taken_among(server, {"dovetail_feed"}).empty()) return 0;
  const std::int64_t found = server.query("SELECT schema_version FROM dovetail_feed").integer(0, 0);
  if (found >= 1 && found <= schema_version) return found;
  throw refusal(
      fmt::format("the tables in schema {} are of version {}, and Dovetail {} knows up to "
                  "version {}: upgrade it, or set another schema under [postgres]",
                  in_quotes(schema_name), found, release(), schema_version));
}

void create_schema(connection& server, const std::string& schema_name) {
  const std::string quoted = server.quoted_name(schema_name);
  const rows rights = server.query(
      "SELECT has_schema_privilege(oid, 'USAGE') AND has_schema_privilege(oid, 'CREATE'),"
      " quote_ident(current_user) FROM pg_namespace WHERE nspname = $1",
      {schema_name});
  if (rights.size() > 0 && rights.integer(0, 0) == 0) {
    throw refusal(printable(fmt::format(
        "a privilege is missing: the schema's owner must GRANT USAGE, CREATE ON SCHEMA {} TO {}",
        quoted, rights.text(0, 1))));
  }
  if (auto taken = taken_among(server, names_of_relations()); !taken.empty()) {
    taken.resize(std::min<std::size_t>(taken.size(), 4));
    throw refusal(fmt::format(
        "schema {} has tables that are not Dovetail's ({}), so it is left untouched: set another "
        "schema under [postgres]",
        in_quotes(schema_name), fmt::join(taken, ", ")));
  }
  // Statements that are sent together are one transaction.
  server.execute(fmt::format("{}{}{}{}INSERT INTO dovetail_feed VALUES (1, 'loading', 1);{}",
                             rights.size() > 0 ? "" : "CREATE SCHEMA " + quoted + ';',
                             schema::tables, fmt::join(schema::functions, ""),
                             alter_large_tables("SET (autovacuum_enabled = off)"),
                             fmt::join(schema::version2, "")));
}

void upgrade_schema(connection& server) {
  server.execute(fmt::format("BEGIN; SET LOCAL lock_timeout = '10ms'; {} COMMIT",
                             fmt::join(schema::version2, "")));
}

bool declare_keys(connection& server) {
  const rows keyless = tables_without_keys(server);
  for (int row = 0; row < keyless.size(); ++row) try_to_declare_keys(server, keyless.text(row, 0));
  return keyless.size() == 0;
}

background_work next_index(connection& server) {
  const auto* index = first_unbuilt(server);
  if (index == nullptr) return {"gathering statistics", 99};
  const auto count = std::ssize(schema::late_indexes);
  return {fmt::format("building index {}", index->name),
          static_cast<std::int32_t>(100 * (index - schema::late_indexes.data()) / count)};
}

bool build_next_index(connection& server) {
  const auto* index = first_unbuilt(server);
  if (index == nullptr) {
    // Neither of these locks a reader out.
    server.execute("ANALYZE block, node_block, transaction, block_transaction, input, output");
    server.execute(alter_large_tables("RESET (autovacuum_enabled)") +
                   "UPDATE dovetail_feed SET stage = 'following'");
    return false;
  }
  const auto create =
      fmt::format("CREATE {} INDEX {} ON {}({})", index->key != nullptr ? "UNIQUE" : "",
                  index->name, index->table, index->columns);
  try {
    server.execute(create);
  } catch (const server_error& failure) {
    if (failure.code() != unique_violation) throw;
    server.execute(merge_repeated_transactions);
    server.execute(create);
  }
  return true;
}

}  // namespace dovetail::postgres
