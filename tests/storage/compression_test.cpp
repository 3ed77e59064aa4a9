#include <doctest/doctest.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>

#include "fixtures.hpp"
#include "messages/chain/script.hpp"
#include "storage/core/block_reader.hpp"
#include "storage/core/compressed_piece.hpp"
#include "storage/upgrade/rewriting/block_upgrade.hpp"
#include "storage/write/prepared_contents.hpp"
#include "test_disk.hpp"
#include "tests/support/chain_data.hpp"
#include "tests/support/scratch_directory.hpp"

using namespace dovetail;
using namespace dovetail::storage;
using namespace dovetail::test;

namespace {

bytes random_filling(std::mt19937& random, std::size_t size) {
  bytes data(size);
  for (std::uint8_t& byte : data) byte = static_cast<std::uint8_t>(random());
  return data;
}

bytes block_of(std::vector<transaction> transactions) {
  block made{.transactions = std::move(transactions)};
  made.update_merkle_root();
  return made.serialize();
}

/// Payments that are random where real ones are.
bytes signed_block(std::mt19937& random, std::size_t payments) {
  std::vector<transaction> transactions(payments);
  for (transaction& tx : transactions) {
    tx.inputs.push_back({coin(random()), random_filling(random, 107)});
    for (int output = 0; output < 2; ++output) {
      tx.outputs.push_back({static_cast<std::int64_t>(random() % 100'000),
                            p2pkh_script(random_filling(random, 20))});
    }
  }
  return block_of(std::move(transactions));
}

/// Noise, runs of one byte and copies of what went before, each of any length.
bytes mixed_filling(std::mt19937& random, std::size_t size) {
  bytes data;
  while (data.size() < size) {
    const std::size_t length = std::min(1 + random() % (1U << random() % 16), size - data.size());
    const auto kind = data.empty() ? 0 : random() % 3;
    if (kind == 0) byte_writer{data}.raw(random_filling(random, length));
    if (kind == 0) continue;
    const std::size_t distance = kind == 1 ? 1 : 1 + random() % data.size();
    for (std::size_t done = 0; done < length; ++done) data.push_back(data[data.size() - distance]);
  }
  return data;
}

struct compressing_store {
  block_place save(const bytes& raw, body_form form = body_form::compressed) {
    store.commit({.blocks = {prepare_block_as(form, std::make_shared<const bytes>(raw), height)}},
                 noon);
    return block_reader{db}.extent(block_id_floor(height++) + 1).value();
  }
  std::int64_t count(const char* sql) { return db.integer(sql).value_or(0); }
  std::int64_t piece_pages() {
    return count("SELECT count(*) FROM dbstat WHERE name = 'block_piece'");
  }
  /// As the migration from format 2 leaves it.
  void mark_all_as_older() {
    db.run("INSERT INTO block_compression SELECT next_transaction FROM store");
  }

  test_disk without_waiting_for_syncs;
  scratch_directory folder;
  writer store{folder / "s.db", {.step_entries = 80'000}};
  database& db = store.connection();
  block_height height = 0;
  std::mt19937 random{1};
};

}  // namespace

TEST_CASE_FIXTURE(compressing_store,
                  "compression: real blocks over 500 kB take at most 0.85 of their bytes in all") {
  if (!have_chain_data()) return;
  for (const auto& file : std::filesystem::directory_iterator{chain_data_path("blocks")}) {
    if (file.path().extension() == ".block" && file.file_size() > 500'000)
      save(read_file(file.path()));
  }
  REQUIRE(height >= 4);
  // The pieces hold the tables of offsets, the merkle trees and the checksums too.
  const auto stored = static_cast<double>(count("SELECT sum(length(data)) FROM block_piece"));
  CHECK(stored / static_cast<double>(count("SELECT sum(size_bytes) FROM block")) <= 0.85);
  // Full pieces lie two to a page. Each block ends in a short one, and one page leads to the rest.
  CHECK(piece_pages() <= static_cast<std::int64_t>(stored) / (2 * 8172) + height + 1);
}

TEST_CASE_FIXTURE(compressing_store, "compression: a block that does not shrink is stored plain") {
  transaction noise = payment({coin(1)});
  noise.inputs[0].unlocking_bytecode = random_filling(random, 100'000);
  const bytes raw = block_of({noise});
  const block_place place = save(raw);
  CHECK(rows(db, "SELECT is_compressed FROM block_extent") == "0");
  // With two offsets, and the txid that a large transaction leaves in the merkle tree.
  CHECK(count("SELECT sum(length(data) - 4) FROM block_piece") == std::ssize(raw) + 8 + 36);
  CHECK((block_reader{db}.raw(place) == raw));
}

TEST_CASE_FIXTURE(compressing_store,
                  "compression: any mixture of noise and repeats reads back, whole and in parts") {
  for (int round = 0; round < scale_of("DOVETAIL_MIXTURES", 60); ++round) {
    CAPTURE(round);
    std::vector<transaction> transactions(1 + random() % (1U << random() % 12));
    const std::size_t field_max = 1 + 60'000 / transactions.size();
    const auto field = [&] { return mixed_filling(random, random() % field_max); };
    for (transaction& tx : transactions) {
      tx.inputs.push_back({coin(random()), field()});
      if (random() % 2 == 0) tx.inputs[0].witness = {field(), field()};
      tx.outputs.push_back({1, field()});
    }
    const bytes raw = block_of(transactions);
    const block_place place = save(raw);
    block_reader reader{db};
    REQUIRE((reader.raw(place) == raw));
    for (int asked = 0; asked < 30; ++asked) {
      const std::int64_t index = random() % transactions.size();
      REQUIRE(std::ranges::equal(reader.transaction(place, place.first_transaction + index),
                                 transactions[index].serialize()));
    }
  }
  CHECK(count("SELECT sum(is_compressed) FROM block_extent") > height / 2);
  CHECK(damage(db) == "");
}

TEST_CASE_FIXTURE(compressing_store, "compression: one transaction is read from a few pages") {
  const block_place place = save(signed_block(random, 10'000));
  REQUIRE(rows(db, "SELECT is_compressed FROM block_extent") == "1");
  for (int round = 0; round < 100; ++round) {
    database cold{folder / "s.db"};
    block_reader reader{cold};
    const transaction_number number = 1 + random() % place.transaction_count;
    REQUIRE(reader.locate(number).has_value());
    const auto pages_read = [&] {
      int pages = 0;
      int highest = 0;
      sqlite3_db_status(cold.handle(), SQLITE_DBSTATUS_CACHE_MISS, &pages, &highest, 0);
      return pages;
    };
    const int before = pages_read();
    reader.transaction(place, number);
    // The root, then the offsets and the transaction, each of which may lie in two pages.
    REQUIRE(pages_read() - before <= 5);
  }
}

TEST_CASE_FIXTURE(compressing_store, "compression: damage gives an error, never other bytes") {
  const bytes raw = signed_block(random, 300);
  const block_place place = save(raw);
  const std::int64_t id = count("SELECT id FROM block_piece ORDER BY id LIMIT 1 OFFSET 2");
  // A checksum that fits stands for the damage that one in 2^32 lets through.
  const auto reseal = [&](const std::function<void(bytes&)>& change) {
    bytes data;
    if (auto row = db.query("SELECT data FROM block_piece WHERE id = ?", id); row.step())
      data = to_bytes(row.blob(0));
    data.resize(piece_bytes);
    change(data);
    seal(data, piece_place(place, id, body_form::compressed));
    db.run("UPDATE block_piece SET data = ? WHERE id = ?", byte_view{data}, id);
  };
  SUBCASE("a lost piece") { db.run("DELETE FROM block_piece WHERE id = ?", id); }
  SUBCASE("a lost end") { db.run("DELETE FROM block_piece WHERE id >= ?", id); }
  SUBCASE("a moved piece") { db.run("UPDATE block_piece SET id = id + 1 WHERE id = ?", id); }
  SUBCASE("a shortened piece") {
    db.run("UPDATE block_piece SET data = substr(data, 2) WHERE id = ?", id);
  }
  SUBCASE("the wrong form") { db.run("UPDATE block_extent SET is_compressed = 0"); }
  SUBCASE("a frame that passes its piece's end") {
    reseal([](bytes& data) { data[piece_header_bytes - 1] = 0xff; });
  }
  SUBCASE("no frame") {
    reseal([](bytes& data) { data[piece_header_bytes] ^= 1; });
  }
  // After zstd's magic number and one byte of flags comes the size of the content.
  SUBCASE("a frame that claims more than the limit") {
    reseal([](bytes& data) { data[piece_header_bytes + 6] = 0xff; });
  }
  SUBCASE("a frame that holds more than it claims") {
    reseal([](bytes& data) { --data[piece_header_bytes + 6]; });
  }
  CHECK(fault_of([&] { block_reader{db}.raw(place); }) == fault::damaged);
  CHECK(damage(db) != "");
}

TEST_CASE_FIXTURE(compressing_store,
                  "compression: older blocks shrink in place, and new ones take the freed pages") {
  for (int made = 0; made < 12; ++made)
    save(signed_block(random, 1000 + random() % 1500), body_form::plain);
  settle(store);
  const std::string expected = answers(db);
  const std::int64_t plain_pages = piece_pages();
  const std::int64_t file_pages = count("PRAGMA page_count");
  mark_all_as_older();
  int steps = 0;
  for (; !compression_progress(db).finished(); ++steps) store.upkeep(noon);
  CHECK(steps > 2);
  CHECK(answers(db) == expected);
  CHECK(count("SELECT sum(is_compressed) FROM block_extent") == height);
  CHECK(count("PRAGMA page_count") <= file_pages + 1);

  // The pages are as full as those of new blocks.
  const std::int64_t pieces = count("SELECT count(*) FROM block_piece");
  CHECK(piece_pages() <= pieces / 2 + pieces / 100 + 1);
  CHECK(count("PRAGMA freelist_count") > plain_pages / 10);
  save(signed_block(random, 3000));
  CHECK(count("PRAGMA page_count") <= file_pages + 1);
  CHECK(damage(db) == "");
}

TEST_CASE_FIXTURE(compressing_store, "compression: an older block that is damaged stays as it is") {
  for (int made = 0; made < 3; ++made) save(signed_block(random, 100), body_form::plain);
  db.run("UPDATE block_piece SET data = substr(data, 2) WHERE id = ?", piece_id(101, 1));
  mark_all_as_older();
  spdlog::set_level(spdlog::level::off);
  settle(store);
  spdlog::set_level(spdlog::level::info);
  CHECK(compression_progress(db).finished());
  CHECK(rows(db, "SELECT is_compressed FROM block_extent") == "1 0 1");
  CHECK(damage(db).find("height 1: some of its bytes fail their checksum") != std::string::npos);
}
