#include <fmt/format.h>

#include "tests/storage/query/fixture.hpp"

namespace dovetail::test {
namespace {

/// Two blocks and a mempool, so that every join has rows to pass on.
struct planned_store : query_fixture {
  planned_store() {
    const auto source_tx = coinbase(1, {{900, owner(1)}, {100, {0x6a, 0x04, 1, 2, 3, 4}}});
    category = source_tx.txid();
    const auto genesis_tx =
        spending({{category, 0}}, {token_output({category, 5, nft_capability::none}, owner(1))});
    txid = genesis_tx.txid();
    // The fixture never says that its node has caught up.
    sql("SELECT allow_partial(1)");
    mine({source_tx});
    mine({genesis_tx});
    add_to_mempool(spending({{txid, 0}}, {token_output({category, 5}, owner(1))}));
  }

  std::vector<std::string> run(const std::string& pattern) {
    return sql(fmt::format(fmt::runtime(pattern), fmt::arg("txid", literal(txid)),
                           fmt::arg("category", literal(category)),
                           fmt::arg("script", literal(owner(1)))));
  }

  hash256 category;
  hash256 txid;
};

}  // namespace

TEST_CASE_FIXTURE(planned_store, "joins use the index from whichever end has a key") {
  std::vector<std::string> tables{"block b", "block_transaction t", "input i", "output o", "tx"};
  std::ranges::sort(tables);
  do {
    for (const char* key :
         {"b.height = 2", "tx.hash = {txid}", "tx.hash IN ({txid}, {category})",
          "o.locking_bytecode = {script}", "o.transaction_hash = {category}",
          "has_prefix(o.locking_bytecode, {script})", "i.outpoint_transaction_hash = {category}"}) {
      const std::string query = fmt::format(
          "SELECT b.height FROM {} WHERE b.internal_id = t.block_internal_id"
          " AND t.transaction_hash = tx.hash AND i.transaction_hash = tx.hash"
          " AND o.transaction_hash = i.outpoint_transaction_hash"
          " AND o.output_index = i.outpoint_index AND {}",
          fmt::join(tables, ", "), key);
      CAPTURE(query);
      REQUIRE(run(query) == std::vector<std::string>{"2"});
      REQUIRE(notices == std::vector<std::string>{});
    }
  } while (std::ranges::next_permutation(tables).found);
}

TEST_CASE_FIXTURE(planned_store, "indexed conditions find their rows without a notice") {
  for (const char* query :
       {"SELECT * FROM output WHERE token_category = {category}",
        "SELECT * FROM output WHERE token_category = {category} OR locking_bytecode = {script}",
        "SELECT * FROM output WHERE has_prefix(locking_bytecode, x'6a')",
        "SELECT * FROM output WHERE locking_bytecode >= x'6a04' AND locking_bytecode < x'6a05'",
        "SELECT * FROM output WHERE locking_bytecode BETWEEN x'6a04' AND x'6a04ff'",
        "WITH p(start) AS (VALUES (x'6a'), (x'51aa')) SELECT * FROM output, p"
        " WHERE has_prefix(locking_bytecode, start)",
        "SELECT * FROM output a JOIN output b USING (locking_bytecode) WHERE b.transaction_hash = "
        "{txid}",
        "SELECT * FROM output a JOIN output b USING (token_category) WHERE b.transaction_hash = "
        "{txid}",
        "SELECT * FROM unspent_output WHERE locking_bytecode IN (SELECT {script})",
        "SELECT * FROM unspent_output JOIN node ON name = node_name WHERE token_category = "
        "{category}",
        "SELECT * FROM chain_output WHERE spent_by = {txid}",
        "SELECT * FROM chain_output WHERE height IS NULL",
        "SELECT * FROM chain_output JOIN chain_transaction USING (transaction_hash)"
        " WHERE locking_bytecode = {script}",
        "SELECT * FROM chain_output JOIN chain_transaction USING (transaction_hash)"
        " WHERE timestamp > 1",
        "SELECT * FROM tx JOIN chain_transaction ON hash = transaction_hash WHERE height >= 2",
        "SELECT * FROM tx JOIN node_transaction ON hash = transaction_hash",
        "SELECT * FROM tx WHERE hash IN (SELECT transaction_hash FROM node_transaction)",
        "SELECT * FROM tx WHERE hash = unhex(hex({txid}))",
        "SELECT * FROM tx WHERE internal_id > 1 ORDER BY internal_id LIMIT 2",
        "SELECT * FROM authchain(hash), tx WHERE hash = {txid}",
        "SELECT * FROM output JOIN block_transaction USING (transaction_hash)"
        " JOIN node_block USING (block_internal_id) JOIN node ON internal_id = node_internal_id"}) {
    CAPTURE(std::string{query});
    CHECK(!run(query).empty());
    CHECK(notices == std::vector<std::string>{});
  }
}

TEST_CASE_FIXTURE(planned_store, "a query that scans says so once, and still answers") {
  for (const char* query :
       {"SELECT * FROM tx", "SELECT * FROM output WHERE value_satoshis = 900",
        "SELECT * FROM output WHERE has_prefix(locking_bytecode, x'76a91401')",
        "SELECT * FROM unspent_output WHERE node_name = 'a'", "SELECT * FROM chain_output",
        "SELECT * FROM tx JOIN chain_transaction ON hash = transaction_hash",
        "SELECT (SELECT count(*) FROM input WHERE input_index < height) FROM block",
        "SELECT * FROM block_transaction WHERE transaction_index = 1"}) {
    CAPTURE(std::string{query});
    CHECK(!run(query).empty());
    REQUIRE(notices.size() == 1);
    CHECK(notices[0].starts_with("this query scans all of"));
  }
}

TEST_CASE_FIXTURE(planned_store, "an empty result that comes from a slip explains itself") {
  CHECK(sql(fmt::format("SELECT * FROM tx WHERE hash = '{}'", txid.hex())).empty());
  CHECK(notices.at(0).starts_with("hashes and bytecode are blobs"));
  CHECK(sql("SELECT * FROM chain_transaction WHERE timestamp >= '2020-01-31'").empty());
  CHECK(notices.at(0).ends_with("unixepoch('2026-01-31')"));
  for (const char* test : {"= 'typo'", "IN ('a', 'typo')"}) {
    CHECK_THROWS_WITH(
        sql(fmt::format("SELECT count(*) FROM unspent_output WHERE node_name {}", test)),
        doctest::Contains("no node is called \"typo\": choose one of a"));
  }
}

TEST_CASE_FIXTURE(planned_store, "unspent outputs and authchains name the missing blocks") {
  follow(1, make(make(chain(1).back())));
  for (const char* query : {"SELECT * FROM unspent_output WHERE locking_bytecode = {script}",
                            "SELECT * FROM authchain({category})"}) {
    run(query);
    REQUIRE(notices.size() == 1);
    CHECK(notices[0].ends_with("missing blocks 3-4"));
  }
}

}  // namespace dovetail::test
