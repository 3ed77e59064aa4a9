#pragma once

#include "storage/read/lookups.hpp"
#include "storage/read/reader/transaction_cursor.hpp"
#include "storage/sql/chain_pass.hpp"
#include "storage/sql/table.hpp"

namespace dovetail::query {

/// Goes through the transactions of one node's view that a table's conditions allow, each txid
/// once. While it stands at one, the session offers it to the tables that are joined to that txid,
/// which then need no look-up.
class view_walk {
public:
  enum class purpose {
    /// Mined ones. A repeated coinbase is in its first block.
    transactions,
    /// The mempool's too. A repeated coinbase is in its last block, as its coins are.
    outputs,
    /// The same, for a table that has its own rule about missing blocks.
    unspent_outputs,
  };

  /// `view` and `asked` must outlive it. Rule M5: it throws if missing blocks could hold more rows.
  view_walk(sql_session& session, node_view& view, const conditions& asked, purpose use);
  view_walk(const view_walk&) = delete;
  view_walk& operator=(const view_walk&) = delete;
  ~view_walk();

  /// Whether it reads every block, having neither a key nor a range to go by.
  bool scans_all() const;
  /// Moves to the first transaction, and then to each next one. False at the end.
  bool next();

  const stored_node& node() const { return view_.node(); }
  bool is_at(const hash256& txid) const { return copy_ && copy_->hash == txid; }
  const transaction_copy& copy() const { return *copy_; }
  const position& at() const { return at_; }
  /// Only for a mined one.
  std::int64_t timestamp();
  /// Those of its outputs that the conditions allow.
  shared_view::indexes wanted_outputs() const;

  /// These two answer as `source_finder` does, but throw if a missing block could hold a source.
  std::optional<std::int64_t> input_value(std::uint32_t index);
  std::optional<std::int64_t> fee();
  /// Among the saved blocks and the mempool.
  std::optional<spent_at> spender(std::uint32_t index, bool with_txid);

private:
  void list_by_txid();
  void list_by_spender();
  bool next_in_blocks();
  bool next_listed();
  std::optional<transaction_copy> take_listed();
  bool is_place_of_repeat();
  bool has_answers(chain_pass& pass, std::size_t count);
  std::optional<std::int64_t> add_up_fee() const;
  void require_blocks(const block_span& needed);
  bool has_every_lower_block() const;
  void require_sources();

  sql_session& session_;
  node_view& view_;
  const conditions& asked_;
  purpose use_;
  /// All that the conditions allow, and the blocks of it that are still to be read in turn.
  block_span allowed_;
  block_span rest_;
  bool is_keyed_ = true;
  /// What a key, or the mempool, gives besides. The first that has any is taken from.
  std::optional<transaction_copy> found_;
  std::vector<hash256> txids_;
  std::optional<transaction_cursor> cursor_;
  /// What `spent_by` is compared with.
  std::optional<transaction_copy> spender_;

  std::optional<transaction_copy> copy_;
  position at_;
  /// The current transaction came from `block_`, in its turn.
  bool is_in_turn_ = false;
  bool is_repeated_ = false;
  std::optional<stored_block> block_;
  transaction_range left_in_block_{1, 0};
  std::int64_t transactions_read_ = 0;
  std::optional<std::int64_t> transactions_in_all_;
  /// A join asks for a fee again with each of the transaction's rows.
  transaction_id fee_asked_of_ = 0;
  std::optional<std::int64_t> fee_;

  source_finder sources_{view_.source()};
  chain_pass values_{session_, view_, chain_pass::finding::input_values};
  std::optional<chain_pass> spenders_;
};

}  // namespace dovetail::query
