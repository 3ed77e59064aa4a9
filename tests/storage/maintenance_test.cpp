#include <doctest/doctest.h>
#include <sqlite3.h>

#include <fstream>

#include "fixtures.hpp"
#include "storage/core/sync_reader.hpp"
#include "storage/maintenance/backup.hpp"
#include "storage/maintenance/verify.hpp"
#include "test_disk.hpp"
#include "tests/support/scratch_directory.hpp"

using namespace dovetail;
using namespace dovetail::storage;
using namespace dovetail::test;

namespace {

struct upkeep_fixture {
  /// Does what a sync would: asks what is missing, and saves only that.
  void sync(writer& store) const {
    const node_id node = store.register_node("a", "net");
    store.commit({.chains = {follow(node, chain, store.progress()[0].tip.height)}}, noon);
    for (const block_ref& block : sync_reader{store.connection()}.missing(node, {0, 100})) {
      store.commit({.blocks = {chain[block.height].ready}}, noon);
    }
    // Enough for some to be folded, and some not.
    mempool_change change{node};
    for (std::uint32_t number = 10; number < 19; ++number) {
      transaction tx = payment({coin(number)});
      tx.outputs.pop_back();
      change.added.push_back(offer(tx));
    }
    store.commit({.mempools = {change}}, noon);
  }

  /// Leaves a merge half done, and returns the answers.
  std::string fill(const std::string& then = "") const {
    std::filesystem::remove(file);
    writer store{file, {.merge_runs = 3, .step_entries = 200}};
    sync(store);
    REQUIRE(store.upkeep(noon));
    REQUIRE(damage(store.connection()) == "");
    std::string before = answers(store.connection());
    store.connection().execute(then);
    return before;
  }

  scratch_directory folder;
  std::filesystem::path file = folder / "s.db";
  branch chain = grown({}, 6, 60);
};

}  // namespace

TEST_CASE_FIXTURE(upkeep_fixture,
                  "verify names each kind of damage, and repair loses only damaged bytes") {
  const std::string third = " = (SELECT first_transaction FROM block WHERE height = 3)";
  const std::string third_piece = " WHERE id >> 20" + third;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"DELETE FROM block WHERE height = 3", "height 3: its row in the block table is missing"},
      {"UPDATE block SET nonce = 5 WHERE height = 3",
       "height 3: its row in the block table differs"},
      {"UPDATE block SET hash = x'00' WHERE height = 3",
       "height 3: its row in the block table differs"},
      {"UPDATE block SET size_bytes = 1e15 WHERE height = 3",
       "height 3: its row in the block table differs"},
      {"UPDATE block SET size_bytes = -100000 WHERE height = 3", "height 3: "},
      {"UPDATE block SET first_transaction = 1 WHERE height = 3",
       "height 3: its transaction numbers"},
      {"DELETE FROM block_extent WHERE first_transaction" + third,
       "height 3: it has no transactions"},
      {"DELETE FROM block_piece" + third_piece, "height 3: some of its bytes are missing"},
      {"UPDATE block_piece SET data = CAST(substr(data, 1, length(data) - 4) || 'xxxx' AS BLOB)" +
           third_piece,
       "height 3: some of its bytes fail their checksum"},
      {"UPDATE block_piece SET data = CAST(substr(data, 1, 12) || 'x' || substr(data, 14) AS BLOB)"
       " WHERE id >> 20 = 1",
       "height 0: some of its bytes fail"},
      {"UPDATE block_extent SET block_internal_id = 1000001 WHERE first_transaction" + third,
       "height 1: its transaction numbers"},
      {"UPDATE block_extent SET size_bytes = 81 WHERE first_transaction" + third,
       "height 3: its transaction numbers fail their checksum"},
      {"DELETE FROM index_page WHERE id = (SELECT max(id) FROM index_page WHERE section % 8 = 5)",
       "index keys differ"},
      {"UPDATE index_page SET entries = x'00' WHERE section = (SELECT max(section) FROM "
       "index_page)",
       "is malformed"},
      {"DELETE FROM index_run WHERE id = (SELECT max(id) FROM index_run)", "list of index runs"},
      {"UPDATE index_run SET last_transaction = 1e15, bounds = NULL WHERE id = 2",
       "list of index runs"},
      {"UPDATE index_page SET section = section | 6 WHERE id = (SELECT max(id) FROM index_page)",
       "belong to no run"},
      {"INSERT INTO deleted_range VALUES(5, 9)", "list of deleted transactions"},
      {"INSERT INTO block_debris VALUES(1)", "marked for deletion"},
      {"UPDATE store SET next_transaction = 2", "settings fail their checksum"},
      {"DELETE FROM store", "settings are missing"},
      {"DELETE FROM node_block WHERE block_internal_id = 2000001",
       "node a: its block at height 2 is saved but not linked"},
      {"DELETE FROM saved_range", "node a: its saved ranges"},
      {"DELETE FROM header_page", "node a: its header chain is broken at height 0"},
      {"UPDATE header_page SET hashes = substr(hashes, 1, 70) || 'x' || substr(hashes, 72)",
       "node a: "},
      {"UPDATE node_chain SET tip_hash = zeroblob(32)", "node a: its tip differs"},
      {"DELETE FROM node_chain", "a node has no chain"},
      {"DELETE FROM node", "a chain has no node"},
      {"DELETE FROM mempool_new_key WHERE kind = 2", "an index key is missing"},
      {"UPDATE mempool_transaction SET raw = x'00'", "mempool transaction"},
      {"UPDATE mempool_arrival SET raw = x'00'", "mempool transaction"},
      {"UPDATE mempool_arrival SET validated_at = ''", "a mempool arrival has changed"},
      {"DELETE FROM mempool_entry", "mempools and the stored"},
  };
  const test_disk without_waiting_for_syncs;
  for (const auto& [sql, finding] : cases) {
    INFO(std::string{sql});
    const std::string expected = fill(sql);
    {
      database reader{file};
      CHECK(damage(reader).c_str() == doctest::Contains(finding.c_str()));
    }
    const damage_report report = repair(file);
    CHECK_FALSE(report.beyond_repair);
    const bool is_lost = sql.starts_with("DELETE FROM block_piece");
    CHECK(to_string(report.outcome.lost) == (is_lost ? "3" : "none"));
    writer store{file};
    CHECK(damage(store.connection()) == "");
    CHECK(store.connection().integer("SELECT count(*) FROM block") == (is_lost ? 5 : 6));
    // Only a node's name cannot be worked out from the rest.
    if (!is_lost && sql != "DELETE FROM node") CHECK(store.progress().at(0).saved.count() == 6);
    sync(store);
    settle(store);
    CHECK(damage(store.connection()) == "");
    CHECK(answers(store.connection()) == expected);
  }
}

TEST_CASE_FIXTURE(upkeep_fixture, "upkeep does not act on a damaged list of what is deleted") {
  SUBCASE("keys") { fill("INSERT INTO deleted_range VALUES(5, 9)"); }
  SUBCASE("bytes") { fill("INSERT INTO block_debris VALUES(1)"); }
  writer store{file};
  const std::string before = answers(store.connection());
  CHECK(fault_of([&] { settle(store); }) == fault::damaged);
  CHECK(answers(store.connection()) == before);
}

TEST_CASE_FIXTURE(upkeep_fixture, "forgetting a node deletes no block for another's lost link") {
  fill();
  writer store{file};
  store.commit({.chains = {follow(store.register_node("b", "net"), chain)}}, noon);
  store.connection().execute(
      "DELETE FROM node_block WHERE node_internal_id = 1 AND block_internal_id = 2000001");
  REQUIRE(store.forget_node("b"));
  settle(store);
  CHECK(rows(store.connection(), "SELECT count(*) FROM block") == "6");
}

TEST_CASE_FIXTURE(upkeep_fixture, "repair needs an existing file and the writer's lock") {
  CHECK(fault_of([&] { repair(file); }) == fault::absent);
  writer store{file};
  CHECK(fault_of([&] { repair(file); }) == fault::locked);
  CHECK(verify(file).sound());
}

TEST_CASE_FIXTURE(upkeep_fixture, "broken SQLite pages are reported as beyond repair") {
  fill();
  SUBCASE("overwritten") {
    std::fstream{file, std::ios::in | std::ios::out}.seekp(-16384, std::ios::end)
        << std::string(100, 'x');
  }
  SUBCASE("cut short") { std::filesystem::resize_file(file, std::filesystem::file_size(file) / 2); }
  CHECK(verify(file).beyond_repair);
  CHECK(repair(file).beyond_repair);
}

TEST_CASE_FIXTURE(upkeep_fixture, "a backup is the store as it was when the copy began") {
  // Large enough to take several steps.
  transaction large = payment({coin(2)});
  large.inputs[0].unlocking_bytecode.resize(20'000'000);
  std::ranges::generate(large.inputs[0].unlocking_bytecode, std::minstd_rand{});
  grow(chain, {large});
  writer store{file};
  sync(store);
  const std::string expected = answers(store.connection());
  int steps = 0;
  backup(file, folder / "copy.db", [&](std::string_view, std::int64_t, std::int64_t) {
    ++steps;
    grow(chain);
    sync(store);
  });
  CHECK(steps == 2);
  {
    writer copy{folder / "copy.db"};
    CHECK(answers(copy.connection()) == expected);
    CHECK(damage(copy.connection()) == "");
  }
  CHECK(fault_of([&] { backup(file, folder / "copy.db"); }) == fault::conflict);
  CHECK(fault_of([&] { backup(file, file); }) == fault::conflict);
}

TEST_CASE_FIXTURE(upkeep_fixture, "a backup that does not fit leaves no file") {
  fill();
  test_disk disk;
  disk.restart([](std::size_t position, bool grows) {
    return grows && position > 5 ? SQLITE_FULL : SQLITE_OK;
  });
  CHECK(fault_of([&] { backup(file, folder / "copy.db"); }) == fault::disk_full);
  CHECK(std::distance(std::filesystem::directory_iterator{folder.path()}, {}) == 1);
}
