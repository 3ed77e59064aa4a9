// What a repair and a salvage keep of a damaged store.

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <fstream>

#include "config/networks.hpp"
#include "fixtures.hpp"
#include "messages/chain/codec.hpp"
#include "storage/core/block_reader.hpp"
#include "storage/core/node_reader.hpp"
#include "storage/core/webhook_rows.hpp"
#include "storage/maintenance/salvage.hpp"
#include "storage/maintenance/verify.hpp"
#include "test_disk.hpp"
#include "tests/support/chain_data.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::test {
namespace {

using storage::database;
using path = std::filesystem::path;
using random_source = std::mt19937_64;

constexpr std::size_t rescue_page_bytes = 16384;

struct kept_block {
  block_height height = 0;
  bytes raw;
  storage::transaction_number first = 0;
  /// Its rows of `block_piece`.
  std::string pieces;
};

std::string pieces_of(database& store, storage::transaction_number first) {
  return rows(store, fmt::format("SELECT id, hex(data) FROM block_piece"
                                 " WHERE id >= {0} << 20 AND id < ({0} + 1) << 20",
                                 first));
}

std::map<hash256, kept_block> blocks_in(const path& file) {
  database store{file};
  storage::block_reader reader{store};
  std::map<hash256, kept_block> found;
  for (auto row = store.query("SELECT internal_id, hash FROM block"); row.step();) {
    const storage::block_place place = reader.extent(row.integer(0)).value();
    found[row.hash(1)] = {place.height, reader.raw(place), place.first_transaction,
                          pieces_of(store, place.first_transaction)};
  }
  return found;
}

void overwrite(const path& file, byte_view contents) {
  std::ofstream{file, std::ios::binary} << as_text(contents);
}

/// Two nodes, a reorganisation, a merge half done, a webhook, and blocks of every form: tiny,
/// compressed, with a merkle tree, and too random to compress.
void write_varied_store(const path& file) {
  random_source random{1};
  branch chain = grown(grown(grown({}, 2, 40), 3, 200), 255, 0);
  for (const std::size_t size : {900, 30'000, 8000}) {
    transaction noise = payment({coin(size)});
    noise.inputs[0].unlocking_bytecode.resize(size);
    std::ranges::generate(noise.inputs[0].unlocking_bytecode, std::ref(random));
    noise.inputs[0].witness = {bytes(20, 7)};
    grow(chain, {noise});
  }
  const branch stale = grown(chain, 260, 3, 1);
  chain = grown(chain, 262, 5);

  storage::writer store{file, {.merge_runs = 3, .step_entries = 500}};
  const network& net = *config::find_network("btc-regtest");
  const node_id ahead = store.register_node("ahead", net);
  const node_id behind = store.register_node("behind", net);
  store.commit({.chains = {follow(ahead, stale), follow(behind, cut(chain, 256))}}, noon);
  for (const height_range heights : {height_range{250, 259}, {0, 1}, {2, 99}, {100, 249}}) {
    store.commit({.blocks = blocks_of(stale, heights)}, noon);
  }
  store.commit({.chains = {follow(ahead, chain, 257)}, .blocks = blocks_of(chain)}, noon);
  store.commit({.mempools = {{ahead, {offer(payment({coin(1)}))}}}}, noon);
  REQUIRE(store.upkeep(noon));
  // The body is too long for its page.
  storage::write_webhook(store.connection(), {.name = "shop",
                                              .read = {.cursor = "cursor", .sequence = 1},
                                              .events = {{1, "id", std::string(40'000, 'b')}},
                                              .scripts = {.added = {bytes{0x51}}}});
}

/// A sound store, and a copy of it to damage.
struct rescue_scene {
  explicit rescue_scene(const std::string& released = "") {
    released.empty() ? write_varied_store(file)
                     : overwrite(file, read_file("tests/stores/" + released));
    sound = read_file(file);
    before = blocks_in(file);
  }

  void start_over() {
    disk.restart();
    std::filesystem::remove(saved);
    overwrite(file, sound);
  }

  void edit(const std::string& sql) const { database{file, SQLITE_OPEN_READWRITE}.execute(sql); }

  std::vector<std::int64_t> pages(const std::string& condition) const {
    std::vector<std::int64_t> found;
    database store{file};
    auto row = store.prepare("SELECT pageno FROM dbstat WHERE " + condition);
    while (row.step()) found.push_back(row.integer(0));
    REQUIRE_FALSE(found.empty());
    return found;
  }

  void blank_pages(const std::vector<std::int64_t>& numbers) const {
    bytes contents = read_file(file);
    for (const std::int64_t page : numbers) {
      std::fill_n(&contents.at((page - 1) * rescue_page_bytes), rescue_page_bytes, 0);
    }
    overwrite(file, contents);
  }

  storage::rescue_outcome salvage() const {
    const bytes untouched = read_file(file);
    storage::rescue_outcome outcome = storage::salvage(file, saved);
    CHECK((read_file(file) == untouched));
    return outcome;
  }

  /// `result` must be sound, have all of `intact` and nothing false, and lack only what is listed.
  /// Returns the heights that it lacks.
  height_set check(const path& result, const storage::rescue_outcome& outcome,
                   const std::function<bool(const kept_block&)>& is_intact) const {
    CHECK(fmt::to_string(fmt::join(storage::verify(result).problems, "; ")) == "");
    auto after = blocks_in(result);
    height_set gone;
    for (const auto& [hash, block] : before) {
      const auto kept = after.extract(hash);
      if (kept && kept.mapped().raw == block.raw && kept.mapped().height == block.height) continue;
      CHECK_MESSAGE(!kept, "wrong at height ", block.height);
      CHECK_MESSAGE(!is_intact(block), "lost at height ", block.height);
      gone.insert({block.height, block.height});
    }
    CHECK(after.empty());
    for (const height_range range : outcome.lost.ranges()) CHECK(gone.missing_from(range).empty());
    return gone;
  }

  void check_all_kept(const path& result, const storage::rescue_outcome& outcome) const {
    check(result, outcome, [](const kept_block&) { return true; });
  }

  test_disk disk;
  scratch_directory folder;
  path file = folder / "old.db";
  path saved = folder / "new.db";
  bytes sound;
  std::map<hash256, kept_block> before;
};

/// A statement that deletes or changes one row, or empties a table.
std::string random_edit(database& store, random_source& random) {
  static const std::vector<std::string> tables{
      "block",      "block",      "block_extent", "block_extent", "block_piece", "block_piece",
      "index_page", "index_page", "index_run",    "header_page",  "node_block",  "node_chain",
      "node",       "store",      "saved_range",  "block_debris"};
  const std::string& table = tables[random() % tables.size()];
  if (table == "block_debris") {
    return fmt::format("INSERT OR IGNORE INTO block_debris VALUES({})", 1 + random() % 100);
  }
  if (table != "block_piece" && random() % 8 == 0) return "DELETE FROM " + table;
  std::vector<std::string> columns;
  for (auto row = store.query("SELECT name FROM pragma_table_info(?)", table); row.step();)
    columns.emplace_back(row.text(0));
  // The large blocks were saved first, and the rivals have the highest ids.
  const std::string one_row = fmt::format(
      "WHERE ({0}, {1}) = (SELECT {0}, {1} FROM {2} ORDER BY 1 {3} LIMIT 1"
      " OFFSET {4} % max((SELECT count(*) FROM {2}), 1))",
      columns[0], columns[1], table, random() % 2 == 0 ? "ASC" : "DESC", random() % 24);
  if (random() % 3 == 0) return fmt::format("DELETE FROM {} {}", table, one_row);
  return fmt::format(
      "UPDATE OR IGNORE {0} SET {1} = CASE typeof({1}) WHEN 'integer' THEN ({1} | {2}) - ({1} & "
      "{2})"
      " WHEN 'blob' THEN CAST(substr({1}, 1, {3} % length({1})) || 'x'"
      " || substr({1}, {3} % length({1}) + 2) AS BLOB) ELSE {1} END {4}",
      table, columns[random() % columns.size()], 1 << random() % 24, random() % 9000, one_row);
}

std::string damage_file(bytes& contents, random_source& random) {
  const std::size_t at = random() % contents.size();
  const std::size_t page = at - at % rescue_page_bytes;
  const auto scramble = [&](std::size_t start, std::size_t size) {
    std::generate_n(&contents[start], std::min(size, contents.size() - start), std::ref(random));
    return fmt::format("noise in {} bytes from {}; ", size, start);
  };
  switch (random() % 5) {
    case 0:
      contents[std::min(page + at % 16, at)] ^= 1 << random() % 8;
      return fmt::format("a flip in the header at {}; ", page);
    case 1:
      return scramble(page, 1 + random() % 200);
    case 2:
      return scramble(at, 1 + random() % (4 * rescue_page_bytes));
    case 3:
      // A write that went to the wrong place.
      if (page + rescue_page_bytes < contents.size()) {
        const std::size_t from = random() % (contents.size() / rescue_page_bytes);
        std::memmove(&contents[page], &contents[from * rescue_page_bytes], rescue_page_bytes);
      }
      return fmt::format("another page at {}; ", page);
    default:
      contents.resize(contents.size() - 1 - at / 8);
      return fmt::format("cut to {}; ", contents.size());
  }
}

/// Whether the file still has each of a block's rows, with the bytes that lead into it.
bool has_cells_of(const kept_block& block, byte_view sound, byte_view damaged) {
  constexpr std::size_t cell_header_bytes = 12;
  for (std::size_t bar = 0; (bar = block.pieces.find('|', bar)) != std::string::npos;) {
    ++bar;
    const bytes data = hex(block.pieces.substr(bar, block.pieces.find(' ', bar) - bar));
    // Outdated copies may lie in free space, so all must be unchanged.
    for (std::size_t at = 0; (at = as_text(sound).find(as_text(data), at)) != std::string::npos;
         at += data.size()) {
      const auto cell = [&](byte_view file) {
        return as_text(file).substr(at - cell_header_bytes, cell_header_bytes + data.size());
      };
      if (at > damaged.size() || cell(sound) != cell(damaged)) return false;
    }
  }
  return true;
}

/// Each seed gets one of the three formats.
void for_each_seed(int usual, const std::function<void(rescue_scene&, random_source&)>& test) {
  const std::array stores{"", "format1.store", "format2.store"};
  for (int kind = 0; kind < std::ssize(stores); ++kind) {
    rescue_scene scene{stores.at(kind)};
    for (const std::uint64_t seed : seeds(usual, 0)) {
      if (std::max(static_cast<int>(seed % 4) - 1, 0) != kind) continue;
      CAPTURE(seed);
      scene.start_over();
      random_source random(seed);
      test(scene, random);
    }
  }
}

TEST_CASE("no sound block is lost by a repair, whichever rows are damaged") {
  for_each_seed(120, [](rescue_scene& scene, random_source& random) {
    std::string edits;
    std::set<storage::transaction_number> intact;
    {
      database store{scene.file, SQLITE_OPEN_READWRITE};
      for (auto left = 1 + random() % 4; left > 0; --left)
        edits += random_edit(store, random) + "; ";
      store.execute(edits);
      for (const auto& [hash, block] : scene.before) {
        if (pieces_of(store, block.first) == block.pieces) intact.insert(block.first);
      }
    }
    CAPTURE(edits);
    const auto is_intact = [&](const kept_block& block) { return intact.contains(block.first); };
    const storage::damage_report report = storage::repair(scene.file);
    if (report.beyond_repair) {
      // Format 1 cannot be opened for writing without its settings.
      CHECK_MESSAGE(report.problems.back().ends_with("(its settings are missing)"),
                    report.problems.back());
      scene.check(scene.saved, scene.salvage(), is_intact);
    } else {
      scene.check(scene.file, report.outcome, is_intact);
    }
  });
}

TEST_CASE("no sound block is lost by a salvage, whichever pages are damaged") {
  for_each_seed(80, [](rescue_scene& scene, random_source& random) {
    bytes damaged = scene.sound;
    std::string damage;
    for (auto left = 1 + random() % 4; left > 0; --left) damage += damage_file(damaged, random);
    CAPTURE(damage);
    overwrite(scene.file, damaged);
    const auto is_intact = [&](const kept_block& block) {
      return has_cells_of(block, scene.sound, damaged);
    };
    storage::rescue_outcome outcome;
    if (fault_of([&] { outcome = scene.salvage(); }) == storage::fault::foreign) {
      for (const auto& [hash, block] : scene.before) CHECK_FALSE(is_intact(block));
    } else {
      scene.check(scene.saved, outcome, is_intact);
    }
  });
}

constexpr const char* nodes_and_links =
    "SELECT name, tip_height, hex(tip_hash), block_internal_id, accepted_at FROM node"
    " JOIN node_chain AS chain ON chain.node_internal_id = node.internal_id"
    " JOIN node_block USING(node_internal_id) ORDER BY 1, 4";

std::string what_nodes_have(const path& file) {
  database store{file};
  return rows(store, nodes_and_links) + rows(store, "SELECT * FROM node_block_history") +
         rows(store, "SELECT name, family, hex(magic) FROM network");
}

TEST_CASE_FIXTURE(rescue_scene, "a repair rebuilds keys, rows and chains without any node") {
  const std::string expected = what_nodes_have(file);
  for (const char* sql : {
           "UPDATE index_page SET entries = x'00' WHERE id % 3 = 0",
           "DELETE FROM index_page; DELETE FROM index_run",
           "DELETE FROM block; DELETE FROM block_extent",
           "DELETE FROM header_page; DELETE FROM node_chain; DELETE FROM saved_range",
           "DELETE FROM block; DELETE FROM block_extent; DELETE FROM header_page",
       }) {
    INFO(std::string{sql});
    start_over();
    edit(sql);
    const storage::damage_report report = storage::repair(file);
    CHECK(report.outcome.lost.empty());
    check_all_kept(file, report.outcome);
    CHECK((what_nodes_have(file) == expected));
  }
}

TEST_CASE_FIXTURE(rescue_scene, "a repair saves no block again for a lost list of index runs") {
  edit(
      "DELETE FROM index_run WHERE id = (SELECT max(id) FROM index_run WHERE merging_into ISNULL"
      " AND id NOT IN (SELECT merging_into FROM index_run WHERE merging_into NOTNULL))");
  edit("UPDATE store SET runs_checksum = 0");
  const storage::damage_report report = storage::repair(file);
  CHECK_FALSE(report.sound());
  CHECK(report.outcome.blocks_saved == 0);
  check_all_kept(file, report.outcome);
}

TEST_CASE_FIXTURE(rescue_scene, "a repair keeps a block aside until something tells its height") {
  edit(
      "DELETE FROM block_piece WHERE id >> 20 = (SELECT first_transaction FROM block"
      " WHERE height = 257); DELETE FROM block; DELETE FROM block_extent;"
      "DELETE FROM header_page; DELETE FROM header_run; DELETE FROM node_chain");
  CHECK(storage::repair(file).outcome.blocks_unplaced == 6);
  CHECK_FALSE(storage::verify(file).sound());
  {
    chain_change headers{1, -1, std::vector<hash256>(258)};
    for (const auto& [hash, block] : before) {
      if (block.height <= 257) headers.hashes[block.height] = hash;
    }
    storage::writer store{file};
    store.commit({.chains = {headers}}, noon);
    settle(store);
  }
  const storage::rescue_outcome outcome = storage::repair(file).outcome;
  CHECK(outcome.blocks_saved == 6);
  check(file, outcome, [](const kept_block& block) { return block.height != 257; });
}

TEST_CASE_FIXTURE(rescue_scene, "a repair that has no room changes nothing") {
  edit("DELETE FROM block");
  const bytes damaged = read_file(file);
  CHECK(fault_of([&] { storage::repair(file, {}, {.reserve_bytes = 1LL << 60}); }) ==
        storage::fault::disk_full);
  CHECK((read_file(file) == damaged));
}

TEST_CASE_FIXTURE(rescue_scene, "a salvage keeps nodes, links and webhooks with the blocks") {
  const std::string expected = what_nodes_have(file);
  SUBCASE("of a sound file") {}
  SUBCASE("without interior pages") {
    blank_pages(pages("pagetype = 'internal' AND name <> 'node_block'"));
  }
  SUBCASE("without its first page") { blank_pages({1}); }
  SUBCASE("without the rows of blocks") {
    blank_pages(pages("name IN ('block', 'block_extent', 'header_page', 'store')"));
  }
  const storage::rescue_outcome outcome = salvage();
  CHECK(outcome.blocks_saved == std::ssize(before));
  CHECK(outcome.lost.empty());
  check_all_kept(saved, outcome);
  CHECK((what_nodes_have(saved) == expected));
  database store{saved};
  const storage::webhook_record webhook = storage::read_webhook(store, "shop").value();
  CHECK(webhook.read.cursor == "cursor");
  CHECK(webhook.events.at(0).body.size() == 40'000);
  CHECK(webhook.scripts.size() == 1);
}

TEST_CASE_FIXTURE(rescue_scene, "a salvage lists exactly the heights that it could not save") {
  SUBCASE("a lost leaf") {
    blank_pages({pages("name = 'block_piece' AND pagetype = 'leaf'").at(1)});
  }
  SUBCASE("a cut-off file") {
    const auto leaves = pages("name = 'block_piece' AND pagetype = 'leaf'");
    std::filesystem::resize_file(file, (leaves.at(leaves.size() - 2) - 1) * rescue_page_bytes + 9);
  }
  CHECK(storage::repair(file).beyond_repair);
  const bytes damaged = read_file(file);
  const storage::rescue_outcome outcome = salvage();
  const height_set gone = check(
      saved, outcome, [&](const kept_block& block) { return has_cells_of(block, sound, damaged); });
  CHECK_FALSE(gone.empty());
  CHECK(to_string(outcome.lost) == to_string(gone));
}

TEST_CASE("a salvage reads the log that a crash left, and does not bring deleted blocks back") {
  const test_disk without_waiting_for_syncs;
  const scratch_directory folder;
  const branch chain = grown({}, 30, 60);
  storage::writer store{folder / "live.db", {.keep_blocks = 10}};
  const node_id node = store.register_node("a", "net");
  store.commit({.chains = {follow(node, cut(chain, 28))}, .blocks = blocks_of(chain, {0, 27})},
               noon);
  store.commit({.chains = {follow(node, chain, 27)}, .blocks = blocks_of(chain, {28, 28})}, noon);
  settle(store);
  store.commit({.blocks = blocks_of(chain, {29, 29})}, noon);
  CHECK(fault_of([&] { storage::salvage(folder / "live.db", folder / "new.db"); }) ==
        storage::fault::locked);

  overwrite(folder / "old.db", read_file(folder / "live.db"));
  bytes log = read_file(folder / "live.db-wal");
  SUBCASE("with a sound log") {}
  // SQLite would drop the last commit.
  SUBCASE("whose last frame is damaged") { log.at(log.size() - rescue_page_bytes - 1) ^= 1; }
  overwrite(folder / "old.db-wal", log);
  CHECK(storage::salvage(folder / "old.db", folder / "new.db").lost.empty());
  CHECK((read_file(folder / "old.db-wal") == log));
  database saved{folder / "new.db"};
  CHECK(damage(saved) == "");
  CHECK(to_string(storage::read_progress(saved).at(0).saved) == "20-29");
  CHECK(rows(saved, "SELECT count(*) FROM block") == "10");
}

TEST_CASE_FIXTURE(rescue_scene, "a salvage leaves no file unless it saved something") {
  const auto fault = [&](const path& from, const path& to) {
    return fault_of([&] { storage::salvage(from, to); });
  };
  CHECK(fault(file, file) == storage::fault::conflict);
  CHECK(fault(folder / "none.db", saved) == storage::fault::absent);
  std::filesystem::rename(file, folder / "new.db-partial");
  CHECK(fault(folder / "new.db-partial", saved) == storage::fault::conflict);
  std::filesystem::rename(folder / "new.db-partial", file);
  overwrite(file, as_byte_view("some notes\n"));
  CHECK(fault(file, saved) == storage::fault::foreign);
  CHECK(std::distance(std::filesystem::directory_iterator{folder.path()}, {}) == 1);
}

TEST_CASE("real blocks are rebuilt from their pieces, unless damage could hide in them") {
  if (!have_chain_data()) return;
  const test_disk without_waiting_for_syncs;
  const scratch_directory folder;
  const path file = folder / "s.db";
  for (const char* name : {"btc-testnet3-1263442", "ltc-test-2215584", "ltc-test-2319633"}) {
    INFO(std::string{name});
    const bytes raw = read_chain_data(std::string{"blocks/"} + name + ".block");
    const auto survives = [&](const std::string& sql) {
      std::filesystem::remove(file);
      {
        storage::writer store{file};
        store.commit({.chains = {{store.register_node("a", "net"), -1, {block_hash(raw)}}},
                      .blocks = {storage::prepare_block(std::make_shared<const bytes>(raw), 0)}},
                     noon);
        store.connection().execute(sql);
      }
      const storage::damage_report report = storage::repair(file);
      REQUIRE_FALSE(report.sound());
      const auto kept = blocks_in(file);
      CHECK(kept.empty() == report.outcome.lost.contains(0));
      for (const auto& [hash, block] : kept) CHECK((block.raw == raw));
      return !kept.empty();
    };
    const auto spoil_last = [](int from_end) {
      return fmt::format(
          "UPDATE block_piece SET data = CAST(substr(data, 1, length(data) - {0}) || 'xx' ||"
          " substr(data, length(data) - {0} + 3) AS BLOB)"
          " WHERE id = (SELECT max(id) FROM block_piece)",
          from_end);
    };
    CHECK(survives("DELETE FROM block; DELETE FROM block_extent"));
    // Only the checksum vouches for MWEB's extension.
    CHECK(survives(spoil_last(2)) == block::parse(raw).extension.empty());
    CHECK_FALSE(survives(spoil_last(12)));
  }
}

}  // namespace
}  // namespace dovetail::test
