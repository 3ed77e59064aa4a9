#include "storage/read/merkle_proofs.hpp"

#include <doctest/doctest.h>
#include <sqlite3.h>

#include "fixtures.hpp"
#include "messages/chain/merkle.hpp"
#include "storage/write/prepared_contents.hpp"
#include "tests/support/scratch_directory.hpp"

using namespace dovetail;
using namespace dovetail::storage;
using namespace dovetail::test;

namespace {

/// `count` transactions, the coinbase included, of which every `period`th has `padding` more bytes.
test_block padded_block(std::uint32_t count, std::uint32_t period, std::size_t padding) {
  std::vector<transaction> transactions;
  for (std::uint32_t index = 1; index < count; ++index) {
    transactions.push_back(payment({coin(index)}));
    if (index % period == 0) transactions.back().inputs[0].unlocking_bytecode.resize(padding);
  }
  branch chain;
  return grow(chain, std::move(transactions));
}

/// Straight from the definition.
std::vector<std::vector<hash256>> plain_tree(const test_block& saved) {
  std::vector<std::vector<hash256>> levels(1);
  for (const transaction& tx : saved.contents.transactions) levels[0].push_back(tx.txid());
  while (levels.back().size() > 1) {
    std::vector<hash256>& below = levels.back();
    if (below.size() % 2 != 0) below.push_back(below.back());
    std::vector<hash256> above;
    for (std::size_t at = 0; at < below.size(); at += 2) {
      above.push_back(sha256d({below[at].data, below[at + 1].data}));
    }
    levels.push_back(std::move(above));
  }
  return levels;
}

int pages_read(database& connection) {
  int misses = 0;
  int unused = 0;
  sqlite3_db_status(connection.handle(), SQLITE_DBSTATUS_CACHE_MISS, &misses, &unused, 1);
  return misses;
}

}  // namespace

TEST_CASE("a proof is the plain merkle branch, whatever the width of the tree and its groups") {
  std::mt19937 random{1};
  for (const std::uint32_t count : {1, 2, 3, 15, 16, 17, 33, 300, 2048, 2049, 2100}) {
    for (const std::size_t padding : {40, 30'000}) {
      CAPTURE(count);
      CAPTURE(padding);
      const test_block saved = padded_block(count, count / 3 + 1, padding);
      const auto tree = plain_tree(saved);
      writer store{":memory:"};
      store.commit({.blocks = {saved.ready}}, noon);
      query::reader source{store.connection()};
      const query::reader::snapshot current{source};
      const query::stored_block block = source.block(saved.hash).value();
      std::set<std::size_t> positions{0, count / 3, std::min(2 * (count / 3 + 1), count - 1),
                                      count - 1};
      for (int more = 0; more < 10; ++more) positions.insert(random() % count);
      for (const std::size_t position : positions) {
        std::vector<hash256> expected;
        for (std::size_t level = 0; level + 1 < tree.size(); ++level) {
          expected.push_back(tree[level][position >> level ^ 1]);
        }
        const auto proof = query::prove_position(source, block, position).value();
        REQUIRE((proof.txid == tree[0][position]));
        REQUIRE((proof.branch == expected));
      }
      CHECK_FALSE(query::prove_position(source, block, count).has_value());
      CHECK_FALSE(query::prove_position(source, block, -1).has_value());
    }
  }
}

TEST_CASE("a proof reads at most 20 pages, in a block of many transactions or of large ones") {
  const auto megabytes = static_cast<std::uint32_t>(scale_of("DOVETAIL_PROOF_MB", 2));
  test_block saved;
  SUBCASE("many") { saved = padded_block(megabytes * 6000, 1, 40); }
  SUBCASE("just below large") { saved = padded_block(megabytes * 660, 1, 1380); }
  SUBCASE("large") { saved = padded_block(megabytes * 10, 1, 100'000); }
  const scratch_directory folder;
  writer{folder / "s.db"}.commit({.blocks = {saved.ready}}, noon);
  std::mt19937 random{1};
  int most = 0;
  for (int round = 0; round < 30; ++round) {
    query::reader source{folder / "s.db"};
    const query::reader::snapshot current{source};
    pages_read(source.connection());
    const query::stored_block block = source.block(1).value();
    REQUIRE(query::prove_position(source, block, random() % block.transaction_count).has_value());
    most = std::max(most, pages_read(source.connection()));
  }
  CHECK(most <= 20);
}

TEST_CASE("the stored tree takes about two bytes a transaction, and none in a small block") {
  const auto tree_bytes = [](std::uint32_t count) {
    return padded_block(count, 1, 40).ready->merkle_tree.size();
  };
  CHECK(tree_bytes(100) == 0);
  CHECK(tree_bytes(4096) == 2 * 4096 + 64);
}
