#pragma once

#include <functional>
#include <set>

#include "storage/core/block_place.hpp"
#include "storage/write/mempool/mempool_arrivals.hpp"

namespace dovetail::storage {

/// Says which transactions of stored blocks must be compared with the mempools when a node links
/// those blocks.
///
/// A node that is added links the whole stored chain, a batch of headers at a time. Reading every
/// block would take as long as a sync, and so would probing the index for the whole mempool at each
/// batch. So once reading has cost what probing would, each unmined transaction is probed once,
/// against all stored blocks, and the few matches are kept for the batches to come.
class mempool_survey {
public:
  using visitor = std::function<void(const block_place& block, transaction_number number)>;

  mempool_survey(database& connection, mempool_key_writer& keys, mempool_arrivals& arrivals)
      : connection_{connection}, keys_{keys}, arrivals_{arrivals} {}

  /// Visits, in order, at least those transactions of `blocks` that share an input with a mempool.
  /// The blocks need their index entries.
  void for_each_suspect(std::span<const block_place> blocks, const visitor& visit);
  void rolled_back() { known_ = {}; }

private:
  struct findings {
    /// Blocks from this number up were stored after the survey began.
    transaction_number blocks_end = 0;
    /// Unmined transactions up to this id have been probed.
    std::int64_t last_id = 0;
    std::set<transaction_number> suspects;
    /// Transactions read for want of a survey that covered them.
    std::int64_t read = 0;
  };

  void prepare_for(std::span<const block_place> blocks);
  void probe_new_transactions();

  database& connection_;
  mempool_key_writer& keys_;
  mempool_arrivals& arrivals_;
  findings known_;
};

}  // namespace dovetail::storage
