#include "storage/maintenance/read_back.hpp"

#include <doctest/doctest.h>

#include "storage/core/node_reader.hpp"
#include "tests/storage/fixtures.hpp"
#include "tests/storage/test_disk.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::test {

TEST_CASE("P1: reading back stops at a missing block, a damaged one and a reorganisation") {
  const branch chain = grown({}, 12);
  storage::writer store{":memory:"};
  const node_id node = store.register_node("a", "bch-regtest");
  store.commit({.chains = {follow(node, chain)}, .blocks = blocks_of(chain, {0, 6})}, noon);
  store.commit({.blocks = blocks_of(chain, {8, 11})}, noon);
  const auto top_after = [&](const block_ref& after, block_height last) {
    return storage::read_back(store.connection(), node, after, last).top;
  };
  const auto at = [&](block_height height) { return block_ref{height, chain[height].hash}; };
  CHECK(top_after({-1, {}}, 3) == at(3));
  CHECK(top_after(at(3), 11) == at(6));
  CHECK(top_after(at(6), 11) == at(6));

  SUBCASE("a reorganisation") {
    store.commit({.chains = {follow(node, grown(cut(chain, 3), 13, 2, 1), 2)}}, noon);
    CHECK(top_after(at(3), 11) == std::nullopt);
  }
  SUBCASE("damage") {
    store.connection().execute(
        "UPDATE block_piece SET data = zeroblob(length(data))"
        " WHERE id >> 20 = (SELECT first_transaction FROM block WHERE height = 5)");
    CHECK(top_after(at(3), 4) == at(4));
    CHECK(fault_of([&] { top_after(at(3), 11); }) == storage::fault::damaged);
  }
}

TEST_CASE("P1: what a reader has synced survives a power cut, which a commit alone does not") {
  const scratch_directory folder;
  test_disk disk;
  const branch chain = grown({}, 12);
  storage::writer store{folder / "s.db"};
  const node_id node = store.register_node("a", "bch-regtest");
  store.commit({.chains = {follow(node, chain)}, .blocks = blocks_of(chain)}, noon);
  const auto before = disk.operations();
  storage::database reader{folder / "s.db"};
  storage::read_back(reader, node, {-1, {}}, 11);
  storage::sync_to_disk(reader);
  const auto after = disk.operations();

  const auto blocks_after_cut = [](const std::vector<test_disk::operation>& done) {
    const scratch_directory left;
    std::mt19937_64 random{1};
    test_disk::cut_power(done, 0, random, left.path());
    return storage::writer{left / "s.db"}.connection().integer("SELECT count(*) FROM block");
  };
  CHECK(blocks_after_cut(before) == 0);
  CHECK(blocks_after_cut(after) == 12);
}

}  // namespace dovetail::test
