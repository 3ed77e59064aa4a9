#include <doctest/doctest.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>

#include "fixtures.hpp"
#include "storage/core/block_layout.hpp"
#include "storage/index/index_reader.hpp"
#include "storage/index/section.hpp"
#include "storage/index/sort.hpp"
#include "storage/maintenance/verify.hpp"
#include "storage/read/merkle_proofs.hpp"
#include "storage/upgrade/opening/upgrade_progress.hpp"
#include "storage/upgrade/rewriting/block_upgrade.hpp"
#include "storage/write/prepared_contents.hpp"
#include "test_disk.hpp"
#include "tests/support/chain_data.hpp"
#include "tests/support/scratch_directory.hpp"

using namespace dovetail;
using namespace dovetail::storage;
using namespace dovetail::test;

namespace {

void index_as_format1(database& file, const prepared_block& block, transaction_number first) {
  key_lists keys;
  keys.add_block(block.hash, first);
  transaction_number number = first;
  for (std::size_t index = 0; index < block.transaction_count(); ++index) {
    const transaction_view tx{block.transaction(index)};
    keys.add(tx, tx.txid(), number++);
  }
  file.run("INSERT INTO index_run VALUES(NULL, ?, ?, ?, 0, NULL)", keys.size(), first, number - 1);
  const std::int64_t run = file.last_insert_id();
  const auto write = [&]<class Entry>(key_kind kind, std::vector<Entry>& entries) {
    bytes buffer;
    entry_sorter<Entry>{}.sort_distinct(entries);
    index_section<Entry>{section_of(run, kind)}.append(file, entries, buffer);
  };
  for (int kind = 0; kind < narrow_kind_count; ++kind)
    write(static_cast<key_kind>(kind), keys.narrow[kind]);
  write(key_kind::prefix, keys.prefixes);
}

/// A copy of the released store, whose blocks are all small.
struct released_store {
  released_store() {
    spdlog::set_level(spdlog::level::off);
    std::filesystem::copy_file("tests/stores/format1.store", file);
  }
  ~released_store() { spdlog::set_level(spdlog::level::info); }

  /// Stores a block that is on no node's chain, in the rows that format 1 would write.
  void add(const bytes& raw, block_height height) const {
    const auto block = prepare_block(std::make_shared<const bytes>(raw), height);
    database old{file, SQLITE_OPEN_READWRITE};
    write_transaction transaction{old};
    const transaction_number first = old.integer("SELECT next_transaction FROM store").value();
    const block_id id = block_id_floor(height) + 1;
    const block_header& header = block->header;
    old.run("INSERT INTO block VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id, height, block->hash,
            header.previous, header.merkle_root, header.version, header.timestamp, header.bits,
            header.nonce, raw.size(), block->transaction_count(), first);
    old.run("INSERT INTO block_extent VALUES(?, ?, ?)", first, block->transaction_count(), id);
    bytes body;
    byte_writer{body}.raw(block->offset_table()).raw(raw);
    for (std::size_t at = 0; at < body.size(); at += piece_bytes) {
      old.run("INSERT INTO block_piece VALUES(?, ?)", piece_id(first, at / piece_bytes),
              byte_view{body}.subspan(at, std::min(piece_bytes, body.size() - at)));
    }
    index_as_format1(old, *block, first);
    old.run("UPDATE store SET next_transaction = next_transaction + ?", block->transaction_count());
    transaction.commit();
  }

  void edit(const std::string& sql) const { database{file, SQLITE_OPEN_READWRITE}.execute(sql); }

  /// `answers`, and a proof from each block.
  static std::string readable(database& connection) {
    query::reader source{connection};
    const query::reader::snapshot current{source};
    std::string text = answers(connection);
    for (auto row = connection.query("SELECT internal_id FROM block"); row.step();) {
      const query::stored_block block = source.block(row.integer(0)).value();
      const auto proof = query::prove_position(source, block, block.transaction_count / 2).value();
      for (const hash256& sibling : proof.branch) text += sibling.hex();
    }
    return text;
  }

  static int upgrade(writer& store) {
    int steps = 0;
    database& db = store.connection();
    for (; upgrade_is_due(db) || !compression_progress(db).finished(); ++steps)
      store.upkeep(long_ago);
    return steps;
  }

  /// Before any of the store's mempool history expires.
  static constexpr writer::wall_time long_ago{};
  test_disk disk;
  scratch_directory folder;
  std::filesystem::path file = folder / "s.db";
};

}  // namespace

TEST_CASE_FIXTURE(released_store,
                  "an upgrade may stop after any step, and readers are right throughout") {
  add(grown({}, 1, 500)[0].contents.serialize(), 500);
  // It stays open across the migration.
  database reading{file};
  const std::string expected = readable(reading);
  upgrade_count before = upgrade_progress(reading);
  CHECK(before.done == 0);
  int steps = 0;
  for (; !before.finished(); ++steps) {
    CAPTURE(steps);
    writer{file, {.step_entries = steps < 12 ? 5000 : 1}}.upkeep(long_ago);
    REQUIRE(readable(reading) == expected);
    REQUIRE(damage(reading) == "");
    const upgrade_count now = upgrade_progress(reading);
    REQUIRE(now.total == before.total);
    REQUIRE(now.done >= before.done);
    before = now;
  }
  CHECK(steps > 12);
  CHECK(rows(reading, "SELECT count(*) FROM block_extent WHERE checksum IS NULL") == "0");
  CHECK(rows(reading, "SELECT count(*) FROM index_run WHERE bounds IS NULL") == "0");
}

TEST_CASE_FIXTURE(released_store,
                  "the blocks of format 2 are compressed in steps, and read the same throughout") {
  std::filesystem::remove(file);
  std::filesystem::copy_file("tests/stores/format2.store", file);
  database reading{file};
  const std::string expected = readable(reading);
  const char* stored = "SELECT sum(length(data)) FROM block_piece";
  const auto before = reading.integer(stored);
  int steps = 0;
  do {
    writer{file, {.step_entries = 4000}}.upkeep(long_ago);
    REQUIRE(readable(reading) == expected);
    REQUIRE(damage(reading) == "");
    ++steps;
  } while (!compression_progress(reading).finished());
  CHECK(steps > 10);
  CHECK(reading.integer(stored) < before);
}

TEST_CASE_FIXTURE(released_store,
                  "an upgrade goes on beside new blocks, pruning and a merge that format 1 began") {
  add(grown({}, 1, 300, 1)[0].contents.serialize(), 500);
  add(grown({}, 1, 300, 2)[0].contents.serialize(), 501);
  edit(
      "INSERT INTO index_run SELECT NULL, 0, min(first_transaction), max(last_transaction), 0, NULL"
      " FROM index_run WHERE first_transaction > 110;"
      "UPDATE index_run SET merging_into = last_insert_rowid()"
      " WHERE first_transaction > 110 AND id < last_insert_rowid()");
  const branch fresh = grown({}, 200, 0);
  const auto live = [&](const std::filesystem::path& path, bool interleaved) {
    writer store{path, {.keep_blocks = 60, .merge_runs = 3, .step_entries = 4000}};
    if (!interleaved) upgrade(store);
    for (int height = 190; height < 200; ++height) {
      store.commit({.blocks = {fresh[height].ready}}, long_ago);
      if (!interleaved) continue;
      write_transaction step{store.connection()};
      upgrade_step(store.connection(), 8);
      step.commit();
      store.upkeep(long_ago);
      REQUIRE(damage(store.connection()) == "");
      readable(store.connection());
    }
    settle(store, long_ago);
    CHECK(upgrade_progress(store.connection()).finished());
    CHECK(damage(store.connection()) == "");
    return readable(store.connection());
  };
  std::filesystem::copy_file(file, folder / "copy.db");
  CHECK(live(file, true) == live(folder / "copy.db", false));
}

TEST_CASE_FIXTURE(released_store,
                  "each write of a migration and an upgrade fails in turn, and none is lost") {
  SUBCASE("format 1") { add(grown({}, 1, 300)[0].contents.serialize(), 500); }
  SUBCASE("format 2") {
    std::filesystem::remove(file);
    std::filesystem::copy_file("tests/stores/format2.store", file);
  }
  const auto expected = [&] {
    database reading{file};
    return answers(reading);
  }();
  const auto attempt = folder / "attempt.db";
  const auto run = [&] {
    writer store{attempt, {.step_entries = 30'000}};
    upgrade(store);
  };
  int failures = 0;
  for (std::size_t failing = 0;; ++failing) {
    CAPTURE(failing);
    std::filesystem::copy_file(file, attempt, std::filesystem::copy_options::overwrite_existing);
    // No later write succeeds either, which leaves what a kill would.
    disk.restart([=](std::size_t position, bool) {
      return position >= failing ? SQLITE_IOERR_WRITE : SQLITE_OK;
    });
    if (!fault_of(run)) break;
    ++failures;
    disk.restart();
    database reading{attempt};
    REQUIRE(answers(reading) == expected);
    run();
    REQUIRE(damage(reading) == "");
    REQUIRE(reading.integer("SELECT sum(is_compressed) FROM block_extent") > 0);
  }
  CHECK(failures > 20);
}

TEST_CASE_FIXTURE(released_store,
                  "an upgrade gives no checksum to a block that is already damaged") {
  const std::string of_block = " = (SELECT first_transaction FROM block WHERE height = 50)";
  SUBCASE("a transaction") {
    edit("UPDATE block_piece SET data = substr(data, 1, length(data) - 1) || x'01' WHERE id >> 20" +
         of_block);
  }
  SUBCASE("its offsets") {
    edit("UPDATE block_piece SET data = x'50' || substr(data, 2) WHERE id >> 20" + of_block);
  }
  SUBCASE("its size") { edit("UPDATE block SET size_bytes = size_bytes - 1 WHERE height = 50"); }
  SUBCASE("its header") { edit("UPDATE block SET nonce = nonce + 1 WHERE height = 50"); }
  CHECK(verify(file).bad_blocks == std::set<block_id>{50'000'001});
  {
    writer store{file};
    upgrade(store);
    query::reader source{store.connection()};
    const query::reader::snapshot current{source};
    const auto number =
        store.connection().integer("SELECT first_transaction FROM block WHERE height = 50").value();
    CHECK(fault_of([&] { source.load(number); }) == fault::damaged);
    CHECK(source.load(number + 1).has_value());
  }
  CHECK(repair(file).bad_blocks == std::set<block_id>{50'000'001});
  CHECK(verify(file).sound());
}

TEST_CASE_FIXTURE(released_store, "real blocks pass an upgrade, unless a witness was changed") {
  if (!have_chain_data()) return;
  block_height height = 1000;
  for (const char* name : {"btc-testnet3-1263442", "ltc-test-1821752", "ltc-test-2215584",
                           "ltc-test-2319633", "btc-main-481829"}) {
    add(read_chain_data(std::string{"blocks/"} + name + ".block"), height++);
  }
  block changed = block::parse(read_chain_data("blocks/btc-testnet3-1263442.block"));
  changed.transactions.at(1).inputs[0].witness.back().at(0) ^= 1;
  changed.header.nonce ^= 1;
  add(changed.serialize(), 2000);
  CHECK(
      verify(file).problems ==
      std::vector<std::string>{"block at height 2000: its witnesses differ from their commitment"});
  writer store{file};
  upgrade(store);
  CHECK(verify(store.connection()).bad_blocks == std::set<block_id>{2'000'000'001});
}
