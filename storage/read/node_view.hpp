#pragma once

#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

/// Rule V1: the nodes that count when a question names none.
std::vector<stored_node> followed_nodes(reader& source);
/// The node called `name`, or the only followed one if no name is given. Otherwise it throws
/// `unknown_node`.
stored_node choose_node(reader& source, const std::optional<std::string>& name);

/// Whether a chain has all its blocks but the top few. Headers are stored a moment before their
/// blocks, so those are often missing briefly.
bool lacks_only_newest(const node_progress& chain);

/// What one node accepts now: its chain and its mempool. Use it within one snapshot.
class node_view {
public:
  node_view(reader& source, stored_node node) : source_{&source}, node_{std::move(node)} {}

  reader& source() const { return *source_; }
  const stored_node& node() const { return node_; }

  /// Nothing unless the node accepts this very copy.
  std::optional<position> position_of(const transaction_copy& copy);
  /// Rule M6: the earliest copy that the node accepts, whose witnesses are the ones in this view.
  std::optional<transaction_copy> find(const hash256& txid);
  /// Where a node has the coins of a transaction that it accepts. A repeated coinbase overwrites
  /// those of the earlier one.
  position coin_position(const transaction_copy& copy);
  /// Whether a transaction spends an output that the node has not mined. While blocks are missing,
  /// a parent that is nowhere in the view is taken to be in one of those.
  bool has_unmined_parent(const transaction_copy& child);
  /// The input that spends `point` in this view.
  std::optional<spend> spend_of(const outpoint& point, transaction_id near = 0);

  struct spender {
    hash256 txid;
    position at;
    std::uint32_t input_index = 0;
  };
  /// The same for many outpoints, far faster than one by one.
  std::vector<std::optional<spender>> spenders_of(std::span<const outpoint> points,
                                                  transaction_ranges within = every_transaction);

  /// Loads a candidate only if the node accepts that copy.
  std::optional<transaction_copy> load(transaction_id id);
  /// The block that holds a copy, if it is on the node's chain.
  std::optional<block_place> accepted_place(transaction_id id);

private:
  reader* source_;
  stored_node node_;
  std::int64_t last_block_ = 0;
  bool last_block_accepted_ = false;
};

/// Follows the spends of output 0 in one node's view, from a base to the authhead.
class authchain_cursor {
public:
  authchain_cursor(node_view& view, const hash256& base) : view_{&view}, head_{base} {}

  /// The next transaction after the base. Nothing once `head()` is the authhead.
  std::optional<transaction_copy> next();
  const hash256& head() const { return head_; }

private:
  node_view* view_;
  hash256 head_;
  transaction_id near_ = 0;
};

}  // namespace dovetail::query
