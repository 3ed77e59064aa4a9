#pragma once

#include <deque>

#include "tools/simnode/behaviour.hpp"
#include "tools/simnode/block_tree.hpp"

namespace dovetail::simnode {

struct node_log;

/// Bytes on their way out: `head`, then `body`, then `zeros` zero bytes.
struct outgoing {
  bytes head;
  byte_view body;
  std::uint64_t zeros = 0;
  /// Set when this carries a block.
  std::optional<block_id> block;
  block_height height = 0;
  bool trickles = false;
  bool then_hangs_up = false;
  /// When it was asked for. Unset until the connection next learns the time.
  std::optional<time_point> queued_at;
};

/// The sending half of a connection: first in, first out, at the pace that `behaviour` sets.
class outbox {
public:
  outbox(const behaviour& acts, node_log& log, session_id connection)
      : acts_{acts}, log_{log}, connection_{connection} {}

  void push(outgoing message);
  void hang_up();

  std::optional<time_point> next_due() const;
  void read(time_point now, bytes& out, std::size_t bytes_max);
  bool empty() const { return queue_.empty(); }
  bool closed() const { return closed_; }
  /// The latest time that `read` was given.
  time_point now() const { return now_; }

private:
  bool hanging() const;
  std::uint64_t next_slice_bytes() const;
  time_point next_slice_due() const;
  void copy_slice(std::uint64_t size, bytes& out);
  void finish_message();

  const behaviour& acts_;
  node_log& log_;
  session_id connection_;
  std::deque<outgoing> queue_;
  std::size_t unstamped_ = 0;
  /// Of the first message in the queue.
  std::uint64_t sent_ = 0;
  time_point line_free_at_{};
  time_point now_{};
  /// Set while hanging, so that the time spent so does not count as time spent sending.
  mutable bool resumes_ = false;
  bool closed_ = false;
};

}  // namespace dovetail::simnode
