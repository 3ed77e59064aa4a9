#include "storage/write/mempool/mempool_survey.hpp"

#include <algorithm>

#include "storage/core/store_row.hpp"
#include "storage/index/index_reader.hpp"
#include "storage/index/mempool_rows.hpp"

namespace dovetail::storage {
namespace {

/// Probing for a transaction costs about as much as reading 100, and it has five keys.
constexpr std::int64_t reads_per_key = 20;
/// This few are a node that follows another at the tip, which must not wait for a survey.
constexpr std::size_t blocks_always_read = 8;

}  // namespace

void mempool_survey::probe_new_transactions() {
  std::vector<std::uint64_t> spends;
  for (auto row = connection_.query("SELECT * FROM mempool_transaction WHERE id > ? ORDER BY id",
                                    known_.last_id);
       row.step();) {
    const transaction_view tx = parse_stored(connection_, checked_transaction(connection_, row));
    for (const input_view& input : tx.inputs()) spends.push_back(spend_keys(input.previous).low);
    known_.last_id = row.integer(0);
  }
  // In this order, no page of the index is read twice.
  std::ranges::sort(spends);
  index_reader index{connection_};
  std::vector<index_entry> found;
  for (const std::uint64_t key : spends) {
    found.clear();
    index.find({key_kind::spend, key, key}, found);
    for (const index_entry& entry : found) known_.suspects.insert(entry.number);
  }
}

void mempool_survey::prepare_for(std::span<const block_place> blocks) {
  arrivals_.fold();
  for (const block_place& block : blocks) {
    if (block.first_transaction >= known_.blocks_end) known_.read += block.transaction_count - 1;
  }
  if (known_.read > reads_per_key * keys_.size()) {
    known_ = {read_store_row(connection_).next_transaction};
  }
  if (known_.blocks_end > 0) probe_new_transactions();
}

void mempool_survey::for_each_suspect(std::span<const block_place> blocks, const visitor& visit) {
  const bool many = blocks.size() > blocks_always_read;
  if (many) prepare_for(blocks);
  for (const block_place& block : blocks) {
    // The first is the coinbase.
    const transaction_number first = block.first_transaction + 1;
    if (many && block.first_transaction < known_.blocks_end) {
      for (auto at = known_.suspects.lower_bound(first);
           at != known_.suspects.end() && block.contains(*at); ++at) {
        visit(block, *at);
      }
    } else {
      for (transaction_number number = first; block.contains(number); ++number)
        visit(block, number);
    }
  }
}

}  // namespace dovetail::storage
