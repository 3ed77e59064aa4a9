#pragma once

#include <map>

#include "messages/protocol/changes.hpp"
#include "storage/core/block_reader.hpp"

namespace dovetail::storage {

/// Gathers what the writer changes into a `commit_summary`, within that message's limits.
class summary_builder {
public:
  /// Without `carries_bytes`, any block or transaction makes `much_changed`.
  summary_builder(database& connection, bool carries_bytes)
      : connection_{connection}, carries_bytes_{carries_bytes} {}

  msg::node_changes& of(node_id node);
  void touch_block(const block_ref& block, const shared_bytes& raw);
  /// For a block that is stored, and whose rows are all there.
  void touch_block(block_id id);
  /// `raw` is empty for a transaction that is in a block that has been touched.
  void note(node_id node, const hash256& txid, msg::mempool_move move, byte_view raw);
  void note_expired_history() { summary_.history_expired = true; }
  void give_up_on_detail();

  /// All that has changed since the last call. The nodes' tips are the caller's to fill in.
  msg::commit_summary take();

private:
  bool has_room_for(std::size_t size);

  database& connection_;
  bool carries_bytes_;
  msg::commit_summary summary_;
  std::map<node_id, msg::node_changes> nodes_;
  std::size_t bytes_ = 0;
  std::size_t largest_ = 0;
  std::size_t events_ = 0;
};

}  // namespace dovetail::storage
