#pragma once

#include <deque>
#include <set>

#include "storage/follow/mempool_changes.hpp"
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
  /// The transaction's payments have been reported as mined, or some of them have.
  void note_mined(const hash256& txid, bool is_wholly_reported);
  /// The payments of these mined transactions were reported, and are now void.
  void note_voided(query::transaction_range ids) { voided_.push_back(ids); }

  std::size_t size_bytes() const;

private:
  /// A voided payment that is neither mined again nor replaced is forgotten after this many blocks.
  static constexpr block_height voided_blocks_max = 100;

  /// A transaction that pays a watched script, and is not among the reported blocks.
  struct payer {
    /// Of its copy in the mempool.
    query::transaction_id id = 0;
    /// What it spends, which shows a rival even after the store has let go of its bytes.
    std::vector<outpoint> inputs;
    /// The node whose mempool it was last seen in; 0 if that has been cleared since.
    node_id holder = 0;
    /// How far the chain had been reported when it was found to be void.
    std::optional<block_height> voided_at;
    /// The outputs below this have been reported.
    std::uint32_t next_output = 0;
    /// The consumer holds some payment of it as unconfirmed.
    bool is_announced = false;
    bool is_wholly_reported = false;
    bool proof_is_reported = false;
  };

  void raise_doubts(step& now);
  void start_over(step& now);
  /// Reads the transactions in the first of `unread`, or as many as fit between two looks at the
  /// clock.
  void read_some(step& now, std::deque<query::transaction_range>& unread);
  // Each of these returns whether it came to its end within the step.
  bool settle_doubts(step& now);
  bool report_proofs(step& now);

  void report_held(step& now, const hash256& txid, payer& known);
  /// For one that the node's mempool lacks. Returns whether its fate is known, and reported.
  bool conclude(step& now, const hash256& txid, const payer& known);
  std::optional<query::departure> departure_of(step& now, const hash256& txid,
                                               node_id holder) const;

  bool reports_unconfirmed_;
  block_height reached_height_ = -1;
  std::string cursor_text_;

  node_id node_ = 0;
  follow::mempool_changes changes_;
  std::deque<query::transaction_range> arrivals_;
  std::deque<query::transaction_range> voided_;
  bool was_caught_up_ = true;

  std::map<hash256, payer> payers_;
  std::size_t input_count_ = 0;
  /// Payers to look at again, in order.
  std::deque<hash256> doubts_;
  /// Payers that the mempool lacks and whose fate is still open. No change to the mempool need tell
  /// of it, so every round asks.
  std::set<hash256> undecided_;
};

}  // namespace dovetail::payments
