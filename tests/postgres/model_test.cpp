// PostgreSQL against the store's own SQL, after seeded histories.

#include "messages/chain/script.hpp"
#include "tests/postgres/fed_database.hpp"
#include "tests/storage/query/random_history.hpp"
#include "tests/support/scale.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("the feed against the store");

/// The last statement of each step that writes then ends its session.
constexpr const char* cut_before_commit = R"sql(
CREATE OR REPLACE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS
  'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(60); RETURN NULL; END';
CREATE TRIGGER cut AFTER UPDATE ON dovetail_feed EXECUTE FUNCTION cut()
)sql";

postgres::feed_limits random_limits(random_history& history) {
  if (history.below(3) == 0) return {};
  return {.step_bytes = static_cast<std::int64_t>(1 + history.below(2000)),
          .step_rows = 1 + history.below(5),
          .batch_bytes = 1 + history.below(600)};
}

bool has_pruned(query_fixture& store) {
  return !store
              .sql(
                  "SELECT 1 FROM node_chain WHERE pruned_below > 0 UNION SELECT 1 FROM "
                  "sqlite_sequence"
                  " WHERE name = 'node_block_history' AND seq > (SELECT count(*) FROM "
                  "node_block_history)")
              .empty();
}

/// Returns whether a step was cut short.
bool step_with_faults(random_history& history, stepped_feed& feeder, fed_database& database) {
  feeder.request.now += std::chrono::seconds{10};
  const std::size_t fault = history.below(16);
  if (fault == 0) feeder.restart();
  if (fault != 1 || !database.has_tables()) {
    history.store.writer.note_fed({feeder.step().chains});
    return false;
  }
  database.execute(cut_before_commit);
  const bool was_cut = !feeder.failure().empty();
  database.execute("DROP TRIGGER cut ON dovetail_feed");
  return was_cut;
}

TEST_CASE("after seeded reorganisations, mempool changes and kills, every table equals the store") {
  if (!have_postgres()) return;
  int cuts = 0;
  int compared = 0;
  int pruned = 0;
  for (const std::uint64_t seed : seeds(7)) {
    CAPTURE(seed);
    random_history history{seed};
    query_fixture& store = history.store;
    store.writer.note_fed({});
    fed_database database;
    stepped_feed feeder{store, database.settings, random_limits(history)};
    const std::size_t sync_ends = history.below(100);
    std::set<std::string> ever_linked;
    // A block that is pruned and then saved again has a newer link than PostgreSQL.
    bool was_pruned = false;
    for (std::size_t event = 1; event <= 300; ++event) {
      CAPTURE(event);
      was_pruned |= has_pruned(store);
      history.step();
      for (const auto& hash : store.sql("SELECT hash FROM block WHERE internal_id IN"
                                        " (SELECT block_internal_id FROM node_block)"))
        ever_linked.insert(hash);
      feeder.request.sync_is_over = event >= sync_ends;
      // It is away for a while in each round.
      if (event % 100 / 20 != 3 && history.below(2) == 0) {
        cuts += step_with_faults(history, feeder, database) ? 1 : 0;
        if (history.below(4) == 0) REQUIRE(database.broken_promises() == lines{});
      }
      while (event % 100 == 80 && store.upkeep()) continue;
      if (event % 100 != 0) continue;
      store.writer.note_fed({feeder.settle().chains});
      REQUIRE(database.rows("SELECT hash FROM block ORDER BY hash") ==
              lines{ever_linked.begin(), ever_linked.end()});
      was_pruned |= has_pruned(store);
      ++(was_pruned ? pruned : compared);
      if (!was_pruned) REQUIRE(database.difference_from(store.writer.connection()) == "");
    }
    CHECK(database.rows("SELECT hash FROM transaction t"
                        " WHERE hash <> reverse_bytea(sha256(sha256(encode_transaction(t))))") ==
          lines{});
  }
  CHECK(cuts > 5);
  CHECK(compared > 10);
  CHECK(pruned > 0);
}

TEST_CASE("the functions agree with the store and with the bytes") {
  if (!have_postgres()) return;
  random_history history{4};
  query_fixture& store = history.store;
  store.writer.note_fed({});
  for (int event = 0; event < 300; ++event) history.step();
  fed_database database;
  stepped_feed{store, database.settings}.settle();

  for (const int index : store.chain(1)) {
    const made_block& made = store.blocks[index];
    std::int64_t paid = 0;
    std::size_t inputs = 0;
    for (const transaction& each : made.content.transactions) {
      inputs += each.inputs.size();
      for (const auto& output : each.outputs) paid += output.value;
    }
    CHECK(database.rows(
              "SELECT block_encoded_hex(b), block_transaction_count(b), block_input_count(b),"
              " block_output_value_satoshis(b) FROM block b WHERE hash = '\\x" +
              made.hash.hex() + "'") ==
          lines{fmt::format("{}|{}|{}|{}", to_hex(made.content.serialize()),
                            made.content.transactions.size(), inputs, paid)});
  }
  const auto fees =
      database.rows("SELECT hash, transaction_fee_satoshis(t) FROM transaction t ORDER BY 1");
  const auto stored_fees = store.sql(
      "SELECT hash, fee_satoshis FROM tx WHERE NOT is_coinbase AND fee_satoshis NOTNULL AND hash IN"
      " (SELECT transaction_hash FROM unspent_output) ORDER BY 1");
  CHECK(stored_fees.size() > 10);
  CHECK(std::ranges::includes(fees, stored_fees));

  for (const bytes& script : random_history::scripts()) {
    const std::string digits = to_hex(script);
    CAPTURE(digits);
    const auto same_rows = [&](const std::string& search, const std::string& scan) {
      const auto order = " ORDER BY transaction_hash, output_index, 1";
      CHECK(database.rows("SELECT * FROM " + search + order) ==
            database.rows("SELECT * FROM " + scan + order));
    };
    same_rows("search_output('{\"" + digits + "\"}')",
              "output WHERE locking_bytecode = '\\x" + digits + "'");
    same_rows("search_output_prefix('" + digits + "')",
              "output WHERE encode(locking_bytecode, 'hex') LIKE '" + digits + "%'");
    same_rows("search_unspent_output('\\x" + digits + "')",
              "unspent_output WHERE locking_bytecode = '\\x" + digits + "'");
  }

  for (int round = 0; round < 300; ++round) {
    bytes script(history.below(12));
    for (auto& byte : script)
      byte = history.any_of(bytes{0, 0, 1, 2, 3, 75, 76, 77, 78, 79, 0xac, 0xff});
    CAPTURE(to_hex(script));
    CHECK(database.rows(fmt::format("SELECT parse_bytecode_pattern('\\x{0}'),"
                                    " parse_bytecode_pattern_redeem('\\x{0}')",
                                    to_hex(script))) ==
          lines{bytecode_pattern(script) + '|' + redeem_bytecode_pattern(script).value_or("NULL")});
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
