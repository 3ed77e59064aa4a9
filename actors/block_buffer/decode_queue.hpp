#pragma once

#include <deque>
#include <map>

#include "actors/shell/turn.hpp"

namespace dovetail {

/// Feeds the decoders a little at a time, so that a tip has no long queue to wait in.
class decode_queue {
public:
  static constexpr std::int64_t batch_bytes = 1'000'000;
  static constexpr std::size_t batch_blocks = 1'000;
  static constexpr std::int32_t batches_per_decoder = 2;

  /// A decoded block is in memory twice, as it came and compressed. So old blocks are decoded only
  /// this far ahead of the writer: one commit's worth being saved, and the next one's ready.
  static constexpr std::int64_t ahead_bytes_max = 48'000'000;

  explicit decode_queue(std::int32_t decoders) : loads_(decoders) {}

  /// Forgets all waiting and running work; batches are numbered from `first_batch` if it is higher.
  void reset(batch_id first_batch);
  void add(msg::arrived_block block, lane from);
  void finished(batch_id batch);
  /// `unsaved_bytes` is the size of all blocks that were added and are not yet saved.
  void feed(std::int64_t unsaved_bytes, turn& current);

  std::size_t waiting() const { return urgent_.size() + ordinary_.size(); }

private:
  struct load {
    std::int64_t bytes = 0;
    std::int32_t batches = 0;
  };
  struct running_batch {
    std::size_t decoder = 0;
    std::int64_t bytes = 0;
  };

  std::deque<msg::arrived_block> urgent_;
  std::deque<msg::arrived_block> ordinary_;
  std::int64_t waiting_bytes_ = 0;
  std::vector<load> loads_;
  std::map<batch_id, running_batch> running_;
  batch_id next_batch_ = batch_id::first();
};

}  // namespace dovetail
