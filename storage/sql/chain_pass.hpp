#pragma once

// An input names its source but not its value, and an output does not name its spender. Each takes
// a look-up. For a long scan it is far quicker to read the chain once more and to join the two.

#include "storage/sql/block_span.hpp"
#include "storage/sql/outpoint_join.hpp"

namespace dovetail::query {

class sql_session;

/// Who spends an output in a node's view.
struct spent_at {
  /// `position::mempool` if the spender is unmined.
  block_height height = 0;
  /// Only if it was asked for.
  hash256 txid;
};

/// Where a scan stands.
struct scan_place {
  const stored_block& block;
  const transaction_copy& copy;
  /// What is left after that block.
  const block_span& rest;
  /// Counts the transactions so far, this one too.
  std::int64_t transactions_read;
};

/// One kind of answer for the inputs or outputs of a scan's transactions. It has none at first,
/// since the query may want only a few rows. It counts the look-ups that are made instead, and once
/// the rest of them would cost more than a pass over the chain, it makes that pass.
class chain_pass {
public:
  enum class finding { input_values, spending_heights, spenders };

  chain_pass(sql_session& session, node_view& view, finding kind)
      : session_{session}, view_{view}, kind_{kind} {}

  finding kind() const { return kind_; }
  /// Says that `count` answers are wanted here. Returns whether it has this transaction's.
  bool want(const scan_place& place, std::size_t count);
  /// Call it for each transaction that the scan comes to.
  void move_to(const transaction_copy& copy);

  /// Nothing if the saved blocks of the chain lack the source.
  std::optional<std::int64_t> input_value(std::uint32_t index) const;
  std::optional<spent_at> spender(std::uint32_t index) const;

private:
  bool finds_values() const { return kind_ == finding::input_values; }
  void consider_pass(const scan_place& place);
  void read_chain(block_span whole, std::int64_t total, const block_span& asked,
                  const scan_place& place);
  void read_mempool();
  void add_values(const transaction_view& transaction, bool is_asked);
  void add_spends(const transaction_view& transaction, block_height height, bool is_asked);

  sql_session& session_;
  node_view& view_;
  finding kind_;
  std::int64_t look_ups_ = 0;
  /// The count of look-ups at which a pass is next considered.
  std::int64_t next_review_ = 1;
  std::optional<outpoint_join> join_;
  /// For each input or output of the current transaction: a flag byte, and then the value.
  bytes answers_;
};

}  // namespace dovetail::query
