#pragma once

#include <deque>
#include <set>

#include "storage/core/webhook_rows.hpp"
#include "storage/follow/mempool_changes.hpp"
#include "storage/payments/payer.hpp"
#include "storage/payments/step.hpp"
#include "storage/read/departures.hpp"

namespace dovetail::payments {

/// Reports unconfirmed payments, and what becomes of them and of those that a rewind has voided.
///
/// The mempool's changes merely raise doubts: what is reported is always what the snapshot holds.
/// A payment is dropped only on something that a node has said (rule M4), so one that a spare node
/// has never heard of stays as it is.
class mempool_watch {
public:
  /// Without `reports_unconfirmed`, it only tells which voided payments were replaced.
  explicit mempool_watch(bool reports_unconfirmed) : reports_unconfirmed_{reports_unconfirmed} {}

  /// Returns whether it has caught up. Call it only when the chain has been reported as far as this
  /// snapshot allows, which is up to `reached`.
  bool advance(step& now, const cursor& reached);
  /// Drops the unconfirmed payments that are replaced, before the blocks up to `goal` report their
  /// rivals. Returns whether those blocks may be read in this step.
  bool drop_replaced(step& now, const cursor& reached, const place& goal);
  /// The transaction's payments have been reported as mined, or some of them have.
  void note_mined(const hash256& txid, bool is_wholly_reported);
  /// The payments of these mined transactions were reported, and are now void.
  void note_voided(query::transaction_range ids) { voided_.push_back(ids); }
  /// Scripts have joined the list, and what it has already read may pay them.
  void look_again() { must_start_over_ = was_caught_up_ = true; }

  /// Takes up what an earlier stream had told the same consumer, and begins to note changes to it.
  void restore(const storage::unconfirmed_states& told);
  /// The states that may have changed since the last call. An empty one has ended.
  storage::unconfirmed_states take_changes();

  std::size_t size_bytes() const;

private:
  /// A voided payment that is neither mined again nor replaced is forgotten after this many blocks.
  static constexpr block_height voided_blocks_max = 100;

  void raise_doubts(step& now);
  void start_over(step& now);
  /// Reads the transactions in the first of `unread`, or as many as fit between two looks at the
  /// clock.
  void read_some(step& now, std::deque<query::transaction_range>& unread);
  void note_payer(step& now, query::transaction_id id, const transaction_view& parsed);
  void note_change(const hash256& txid, payer& known);
  void forget(const hash256& txid);
  // Each of these returns whether it came to its end within the step.
  bool settle_doubts(step& now);
  bool report_proofs(step& now);

  void report_held(step& now, const hash256& txid, payer& known);
  /// For one that the node's mempool lacks. Returns whether its fate is known, and reported.
  bool conclude(step& now, const hash256& txid, const payer& known);
  std::optional<query::departure> departure_of(step& now, const hash256& txid,
                                               const payer& known) const;

  bool reports_unconfirmed_;
  block_height reached_height_ = -1;
  std::string cursor_text_;

  node_id node_ = 0;
  follow::mempool_changes changes_;
  std::deque<query::transaction_range> arrivals_;
  std::deque<query::transaction_range> voided_;
  bool was_caught_up_ = true;
  bool must_start_over_ = false;
  /// The node's tip at the first look.
  std::optional<block_height> first_tip_;

  std::map<hash256, payer> payers_;
  std::size_t payer_bytes_ = 0;
  /// Nothing unless it was restored.
  std::optional<std::set<hash256>> changed_;
  /// Payers to look at again, in order.
  std::deque<hash256> doubts_;
  /// Payers that the mempool lacks and whose fate is still open. No change to the mempool need tell
  /// of it, so every round asks.
  std::set<hash256> undecided_;
  /// The goal and the tip for which `drop_replaced` last began, and where it is to go on.
  std::pair<place, hash256> swept_for_;
  std::optional<hash256> sweep_from_;
};

}  // namespace dovetail::payments
