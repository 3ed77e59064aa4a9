// The same SQL runs on the virtual tables and on plain tables that the model fills.

#include <fmt/format.h>

#include "storage/core/sqlite.hpp"
#include "storage/sql/install.hpp"
#include "tests/storage/query/naive_model.hpp"
#include "tests/support/scale.hpp"

namespace dovetail::test {
namespace {

constexpr std::array whole_tables{
    "SELECT hash, version, locktime, size_bytes, is_coinbase, fee_satoshis, raw, weight,"
    " virtual_size, witness_hash FROM tx",
    "SELECT * FROM chain_transaction",
    "SELECT * FROM chain_output",
    "SELECT * FROM block_transaction",
    "SELECT * FROM input",
    "SELECT * FROM output",
    "SELECT * FROM unspent_output"};

constexpr std::array output_conditions{
    "transaction_hash = {txid}",
    "transaction_hash = {txid} AND output_index = {index}",
    "transaction_hash IN ({txid}, {other}, {txid}) AND output_index IN (0, '1', 2.0, 2.5, -1)",
    "locking_bytecode = {script}",
    "locking_bytecode IN ({script}, {bound}, NULL, 5)",
    "has_prefix(locking_bytecode, {prefix})",
    "locking_bytecode BETWEEN {prefix} AND {bound}",
    "locking_bytecode > {prefix} AND locking_bytecode < {bound}",
    "locking_bytecode >= x'6a04' AND locking_bytecode < x'6a05'",
    "locking_bytecode >= {prefix}",
    "locking_bytecode > 'text' AND locking_bytecode <= {script}",
    "token_category = {category}",
    "token_category = {category} AND nonfungible_token_commitment = {commitment}",
    "token_category = {category} AND locking_bytecode = {script}",
    "token_category = {category} OR locking_bytecode = {script} OR transaction_hash = {txid}"};

constexpr std::array other_queries{
    "SELECT hash, fee_satoshis FROM tx WHERE hash IN ({txid}, {other}, x'00')",
    "SELECT * FROM input WHERE transaction_hash = {txid} AND input_index >= {index}",
    "SELECT * FROM input WHERE outpoint_transaction_hash = {txid}",
    "SELECT * FROM input WHERE outpoint_transaction_hash = {txid} AND outpoint_index = {index}",
    "SELECT * FROM input WHERE outpoint_transaction_hash = zeroblob(32)",
    "SELECT * FROM input WHERE (outpoint_transaction_hash, outpoint_index) IN"
    " (SELECT transaction_hash, output_index FROM output WHERE locking_bytecode = {script})",
    "SELECT * FROM block_transaction WHERE transaction_hash = {txid}",
    "SELECT * FROM block_transaction WHERE block_internal_id BETWEEN {index}000002 AND 5000001.5",
    "SELECT * FROM block_transaction WHERE transaction_hash = {txid} AND transaction_index = "
    "{index}",
    "SELECT t.* FROM block JOIN block_transaction t ON block_internal_id = internal_id"
    " WHERE height > {index} AND transaction_index = {index}",
    "SELECT * FROM unspent_output WHERE node_name = 'b' AND locking_bytecode = {script}",
    "SELECT * FROM unspent_output WHERE node_name = 'B' COLLATE NOCASE AND token_category = "
    "{category}",
    "SELECT * FROM output o LEFT JOIN input i ON i.outpoint_transaction_hash = o.transaction_hash"
    " AND i.outpoint_index = o.output_index WHERE o.locking_bytecode = {script}",
    "SELECT b.hash, tx.size_bytes, o.* FROM block b JOIN block_transaction t"
    " ON t.block_internal_id = b.internal_id JOIN tx ON tx.hash = t.transaction_hash"
    " JOIN output o ON o.transaction_hash = tx.hash WHERE b.height % 3 = {index}"};

/// For both tables of a node's chain.
constexpr std::array height_conditions{
    "height = {height}",
    "height IN ({height}, {index}, '2', 2.5, -1, NULL)",
    "height > {index} AND height >= 1 AND height <= {height}.5 AND height < 9e99",
    "node_name = 'a' AND height < {height}",
    "height > 'text' OR height < -4",
    "height IS NULL",
    "transaction_hash IN ({txid}, {other}) AND height >= {index}"};

constexpr std::array chain_queries{
    "SELECT * FROM chain_transaction WHERE timestamp BETWEEN {time} AND {time} + 5",
    "SELECT * FROM chain_transaction WHERE timestamp < {time} AND height >= {index}",
    "SELECT * FROM chain_transaction WHERE timestamp = {time} OR transaction_hash = {txid}",
    "SELECT * FROM chain_transaction WHERE transaction_index = {index}",
    "SELECT * FROM chain_output WHERE spent_by IN ({txid}, {other})",
    "SELECT * FROM chain_output WHERE spent_by = {txid} AND height > {index}",
    "SELECT * FROM chain_output WHERE has_prefix(locking_bytecode, {prefix})"
    " AND height BETWEEN {index} AND {height}",
    "SELECT node_name, transaction_hash, output_index FROM chain_output"
    " WHERE height <= {height} AND (spent_height IS NULL OR spent_height > {height})",
    "SELECT c.*, fee_satoshis, weight FROM chain_transaction c JOIN tx ON hash = transaction_hash",
    "SELECT c.*, fee_satoshis FROM tx JOIN chain_transaction c ON hash = transaction_hash"
    " WHERE timestamp > {time} AND transaction_index = {index}",
    "SELECT * FROM chain_transaction JOIN input USING (transaction_hash) WHERE height > {index}",
    "SELECT * FROM chain_transaction JOIN chain_output USING (node_name, transaction_hash)"
    " WHERE timestamp >= {time}",
    "SELECT o.*, fee_satoshis FROM chain_output o JOIN tx ON hash = transaction_hash",
    "SELECT * FROM chain_output a JOIN chain_output b ON b.transaction_hash = a.spent_by"
    " WHERE a.node_name = 'c' AND a.height < {height}"};

/// Their rows are compared in order.
constexpr std::array ordered_queries{
    "SELECT c.*, fee_satoshis FROM chain_transaction c JOIN tx ON hash = transaction_hash"
    " WHERE node_name = 'a' ORDER BY height DESC, transaction_index DESC",
    "SELECT * FROM chain_transaction WHERE node_name = 'b' AND timestamp < {time}"
    " ORDER BY height, transaction_index",
    "SELECT height FROM chain_transaction WHERE node_name IN ('a', 'b') ORDER BY height",
    "SELECT height, count(*), sum(spent_height) FROM chain_output WHERE node_name = 'c'"
    " GROUP BY height ORDER BY height",
    "SELECT height, spent_height > 99 FROM chain_output WHERE node_name = 'a'"
    " AND spent_height IS NULL ORDER BY height DESC",
    "SELECT height FROM chain_output WHERE node_name = 'b' AND has_prefix(locking_bytecode,"
    " (SELECT {prefix})) ORDER BY height"};

bytes random_prefix(random_history& history) {
  bytes script = history.any_of(random_history::scripts());
  script.resize(history.below(script.size() + 1));
  return script;
}

std::string fill_in(random_history& history, const std::string& pattern) {
  const hash256 txid = history.any_of(history.transactions).txid();
  return fmt::format(
      fmt::runtime(pattern), fmt::arg("txid", literal(txid)),
      fmt::arg("other", literal(history.any_of(history.transactions).txid())),
      fmt::arg("index", history.below(3)),
      fmt::arg("height", history.below(history.store.chain(1).size() + 1)),
      fmt::arg("time", history.any_of(history.store.blocks).content.header.timestamp),
      fmt::arg("script", literal(history.any_of(random_history::scripts()))),
      fmt::arg("prefix", literal(random_prefix(history))),
      fmt::arg("bound", literal(random_prefix(history))),
      fmt::arg("category",
               literal(history.categories.empty() ? txid : history.any_of(history.categories))),
      fmt::arg("commitment", literal(history.any_of(random_history::commitments()))));
}

void check_ids(random_history& history) {
  auto& store = history.store;
  auto ids = store.sql("SELECT internal_id FROM tx ORDER BY internal_id + 0");
  REQUIRE(store.sql("SELECT internal_id FROM tx ORDER BY internal_id") == ids);
  REQUIRE(store.sql("SELECT u.internal_id FROM tx t CROSS JOIN tx u USING (hash)") == ids);
  REQUIRE(store.sql("SELECT u.internal_id FROM tx t CROSS JOIN tx u USING (internal_id)") == ids);
  REQUIRE(store
              .sql("SELECT t.internal_id FROM chain_transaction CROSS JOIN tx t"
                   " ON hash = transaction_hash EXCEPT SELECT internal_id FROM tx")
              .empty());
  ids.resize(history.below(ids.size() + 1));
  std::ranges::reverse(ids);
  if (ids.empty()) return;
  REQUIRE(store.sql(fmt::format("SELECT internal_id FROM tx WHERE internal_id <= {}"
                                " ORDER BY internal_id DESC",
                                ids.front())) == ids);
}

void check_authchain_table(random_history& history, const naive_model& model) {
  const hash256 base = history.any_of(history.transactions).txid();
  std::vector<std::string> expected;
  for (const auto& [node, view] : model.views) {
    const auto chain = view.authchain(base);
    for (std::size_t step = 0; step < chain.size() && view.find(chain.back()) != nullptr; ++step) {
      expected.push_back(fmt::format("{}|{}|{}|{:d}", query_fixture::name_of(node), step,
                                     chain[step].hex(), step + 1 == chain.size()));
    }
  }
  REQUIRE(history.store.sql(fmt::format("SELECT * FROM authchain({})", literal(base))) == expected);
}

/// Rule M5: a range of heights is refused exactly if one of its blocks is missing.
void check_refusal(random_history& history, const naive_model& model) {
  auto& store = history.store;
  const auto last = static_cast<block_height>(history.below(store.chain(1).size()));
  const auto first = static_cast<block_height>(history.below(last + 1));
  const std::string total = fmt::format(
      "SELECT count(*) FROM chain_{} WHERE node_name = 'a' AND height BETWEEN {} AND {}",
      history.below(2) == 0 ? "transaction" : "output", first, last);
  const auto partial = store.sql(total);
  store.sql("SELECT allow_partial(0)");
  if (std::ranges::any_of(model.views.at(1).missing,
                          [&](block_height height) { return first <= height && height <= last; })) {
    REQUIRE_THROWS_WITH(store.sql(total), doctest::Contains("lacks blocks"));
  } else {
    REQUIRE(store.sql(total) == partial);
  }
  store.sql("SELECT allow_partial(1)");
}

/// Returns how many rows the queries with conditions found.
std::size_t check_tables(random_history& history) {
  const naive_model model{history};
  storage::database plain{":memory:", SQLITE_OPEN_READWRITE};
  model.write_tables(plain);
  query::install_sql(plain.handle(), {}, {});
  const auto check = [&](const std::string& pattern, bool is_ordered = false) {
    const std::string sql = fill_in(history, pattern);
    CAPTURE(sql);
    auto expected = rows_of(plain, sql);
    auto actual = history.store.sql(sql);
    if (!is_ordered) {
      std::ranges::sort(expected);
      std::ranges::sort(actual);
    }
    REQUIRE(actual == expected);
    return actual.size();
  };
  for (const char* sql : whole_tables) check(sql);
  std::size_t found = 0;
  for (const char* sql : other_queries) found += check(sql);
  for (const char* condition : output_conditions) {
    for (const char* table : {"output", "unspent_output", "chain_output"}) {
      found += check(fmt::format("SELECT * FROM {} WHERE {}", table, condition));
    }
  }
  for (const char* condition : height_conditions) {
    for (const char* table : {"chain_transaction", "chain_output"}) {
      found += check(fmt::format("SELECT * FROM {} WHERE {}", table, condition));
    }
  }
  for (const char* sql : chain_queries) found += check(sql);
  for (const char* sql : ordered_queries) found += check(sql, true);
  REQUIRE(
      history.store.sql("SELECT transaction_hash, input_index, witness FROM input ORDER BY 1, 2") ==
      rows_of(plain, "SELECT * FROM input_witness ORDER BY 1, 2"));
  check_refusal(history, model);
  check_ids(history);
  check_authchain_table(history, model);
  return found;
}

}  // namespace

TEST_CASE("every table equals the naive model's") {
  for (const std::uint64_t seed : seeds(12)) {
    CAPTURE(seed);
    random_history history{seed, true};
    int passes = 0;
    query::install_sql(
        history.store.writer.connection().handle(), [](const std::string&) {}, {},
        query::partial_answers::allowed,
        [&](std::string_view stage, auto, auto) { passes += stage.starts_with("matching"); });
    std::size_t found = 0;
    for (int step = 1; step <= 120; ++step) {
      CAPTURE(step);
      history.step();
      if (step % 40 == 0) found += check_tables(history);
    }
    CHECK(found > 500);
    // Some answers came from a pass over the chain, rather than from look-ups.
    CHECK(passes > 0);
  }
}

}  // namespace dovetail::test
