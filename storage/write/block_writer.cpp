#include "storage/write/block_writer.hpp"

#include <fmt/format.h>

#include "storage/core/block_layout.hpp"
#include "storage/index/index_reader.hpp"

namespace dovetail::storage {
namespace {

/// A larger commit writes several runs, which bounds the memory for sorting at about 25 MB.
constexpr std::size_t run_entries_max = 600'000;

}  // namespace

block_writer::block_writer(database& connection, index_writer& index)
    : connection_{connection},
      index_{index},
      block_rows_{connection, "INSERT OR FAIL INTO block", 12},
      bodies_{connection, body_writer::existing_rows::none},
      key_bits_{stored_key_bits(connection)} {}

void block_writer::begin() {
  block_rows_.discard();
  bodies_.discard();
  vacant_ = {};
  keys_.clear();
  unindexed_ = next_ = read_store_row(connection_).next_transaction;
}

block_writer::saved block_writer::find_id(const prepared_block& block) {
  block_id id = block_id_floor(block.height) + 1;
  if (vacant_.contains(block.height)) return {id};
  block_rows_.flush();
  const block_id id_end = block_id_floor(std::int64_t{block.height} + 1);
  for (auto rival = connection_.query(
           "SELECT internal_id, hash FROM block WHERE internal_id >= ? AND internal_id < ?", id,
           id_end);
       rival.step();) {
    if (rival.hash(1) == block.hash) return {.id = rival.integer(0), .is_new = false};
    id = rival.integer(0) + 1;
  }
  if (block.height < 0 || id == id_end) {
    throw error{fault::other, fmt::format("{} cannot hold another block at height {}",
                                          connection_.name(), block.height)};
  }
  const auto below =
      connection_.integer("SELECT max(internal_id) FROM block WHERE internal_id < ?", id_end);
  const auto above =
      connection_.integer("SELECT min(internal_id) FROM block WHERE internal_id >= ?", id_end);
  vacant_ = {};
  vacant_.insert(
      {below ? height_of(*below) + 1 : 0, above ? height_of(*above) - 1 : INT32_MAX - 1});
  return {id};
}

block_writer::saved block_writer::save(const prepared_block& block) {
  const saved found = find_id(block);
  if (found.is_new) save_as(block, found.id);
  return found;
}

void block_writer::save_as(const prepared_block& block, block_id id) {
  vacant_.erase({block.height, block.height});

  const block_header& header = block.header;
  block_rows_.add(id, block.height, block.hash, header.previous, header.merkle_root, header.version,
                  header.timestamp, header.bits, header.nonce, block.raw->size(),
                  block.transaction_count(), next_);
  bodies_.add(block,
              block_place::of(next_, static_cast<std::int64_t>(block.transaction_count()), id));
  keys_.add_block(block.hash, next_);

  std::span<const std::uint64_t> digests{block.digests.data(), block.digests.size()};
  for (std::size_t index = 0; index < block.transaction_count(); ++index) {
    tx_.parse(block.transaction(index));
    keys_.add(tx_, digests, next_++);
    if (keys_.size() >= run_entries_max) write_keys();
  }
}

void block_writer::write_keys() {
  keys_.shorten(key_bits_);
  index_.write_run(keys_, unindexed_, next_ - 1);
  unindexed_ = next_;
}

void block_writer::finish() {
  block_rows_.flush();
  bodies_.flush();
  if (unindexed_ < next_) write_keys();
  store_row settings = read_store_row(connection_);
  if (std::exchange(settings.next_transaction, next_) != next_)
    write_store_row(connection_, settings);
}

void delete_block(database& connection, const block_place& block) {
  connection.run("DELETE FROM block WHERE internal_id = ?", block.id);
  connection.run("DELETE FROM node_block_history WHERE block_internal_id = ?", block.id);
  connection.run("DELETE FROM block_extent WHERE first_transaction = ?", block.first_transaction);
  connection.run("INSERT OR IGNORE INTO block_debris VALUES(?)", block.first_transaction);
  deleted_set::record(connection, block.first_transaction, block.last_transaction());
}

void sweep_debris(database& connection, std::int64_t pieces) {
  while (pieces > 0) {
    const auto first = connection.integer("SELECT min(first_transaction) FROM block_debris");
    if (!first) return;
    if (connection.integer("SELECT 1 FROM block_extent WHERE first_transaction = ?", *first)) {
      connection.damaged("a stored block is marked for deletion");
    }
    const std::int64_t freed = connection.run(
        "DELETE FROM block_piece WHERE id IN"
        " (SELECT id FROM block_piece WHERE id >= ? AND id < ? LIMIT ?)",
        piece_id(*first, 0), piece_id(*first + 1, 0), pieces);
    if (freed < pieces)
      connection.run("DELETE FROM block_debris WHERE first_transaction = ?", *first);
    pieces -= std::max<std::int64_t>(freed, 1);
  }
}

bool has_debris(database& connection) {
  return connection.query("SELECT 1 FROM block_debris").step();
}

}  // namespace dovetail::storage
