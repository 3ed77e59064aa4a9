#pragma once

#include <mutex>

#include "storage/ledger_build/chain_batch.hpp"
#include "storage/ledger_build/parallel.hpp"
#include "storage/ledger_build/workspace.hpp"

namespace dovetail::ledger {

/// A node's chain as another connection has it, in a snapshot that may be a little later.
class own_view {
public:
  own_view(query::reader& source, const query::stored_node& node)
      : snapshot_{source}, chain_{source, with_progress(node, source)} {}

  query::node_view& chain() { return chain_; }
  bool covers(const segment& target) const {
    return ledger::covers(chain_.source().connection(), chain_.node().chain, target);
  }

private:
  static query::stored_node with_progress(query::stored_node node, query::reader& source) {
    node.chain = source.progress(node.id);
    return node;
  }

  query::reader::snapshot snapshot_;
  query::node_view chain_;
};

/// What each thread of a pass reads blocks with: a batch, and if the limits name the store's file,
/// a connection of its own.
class reading_threads {
public:
  reading_threads(const build_limits& limits, const segment& target)
      : limits_{limits}, looks_below_{target.first > 0}, batches_(limits.threads) {}

  chain_batch& batch(int thread) { return batches_[thread]; }

  query::reader& reader(int thread) {
    while (std::ssize(readers_) <= thread) {
      storage::database& connection = readers_.emplace_back(limits_.file).connection();
      // Only look-ups come back to a page.
      if (!looks_below_) connection.execute("PRAGMA cache_size = -512");
    }
    return readers_[thread];
  }

  /// Runs one step of a stage. Each thread takes its turn to `take` a batch, reads it, does the
  /// `work` on it, and takes its turn to `hand_over` the result to `space`, which returns its cost.
  template <class Take, class Work, class HandOver>
  void run(int threads, chain_blocks& blocks, const workspace& space, const Take& take,
           const Work& work, const HandOver& hand_over) {
    constexpr std::int64_t bytes_read_per_record = 200;
    std::mutex reading;
    std::mutex adding;
    std::int64_t left = threads * limits_.step_records;
    const bool reads_apart = threads > 1 && !limits_.file.empty();
    if (reads_apart) reader(threads - 1);
    in_parallel(threads, [&](int thread) {
      std::optional<storage::block_reader> own;
      if (reads_apart) own.emplace(readers_[thread].connection());
      for (;;) {
        std::unique_lock choosing{reading};
        if (!take(thread)) return;
        if (!own) batches_[thread].read(blocks.reader());
        choosing.unlock();
        if (own) batches_[thread].read(*own);
        work(thread);
        const std::lock_guard turn{adding};
        left -= hand_over(thread) + batches_[thread].size_bytes() / bytes_read_per_record;
        if (left <= 0 || space.is_full()) return;
      }
    });
  }

private:
  build_limits limits_;
  bool looks_below_;
  std::vector<chain_batch> batches_;
  std::deque<query::reader> readers_;
};

}  // namespace dovetail::ledger
