#pragma once

#include <deque>

#include "actors/block_buffer/size_estimate.hpp"
#include "actors/shell/turn.hpp"

namespace dovetail {

/// One connection's pipeline of downloads, and how fast it has been moving.
class node_pace {
public:
  /// Work is added while less than this is waiting, besides the round trip. With the block that
  /// passes the mark, that makes about a quarter of a second.
  static constexpr duration pipeline_target = 200ms;

  struct download {
    hash256 hash;
    lane from = lane::tails;
    /// 0 if unknown.
    std::int64_t size = 0;
    instant sent{};
  };

  explicit node_pace(duration latency = {}) : latency_{latency} {}

  /// Counts a block that is waiting for buffer space (+1), or has stopped waiting (-1).
  void count_claim(lane from, std::int64_t size, std::int64_t sign);
  void sent(const download& request);
  /// Returns false if the block was not pending here.
  bool arrived(const hash256& hash, std::int64_t size, instant now);
  bool withheld(const hash256& hash, instant now);
  void progressed(instant now) { last_sign_of_life_ = now; }
  void observe_latency(duration sample) {
    latency_ = std::min(sample, (3 * latency_ + sample) / 4);
  }

  bool measured() const { return delivered_ > 0; }
  duration latency() const { return latency_; }
  std::int64_t bytes_per_second() const;
  /// Claimed or sent.
  std::int64_t depth() const { return depths_[0] + depths_[1] + depths_[2]; }
  std::int64_t depth(lane from) const { return depths_[static_cast<std::size_t>(from)]; }
  const std::deque<download>& pending() const { return pending_; }
  instant last_arrival() const { return last_arrival_; }
  /// How long the oldest request has gone without block bytes.
  duration waited(instant now) const;

  duration block_time(lane from) const;
  /// When one more block would arrive, counting from now.
  duration finish_time(lane from, instant now) const;
  bool has_room_for_block() const { return has_room_under(pipeline_target); }
  /// Whether there is room for enough blocks to be worth a request of their own.
  bool has_room_for_batch() const { return has_room_under(pipeline_target * 3 / 4); }

private:
  std::optional<download> take(const hash256& hash);
  duration time_for(std::int64_t work) const;
  duration backlog() const;
  bool has_room_under(duration target) const;

  duration latency_;
  std::deque<download> pending_;
  std::array<std::int64_t, 3> depths_{};
  /// The pipeline's blocks of unknown size by lane, and the bytes of the others.
  std::array<std::int64_t, 3> unsized_{};
  std::int64_t sized_bytes_ = 0;

  size_estimate sizes_;
  std::int64_t delivered_ = 0;
  /// Recent deliveries and the time they took, halved together as they age.
  std::int64_t recent_work_ = 0;
  std::int64_t recent_bytes_ = 0;
  duration recent_time_{};
  instant last_arrival_{};
  instant last_sign_of_life_{};
};

}  // namespace dovetail
