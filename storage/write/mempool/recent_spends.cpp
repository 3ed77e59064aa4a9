#include "storage/write/mempool/recent_spends.hpp"

#include <utility>

#include "storage/index/mempool_rows.hpp"

namespace dovetail::storage {
namespace {

/// A block's hash takes about the room of this many spends, so small blocks fill a half too.
constexpr std::size_t spends_per_block_hash = 32;

}  // namespace

std::vector<recent_block> recent_blocks_of(database& connection, node_id node) {
  std::vector<recent_block> recent;
  auto row = connection.query(
      "SELECT first_transaction, transaction_count, internal_id, hash FROM node_block"
      " CROSS JOIN block ON internal_id = block_internal_id"
      " WHERE node_internal_id = ? ORDER BY block_internal_id DESC LIMIT ?",
      node, recent_blocks_max);
  for (std::int64_t above = 0; above < recent_transactions_max && row.step();
       above += row.integer(1)) {
    if (row.integer(1) == 1) continue;
    recent.push_back(
        {block_place::of(row.integer(0), row.integer(1), row.integer(2)), row.hash(3)});
  }
  return recent;
}

void recent_spends::add(block_reader& blocks, const block_place& block, const hash256& hash) {
  if (covers(hash)) return;
  if (newer_.spends.is_full()) {
    older_ = std::exchange(newer_, {spend_filter{std::size_t{1} << word_bits_}});
  }
  for (transaction_number number = block.first_transaction + 1; block.contains(number); ++number) {
    const transaction_view tx = parse_stored(connection_, blocks.transaction(block, number));
    for (const input_view& input : tx.inputs()) {
      newer_.spends.add(std::hash<outpoint>{}(input.previous));
    }
  }
  newer_.spends.burden(spends_per_block_hash);
  newer_.blocks.insert(hash);
}

bool recent_spends::covers(const hash256& block) const {
  return newer_.blocks.contains(block) || older_.blocks.contains(block);
}

bool recent_spends::may_have(const outpoint& point) const {
  const std::uint64_t spend = std::hash<outpoint>{}(point);
  return newer_.spends.may_have(spend) || older_.spends.may_have(spend);
}

void recent_spends::want(node_id node, std::span<const recent_block> blocks) {
  transaction_number& highest = wanted_up_to_[node];
  const transaction_number before = highest;
  for (const auto& [place, hash] : blocks) {
    if (place.first_transaction <= before || covers(hash)) continue;
    highest = std::max(highest, place.first_transaction);
    wanted_.push_back(place);
    unread_ += place.transaction_count;
  }
}

void recent_spends::read_back(std::int64_t transactions) {
  block_reader blocks{connection_};
  while (transactions > 0 && !wanted_.empty()) {
    const block_place noted = wanted_.back();
    wanted_.pop_back();
    unread_ -= noted.transaction_count;
    transactions -= noted.transaction_count;
    // It may have been pruned or rolled back since, and its id given to another.
    if (const auto block = blocks.record(noted.id)) add(blocks, block->place, block->hash);
  }
}

}  // namespace dovetail::storage
