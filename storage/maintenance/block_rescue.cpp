#include "storage/maintenance/block_rescue.hpp"

#include <algorithm>

#include "storage/core/node_reader.hpp"
#include "storage/maintenance/checks.hpp"
#include "storage/write/block_writer.hpp"

namespace dovetail::storage {
namespace {

constexpr std::size_t rescue_batch_bytes = 16 << 20;
/// What a waiting block takes in memory besides its bytes.
constexpr std::size_t rescued_block_bytes = 1000;

/// `hash` has each block hash that some row names. `claim` has what rows say of a body, where
/// `kind` is 0 for a sound row of `block`, 1 for another, 2 for an extent and 3 for one of format
/// 1. `waiting` has the blocks whose height is not known yet.
constexpr const char* rescue_tables = R"sql(
  CREATE TABLE hash(hash BLOB PRIMARY KEY, height INTEGER) WITHOUT ROWID;
  CREATE TABLE claim(first, kind, id, count, size, hash);
  CREATE INDEX claim_by_first ON claim(first, kind);
  CREATE TABLE waiting(first INTEGER PRIMARY KEY, hash, parent, has_checksums, is_due);
  CREATE INDEX waiting_by_hash ON waiting(hash);
  CREATE INDEX waiting_by_parent ON waiting(parent);
  CREATE INDEX waiting_due ON waiting(first) WHERE is_due;
  BEGIN;
)sql";

bool is_block_id(block_id id) {
  return id > 0 && id % block_ids_per_height != 0 && id < block_id_floor(INT32_MAX - 1);
}

hash256 hash_or_zeros(const statement& row, int column) {
  return row.blob(column).size() == sizeof(hash256) ? row.hash(column) : hash256{};
}

std::map<block_id, hash256> blocks_at(database& connection, block_height height) {
  std::map<block_id, hash256> found;
  auto row =
      connection.query("SELECT internal_id, hash FROM block WHERE internal_id BETWEEN ? AND ?",
                       block_id_floor(height), block_id_floor(std::int64_t{height} + 1) - 1);
  while (row.step()) found.emplace(row.integer(0), row.hash(1));
  return found;
}

bool has_hash(const std::map<block_id, hash256>& blocks, const hash256& hash) {
  return std::ranges::any_of(blocks, [&](const auto& each) { return each.second == hash; });
}

}  // namespace

void save_rescued(database& connection, std::span<const rescued_block> blocks) {
  index_writer index{connection};
  block_writer rows{connection, index};
  // The writer holds rows back, so the table is asked only once about each height.
  std::map<block_height, std::map<block_id, hash256>> stored;
  rows.begin();
  for (const rescued_block& each : blocks) {
    const block_height height = each.block.height;
    if (!stored.contains(height)) stored[height] = blocks_at(connection, height);
    auto& rivals = stored[height];
    if (has_hash(rivals, each.block.hash)) continue;
    const auto is_taken = [&](block_id id) { return rivals.contains(id); };
    const auto old_id = std::ranges::find_if_not(each.old_ids, is_taken);
    block_id id = old_id != each.old_ids.end() ? *old_id : block_id_floor(height) + 1;
    while (is_taken(id)) ++id;
    rivals.emplace(id, each.block.hash);
    rows.save_as(each.block, id);
  }
  rows.finish();
}

block_rescue::block_rescue(database& blocks, database& chains, const std::filesystem::path& folder,
                           piece_reader read, saver save)
    : hints_{folder}, read_{std::move(read)}, save_{std::move(save)} {
  hints_.execute(rescue_tables);
  note_rows(blocks);
  note_chains(chains);
}

void block_rescue::note_hash(const hash256& hash, std::optional<block_height> height) {
  auto row = hints_.query(
      "INSERT INTO hash VALUES(?, ?) ON CONFLICT DO UPDATE SET height = excluded.height"
      " WHERE height ISNULL",
      hash);
  if (height >= 0) row.bind(2, *height);
  row.step();
}

void block_rescue::note_rows(database& blocks) {
  const char* const claim = "INSERT INTO claim VALUES(?, ?, ?, ?, ?, ?)";
  enum { id, height, hash, parent, root, version, time, bits, nonce, size, count, first };
  for (auto row = blocks.query("SELECT * FROM block"); row.step();) {
    const auto word = [&](int column) { return static_cast<std::uint32_t>(row.integer(column)); };
    const block_header header{static_cast<std::int32_t>(word(version)),
                              hash_or_zeros(row, parent),
                              hash_or_zeros(row, root),
                              word(time),
                              word(bits),
                              word(nonce)};
    // The row has its height and its hash twice each, and either copy may be the damaged one.
    std::optional<block_height> agreed;
    if (is_block_id(row.integer(id)) && height_of(row.integer(id)) == row.integer(height)) {
      agreed = height_of(row.integer(id));
    }
    const hash256 named = hash_or_zeros(row, hash);
    note_hash(named, agreed);
    if (header.hash() != named) {
      note_hash(header.hash(), agreed);
    } else if (agreed) {
      note_hash(header.previous, *agreed - 1);
    }
    hints_.run(claim, row.integer(first), agreed ? 0 : 1, row.integer(id), row.integer(count),
               row.integer(size), named);
  }
  for (auto row = blocks.query("SELECT first_transaction, block_internal_id, transaction_count,"
                               " size_bytes, coalesce(size_bytes, checksum) FROM block_extent");
       row.step();) {
    hints_.run(claim, row.integer(0), row.is_null(4) ? 3 : 2, row.integer(1), row.integer(2),
               row.integer(3), std::nullopt);
  }
}

void block_rescue::note_chains(database& chains) {
  for (auto row = chains.query("SELECT DISTINCT id >> 32 FROM header_page"); row.step();) {
    block_height height = 0;
    for (const hash256& hash : readable_hashes(chains, static_cast<node_id>(row.integer(0)))) {
      if (hash != hash256{}) note_hash(hash, height);
      ++height;
    }
  }
  for (const stored_chain& chain : read_stored_chains(chains)) {
    const node_progress& progress = chain.progress;
    if (!chain.is_sound && chain.checksum) continue;
    saved_before_[progress.node] = progress.saved.within({0, progress.tip.height});
    // A tip has no child to name it.
    note_hash(progress.tip.hash, progress.tip.height);
  }
}

std::optional<recovered_block> block_rescue::recover(transaction_number first) {
  body_hints told;
  auto row =
      hints_.query("SELECT kind, count, size FROM claim WHERE first = ? ORDER BY kind", first);
  while (row.step()) {
    told.transaction_counts.push_back(row.integer(1));
    told.sizes.push_back(row.integer(2));
    told.is_unsealed = row.integer(0) == 3;
  }
  return recover_block(first, read_(first), told);
}

std::optional<block_height> block_rescue::height_for(const hash256& hash, const hash256& parent,
                                                     bool has_checksums) {
  const char* const height_of_hash = "SELECT height FROM hash WHERE hash = ?";
  if (const auto own = hints_.integer(height_of_hash, hash)) return static_cast<block_height>(*own);
  if (!has_checksums && !hints_.query(height_of_hash, hash).step()) return std::nullopt;
  const auto below = parent == hash256{} ? -1 : hints_.integer(height_of_hash, parent);
  return below ? std::optional{static_cast<block_height>(*below + 1)} : std::nullopt;
}

void block_rescue::rescue(transaction_number first) {
  auto found = recover(first);
  if (!found) return;
  const hash256 hash = found->block.hash;
  const hash256 parent = found->block.header.previous;
  if (const auto height = height_for(hash, parent, found->has_checksums)) {
    return place(first, std::move(found->block), *height);
  }
  hints_.run("INSERT INTO waiting VALUES(?, ?, ?, ?, 0)", first, hash, parent,
             found->has_checksums);
}

void block_rescue::place(transaction_number first, prepared_block block, block_height height) {
  note_hash(block.hash, height);
  note_hash(block.header.previous, height - 1);
  hints_.run("UPDATE waiting SET is_due = 1 WHERE parent = ?1 OR hash = ?2 OR parent = ?2",
             block.hash, block.header.previous);
  block.height = height;
  batch_bytes_ += block.raw->size() + rescued_block_bytes;
  batch_.push_back({std::move(block), first});
  auto row = hints_.query("SELECT id FROM claim WHERE first = ? AND id > ? AND id < ? ORDER BY id",
                          first, block_id_floor(height), block_id_floor(std::int64_t{height} + 1));
  while (row.step()) batch_.back().old_ids.push_back(row.integer(0));
  if (batch_bytes_ < rescue_batch_bytes) return;
  save_(std::exchange(batch_, {}));
  batch_bytes_ = 0;
}

void block_rescue::place_waiting(transaction_number first, block_height height) {
  hints_.run("DELETE FROM waiting WHERE first = ?", first);
  if (auto found = recover(first)) place(first, std::move(found->block), height);
}

void block_rescue::place_neighbours() {
  while (const auto first = hints_.integer("SELECT first FROM waiting WHERE is_due")) {
    hints_.run("UPDATE waiting SET is_due = 0 WHERE first = ?", *first);
    std::optional<block_height> height;
    if (auto row =
            hints_.query("SELECT hash, parent, has_checksums FROM waiting WHERE first = ?", *first);
        row.step()) {
      height = height_for(row.hash(0), row.hash(1), row.integer(2) != 0);
    }
    if (height) place_waiting(*first, *height);
  }
}

std::set<transaction_number> block_rescue::finish() {
  std::set<transaction_number> unplaced;
  const char* const next_sound =
      "SELECT first FROM waiting WHERE first > ? AND (has_checksums OR hash IN (SELECT hash FROM"
      " hash)) ORDER BY first";
  place_neighbours();
  for (auto first = hints_.integer(next_sound, -1); first;
       first = hints_.integer(next_sound, *first)) {
    const auto id =
        hints_.integer("SELECT id FROM claim WHERE first = ? ORDER BY kind DESC", *first);
    if (!id || !is_block_id(*id)) continue;
    place_waiting(*first, height_of(*id));
    place_neighbours();
  }
  for (auto row = hints_.query(next_sound, -1); row.step();) unplaced.insert(row.integer(0));
  if (!batch_.empty()) save_(std::exchange(batch_, {}));
  return unplaced;
}

height_set block_rescue::lost_heights(database& store) {
  height_set lost;
  for (auto row = hints_.query("SELECT id, hash FROM claim WHERE kind = 0"); row.step();) {
    const block_height height = height_of(row.integer(0));
    const auto now = blocks_at(store, height);
    if (!now.contains(row.integer(0)) && !has_hash(now, row.hash(1))) lost.insert({height, height});
  }
  height_set stored;
  for (auto row = store.query("SELECT height FROM block ORDER BY internal_id"); row.step();) {
    const auto height = static_cast<block_height>(row.integer(0));
    stored.insert({height, height});
  }
  const auto add_missing = [&](const height_set& present, height_range expected) {
    const height_set missing = present.missing_from(expected);
    for (const height_range range : missing.ranges()) lost.insert(range);
  };
  for (const auto& [node, before] : saved_before_) {
    // Where a chain had to be cut, its blocks are stored but not linked.
    const auto top = static_cast<block_height>(
        store.integer("SELECT tip_height FROM node_chain WHERE node_internal_id = ?", node)
            .value_or(-1));
    const height_set linked = linked_heights(store, node);
    for (const height_range range : before.ranges()) {
      add_missing(linked, {range.first, std::min(range.last, top)});
      add_missing(stored, range);
    }
  }
  if (saved_before_.empty() && !stored.empty()) {
    add_missing(stored, {stored.ranges().front().first, stored.ranges().back().last});
  }
  return lost;
}

}  // namespace dovetail::storage
