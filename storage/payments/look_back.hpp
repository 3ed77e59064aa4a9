#pragma once

#include "storage/payments/chain_walk.hpp"

namespace dovetail::payments {

/// Searches the blocks under a cursor for the first payment to scripts that joined its list later.
class look_back {
public:
  explicit look_back(std::vector<bytes> added) : added_{std::move(added)} {}

  struct outcome {
    /// The search is over, with `paid_at` or without.
    bool is_over = false;
    std::optional<block_height> paid_at;
    /// It cannot go on without this block.
    std::optional<block_height> lacks;
  };
  /// Goes on with the blocks from the height `first` up to `last`, which is on the node's chain.
  outcome advance(const step& now, block_height first, const place& last);

  std::size_t size_bytes() const { return added_.size_bytes() + (walk_ ? walk_->size_bytes() : 0); }

private:
  watch_list added_;
  std::optional<chain_walk> walk_;
  node_id node_ = 0;
};

}  // namespace dovetail::payments
