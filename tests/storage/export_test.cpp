#include <doctest/doctest.h>
#include <sqlite3.h>

#include <fstream>

#include "config/networks.hpp"
#include "fixtures.hpp"
#include "messages/chain/codec.hpp"
#include "storage/maintenance/block_export.hpp"
#include "test_disk.hpp"
#include "tests/support/chain_data.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::test {
namespace {

using storage::block_export;

struct export_fixture {
  export_fixture() { store.commit({.chains = {follow(node, chain)}}, noon); }

  void save(height_range heights) { store.commit({.blocks = blocks_of(chain, heights)}, noon); }

  /// As a node of Bitcoin Cash's mainnet has them on its disk.
  bytes on_disk(height_range heights) const {
    bytes all;
    for (block_height height = heights.first; height <= heights.last; ++height) {
      const bytes raw = chain[height].contents.serialize();
      byte_writer{all}.u32(0xd9b4'bef9).u32(static_cast<std::uint32_t>(raw.size())).raw(raw);
    }
    return all;
  }

  bytes exported(const storage::export_request& request,
                 const std::function<void()>& between = {}) {
    const block_export blocks{source, request};
    bytes all;
    blocks.write([&](byte_view part) {
      byte_writer{all}.raw(part);
      if (between) between();
    });
    CHECK(blocks.size_bytes() == std::ssize(all));
    return all;
  }

  std::ptrdiff_t files_out() const {
    return std::distance(std::filesystem::directory_iterator{out.path()}, {});
  }

  const test_disk without_waiting_for_syncs;
  scratch_directory folder;
  scratch_directory out;
  branch chain = grown({}, 20);
  storage::writer store{folder / "s.db"};
  node_id node = store.register_node("a", *config::find_network("bch-mainnet"));
  query::reader source{folder / "s.db"};
};

TEST_CASE_FIXTURE(export_fixture, "an export has the range asked for, and never a gap") {
  const auto is_refused = [&](const storage::export_request& request, const char* words) {
    CHECK_THROWS_WITH_AS(exported(request), doctest::Contains(words), query::not_found);
  };
  is_refused({}, "no block of a is saved");
  save({0, 4});
  is_refused({}, "blocks 5-19 of a are not saved");
  save({7, 17});
  is_refused({}, "blocks 5-6, 18-19 of a are not saved");
  is_refused({.from = 7, .to = 18}, "blocks 18 of a");
  is_refused({.from = 7, .to = 20}, "ends at height 19");
  CHECK(exported({.to = 4}) == on_disk({0, 4}));
  CHECK(exported({.from = 9, .to = 9}) == on_disk({9, 9}));
  // The newest blocks are on their way.
  CHECK(exported({.from = 7}) == on_disk({7, 17}));
  save({0, 19});
  CHECK(exported({}) == on_disk({0, 19}));
}

TEST_CASE_FIXTURE(export_fixture, "an export keeps to its branch, and lets the log be emptied") {
  transaction large = payment({coin(2)});
  large.inputs[0].unlocking_bytecode.resize(block_export::batch_bytes);
  grow(chain, {large});
  chain = grown(chain, 24);
  // Stored first, so that the chain's blocks are not all the first of their heights.
  store.commit({.blocks = blocks_of(grown(cut(chain, 5), 8, 2, 1))}, noon);
  store.commit({.chains = {follow(node, chain)}, .blocks = blocks_of(chain)}, noon);
  const branch rival = grown(cut(chain, 18), 26, 2, 2);
  int batches = 0;
  const bytes all = exported({}, [&] {
    ++batches;
    store.commit({.chains = {follow(node, rival, 17)}, .blocks = blocks_of(rival)}, noon);
    CHECK(sqlite3_txn_state(source.connection().handle(), nullptr) == SQLITE_TXN_NONE);
  });
  CHECK(batches == 2);
  CHECK(all == on_disk({0, 23}));
}

TEST_CASE_FIXTURE(export_fixture, "an export's file is whole or absent, and replaces none") {
  save({0, 19});
  const block_export blocks{source, {}};
  blocks.write_file(out / "blocks.dat");
  CHECK(read_file(out / "blocks.dat") == on_disk({0, 19}));
  CHECK(fault_of([&] { blocks.write_file(out / "blocks.dat"); }) == storage::fault::conflict);

  const auto take_the_name = [&](auto...) { std::ofstream{out / "late.dat"} << "mine"; };
  CHECK(fault_of([&] { blocks.write_file(out / "late.dat", take_the_name); }) ==
        storage::fault::conflict);
  CHECK(as_text(read_file(out / "late.dat")) == "mine");

  CHECK(fault_of([&] { blocks.write_file(out / "full.dat", {}, {.reserve_bytes = 1LL << 60}); }) ==
        storage::fault::disk_full);
  CHECK(files_out() == 2);
}

TEST_CASE_FIXTURE(export_fixture, "an export stops at damage") {
  save({0, 19});
  store.commit({.blocks = blocks_of(grown(cut(chain, 10), 20, 2, 1))}, noon);
  const char* link =
      "UPDATE node_block SET block_internal_id = ?1 + 1 WHERE block_internal_id = ?1";
  storage::database& connection = store.connection();
  SUBCASE("a block's bytes") {
    connection.execute(
        "UPDATE block_piece SET data = substr(data, 2)"
        " WHERE id >> 20 = (SELECT first_transaction FROM block WHERE height = 9)");
  }
  SUBCASE("a lost link") {
    connection.execute("DELETE FROM node_block WHERE block_internal_id = 9000001");
  }
  SUBCASE("a link to a rival") { connection.run(link, 10'000'001); }
  SUBCASE("a link to the tip's rival") { connection.run(link, 19'000'001); }
  CHECK(fault_of([&] {
          block_export{source, {}}.write_file(out / "blocks.dat");
        }) == storage::fault::damaged);
  CHECK(files_out() == 0);
}

}  // namespace
}  // namespace dovetail::test
