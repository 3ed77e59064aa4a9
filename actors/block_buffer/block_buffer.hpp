#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "actors/block_buffer/decode_queue.hpp"
#include "actors/block_buffer/size_estimate.hpp"
#include "actors/shell/logic.hpp"

namespace dovetail {

/// Accounts for every block from its reservation to its commit, and holds its bytes meanwhile.
/// The rules are B1 to B7 in docs/internals/sync.md.
class block_buffer final : public actor_logic {
public:
  using accepts = msg::to_block_buffer;

  /// Just past the scheduler's own last resort.
  static constexpr duration reservation_deadline = 5min + 10s;
  static constexpr duration locate_deadline = 30s;
  static constexpr std::int64_t unlocated_max = 1'000;
  static constexpr duration tick_interval = 250ms;
  /// So many of a node's highest blocks do not wait for room on the disk.
  static constexpr block_height new_blocks = 12;
  /// A block takes room in the log and in the file, each with its index.
  static constexpr std::int64_t disk_bytes_per_byte = 3;
  /// So much of the target is set aside for what decoding adds: compressed copies, keys, and the
  /// holes between them. It is taken only from what the target has above `undivided_bytes`.
  static constexpr std::int64_t decoding_room_bytes = 128'000'000;
  static constexpr std::int64_t undivided_bytes = 128'000'000;

  block_buffer(std::int64_t target_bytes, std::int32_t decoders);

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;
  const buffer_status& status() const { return status_; }

  void handle(const msg::start& started, turn& current);
  void handle(const msg::tick& tick, turn& current);
  void handle(const msg::actor_restarted& restarted, turn& current);
  void handle(const msg::node_added& added, turn& current);
  void handle(const msg::node_removed& removed, turn& current);
  void handle(const msg::node_disconnected& disconnected, turn& current);
  void handle(const msg::reserve_space& request, turn& current);
  void handle(const msg::release_space& release, turn& current);
  void handle(const msg::block_offered& offer, turn& current);
  void handle(const msg::blocks_arrived& arrival, turn& current);
  void handle(const msg::block_located& located, turn& current);
  void handle(const msg::decoding_done& done, turn& current);
  void handle(const msg::committed& commit, turn& current);

private:
  enum class stage { waiting, reserved, held };

  struct tracked_block {
    stage now = stage::waiting;
    node_id node = 0;
    /// 0 if the scheduler has no claim on it.
    ticket_id ticket;
    lane from = lane::tip;
    /// Reserved or held; while waiting, the size if it is known.
    std::int64_t bytes = 0;
    /// Admitted on an offer, and on its way in.
    bool arriving = false;
    /// It waits at the disk's reserve.
    bool is_old = false;
    instant deadline = instant::max();
    session_id session;
    msg::arrived_block block{.block = {-1, {}}};
  };
  /// Adding a block may move the others.
  using block_map = boost::unordered_flat_map<hash256, tracked_block, std::hash<hash256>>;

  /// Claims in order. One that has been withdrawn stays until it reaches the front.
  using claim_line = std::deque<msg::reservation>;

  struct node_share {
    std::string name;
    /// A claim can overtake the news of its node.
    std::int64_t max_block_bytes = std::numeric_limits<std::int64_t>::max();
    size_estimate sizes;
    std::int64_t reserved = 0;
    claim_line claims;
    block_height tip_height = 0;
    bool is_removed = false;
  };

  std::int64_t used() const { return status_.held_bytes + status_.reserved_bytes; }
  std::int64_t ceiling() const { return capacity_ + capacity_ / 10; }
  void count_bytes(const tracked_block& block, std::int64_t sign);
  void erase(block_map::iterator at);
  std::vector<hash256> select(const std::function<bool(const tracked_block&)>& wanted) const;

  tracked_block* front_of(claim_line& line);
  std::int64_t size_for(const tracked_block& claim) const;
  bool within_share(const tracked_block& claim, std::int64_t size);
  bool fits_on_disk(const tracked_block& claim, std::int64_t size) const;
  claim_line* next_line();
  void grant(turn& current);

  msg::outcome judge(node_id node, const hash256& hash, std::int64_t size, turn& current);
  void hold(const msg::blocks_arrived& arrival, const msg::arrived_block& block, turn& current);
  void place(tracked_block& held, block_height height);
  void abandon(const hash256& hash, msg::outcome why, turn& current);

  buffer_status status_;
  buffer_status reported_;
  /// The part of the target that is not set aside for decoding.
  std::int64_t capacity_;
  block_map blocks_;
  std::map<node_id, node_share> nodes_;
  claim_line tips_;
  decode_queue decoding_;
  std::int64_t unlocated_ = 0;
  std::int64_t unlocated_bytes_ = 0;
  /// As in `msg::committed`.
  std::optional<std::int64_t> spare_disk_bytes_;
  /// A block has been dropped, and the buffer has not been under its target since.
  bool overflowing_ = false;
  instant drops_logged_until_ = instant::min();
  instant next_sweep_{};
  ticker ticker_;
};

}  // namespace dovetail
