#include "tests/postgres/fed_database.hpp"

#include "tests/support/chain_data.hpp"

namespace dovetail::test {
namespace {

std::string as_the_store_shows(const nlohmann::ordered_json& value) {
  if (value.is_null()) return "NULL";
  if (value.is_boolean()) return value.get<bool>() ? "1" : "0";
  if (!value.is_string()) return value.dump();
  const std::string text = value;
  if (text.starts_with("\\x")) return text.substr(2);
  const bool is_time = text.size() >= 19 && text[10] == 'T' && text[13] == ':';
  return is_time ? text + std::string{".000Z"}.substr(text.size() - 19) : text;
}

struct table_pair {
  const char* in_store;
  const char* in_postgres;
};

/// A block that arrived after every node had left its branch is not fed.
constexpr const char* fed_in_store =
    "WITH fed_block AS (SELECT block_internal_id FROM node_block"
    "   UNION SELECT block_internal_id FROM node_block_history),"
    " fed AS (SELECT transaction_hash FROM block_transaction WHERE block_internal_id IN fed_block"
    "   UNION SELECT transaction_hash FROM node_transaction) ";

/// The store lets go of a transaction that leaves the mempools unmined.
constexpr const char* kept_by_store =
    "WITH kept AS (SELECT * FROM transaction WHERE"
    "   internal_id IN (SELECT transaction_internal_id FROM block_transaction"
    "                   UNION SELECT transaction_internal_id FROM node_transaction)"
    "   OR hash NOT IN (SELECT transaction_hash FROM node_transaction_history)) ";

constexpr std::array<table_pair, 12> table_pairs{{
    {"SELECT name, protocol_version, user_agent, first_connected_at, latest_connection_began_at"
     " FROM node",
     "SELECT name, protocol_version, user_agent, first_connected_at, latest_connection_began_at"
     " FROM node"},
    {"SELECT height, version, timestamp, hash, previous_block_hash, merkle_root, bits, nonce,"
     " size_bytes FROM block WHERE internal_id IN fed_block",
     "SELECT height, version, timestamp, hash, previous_block_hash, merkle_root, bits, nonce,"
     " size_bytes FROM block"},
    {"SELECT hash, version, locktime, size_bytes, is_coinbase, weight, virtual_size FROM tx WHERE "
     "hash IN fed",
     "SELECT hash, version, locktime, size_bytes, is_coinbase, transaction_weight(t.*),"
     " transaction_virtual_size(t.*) FROM transaction t WHERE hash IN (SELECT hash FROM kept)"},
    {"SELECT hash, transaction_hash, transaction_index FROM block"
     " JOIN block_transaction ON block_internal_id = internal_id WHERE internal_id IN fed_block",
     "SELECT b.hash AS block, t.hash, transaction_index FROM block_transaction"
     " LEFT JOIN block b ON b.internal_id = block_internal_id"
     " LEFT JOIN transaction t ON t.internal_id = transaction_internal_id"},
    {"SELECT transaction_hash, input_index, outpoint_index, sequence_number,"
     " outpoint_transaction_hash, unlocking_bytecode FROM input WHERE transaction_hash IN fed",
     "SELECT hash, input_index, outpoint_index, sequence_number, outpoint_transaction_hash,"
     " unlocking_bytecode FROM input JOIN kept ON internal_id = transaction_internal_id"},
    {"SELECT * FROM output WHERE transaction_hash IN fed",
     "SELECT output.* FROM output JOIN kept ON hash = transaction_hash"},
    {"SELECT node_internal_id, hash, accepted_at FROM node_block"
     " JOIN block ON internal_id = block_internal_id",
     "SELECT node_internal_id, hash, accepted_at FROM node_block"
     " LEFT JOIN block ON internal_id = block_internal_id"},
    {"SELECT node_internal_id, hash, accepted_at, removed_at FROM node_block_history"
     " JOIN block ON block.internal_id = block_internal_id",
     "SELECT node_internal_id, hash, accepted_at, removed_at FROM node_block_history"
     " LEFT JOIN block ON block.internal_id = block_internal_id"},
    {"SELECT * FROM node_transaction",
     "SELECT node_internal_id, hash, validated_at FROM node_transaction"
     " LEFT JOIN transaction ON internal_id = transaction_internal_id"},
    {"SELECT node_internal_id, transaction_hash, validated_at, iif(reason = 'mined', NULL, "
     "removed_at),"
     " removed_at, reason, replaced_by FROM node_transaction_history",
     "SELECT node_internal_id, coalesce(hash, CASE reason WHEN 'evicted' THEN transaction_hash "
     "END),"
     " validated_at, replaced_at, removed_at, reason, replaced_by FROM node_transaction_history"
     " LEFT JOIN transaction t ON t.internal_id = transaction_internal_id"},
    {"SELECT * FROM saved_range", "SELECT * FROM node_height_range"},
    // PostgreSQL leaves out what a missing block may have spent.
    {"SELECT node_name, transaction_hash, output_index, value_satoshis, locking_bytecode,"
     " token_category, fungible_token_amount, nonfungible_token_capability,"
     " nonfungible_token_commitment, height FROM unspent_output JOIN node ON name = node_name"
     " WHERE internal_id IN reached AND NOT EXISTS (SELECT 1 FROM saved_range"
     "   WHERE node_internal_id = internal_id AND first_height > height)",
     "SELECT * FROM unspent_output"},
}};

constexpr const char* promises = R"sql(
WITH link AS (SELECT * FROM node_block JOIN block ON internal_id = block_internal_id),
listed AS (
  SELECT node_internal_id, generate_series(first_height, last_height) FROM node_height_range),
content AS (
  SELECT block_internal_id AS internal_id, sum(size_bytes) AS bytes, count(*)
  FROM block_transaction JOIN transaction ON internal_id = transaction_internal_id GROUP BY 1)
SELECT 'a txid has two rows' FROM transaction GROUP BY hash HAVING count(*) > 1
UNION SELECT 'a block is not whole' FROM block LEFT JOIN content USING (internal_id)
  WHERE size_bytes IS DISTINCT FROM 80 + length(encode_compact_uint(count)) + bytes
UNION SELECT 'a transaction lacks its inputs or outputs' FROM transaction
  WHERE NOT EXISTS (SELECT FROM input WHERE transaction_internal_id = internal_id)
     OR NOT EXISTS (SELECT FROM output WHERE transaction_hash = hash)
UNION SELECT 'a chain has two branches' FROM link low JOIN link high USING (node_internal_id)
  WHERE high.height = low.height + 1 AND high.previous_block_hash <> low.hash
UNION SELECT 'the listed heights are not those that are linked' FROM (
  (TABLE listed EXCEPT ALL SELECT node_internal_id, height FROM link) UNION ALL
  (SELECT node_internal_id, height FROM link EXCEPT ALL TABLE listed)) apart
)sql";

std::string first_of(const lines& some, const lines& others) {
  lines lacking;
  std::ranges::set_difference(some, others, std::back_inserter(lacking));
  return lacking.empty() ? "nothing" : fmt::format("{} rows like {}", lacking.size(), lacking[0]);
}

}  // namespace

bool have_postgres() { return available(rig::postgres_cluster::is_installed(), "PostgreSQL"); }

rig::arguments quick_settings() { return {"fsync=off", "jit=off", "shared_buffers=32MB"}; }

rig::postgres_cluster& shared_cluster() {
  static rig::postgres_cluster cluster{quick_settings()};
  return cluster;
}

// A name that needs quoting.
fed_database::fed_database(const std::string& url) : settings{url} {
  static int schemas = 0;
  settings.schema = fmt::format("Chain's \"{}\"", ++schemas);
}

fed_database::fed_database(config::postgres_settings chosen) : settings{std::move(chosen)} {}

postgres::connection& fed_database::session() {
  if (!session_) {
    session_.emplace(settings.url, never_);
    session_->execute("SET search_path = " + session_->quoted_name(settings.schema));
  }
  return *session_;
}

lines fed_database::rows(const std::string& sql) {
  const auto found = session().query("SELECT row_to_json(answer)::text FROM (" + sql + ") answer");
  lines all;
  for (int row = 0; row < found.size(); ++row) {
    lines values;
    for (const auto& value : nlohmann::ordered_json::parse(found.text(row, 0)))
      values.push_back(as_the_store_shows(value));
    all.push_back(fmt::format("{}", fmt::join(values, "|")));
  }
  return all;
}

std::string fed_database::toml() const {
  return fmt::format("[postgres]\nurl = {}\nschema = {}\n", nlohmann::json(settings.url).dump(),
                     nlohmann::json(settings.schema).dump());
}

lines fed_database::broken_promises() { return has_tables() ? rows(promises) : lines{}; }

std::string fed_database::difference_from(storage::database& store) {
  if (!has_tables() || rows("SELECT stage FROM dovetail_feed") != lines{"following"})
    return "PostgreSQL is not following";
  const lines reached = rows("SELECT node_internal_id FROM dovetail_node WHERE has_reached_tip");
  for (const auto& [in_store, in_postgres] : table_pairs) {
    lines stored =
        rows_of(store, fmt::format("{}, reached AS (SELECT value FROM json_each('[{}]')) {}",
                                   fed_in_store, fmt::join(reached, ","), in_store));
    lines fed = rows(kept_by_store + std::string{in_postgres});
    std::ranges::sort(stored);
    std::ranges::sort(fed);
    if (stored == fed) continue;
    return fmt::format("{}: PostgreSQL lacks {}, and has {} besides", in_postgres,
                       first_of(stored, fed), first_of(fed, stored));
  }
  return {};
}

stepped_feed::stepped_feed(query_fixture& store, config::postgres_settings settings,
                           const postgres::feed_limits& limits)
    : store_{store}, settings_{std::move(settings)}, limits_{limits} {
  restart();
}

void stepped_feed::restart() {
  feed = std::make_unique<postgres::feed>(
      settings_, std::make_unique<query::reader>(store_.writer.connection()),
      std::make_shared<storage::reader_gate>(), limits_);
}

postgres::step_result stepped_feed::step() { return feed->step(request); }

postgres::step_result stepped_feed::run() {
  for (int steps = 0; steps < 10'000; ++steps) {
    if (auto result = step(); !result.has_more) return result;
  }
  throw std::logic_error{"the feed never comes to rest"};
}

postgres::step_result stepped_feed::settle() {
  postgres::step_result result;
  REQUIRE(rig::wait_until([&] {
    request.now += std::chrono::minutes{1};
    result = run();
    return result.is_level && result.state == feed_state::following;
  }));
  return result;
}

std::string stepped_feed::failure() try {
  // The session before may take a moment to let go of the lease.
  const bool has_fed = rig::wait_until([&] { return run().state != feed_state::standby; });
  REQUIRE(has_fed);
  return {};
} catch (const postgres::error& problem) {
  return problem.what();
}

}  // namespace dovetail::test
