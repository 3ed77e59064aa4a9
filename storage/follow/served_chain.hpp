#pragma once

// The node that a server answers for, within one snapshot.

#include "config/settings.hpp"
#include "messages/read_failure.hpp"
#include "storage/read/account/ledger_outline.hpp"
#include "storage/read/lookups.hpp"
#include "storage/read/reader/deadline.hpp"

namespace dovetail {

struct serving_terms {
  node_id node = 0;
  network net;
  config::scan_settings scan;
  bool allow_partial = false;
  /// Blocks that are wanted and missing are expected at any moment.
  bool may_wait = false;
  /// In one history, or one list of unspent outputs.
  std::int64_t list_entries_max = 1'000'000;
};

struct chain_state {
  block_ref tip{-1, {}};
  /// Every block that the settings want is saved.
  bool is_caught_up = false;
  /// Every block of the node's chain is saved.
  bool is_whole = false;
  /// The node itself is in its first sync or catching up, so its chain lacks the newest payments.
  bool is_syncing = false;

  /// Whether what is not found can be said not to exist.
  bool is_conclusive() const { return is_whole && !is_syncing; }
  friend bool operator==(const chain_state&, const chain_state&) = default;
};

/// Thrown in place of an unmined transaction whose fee is not known, because these parents have not
/// been stored. Wallets insist on a fee, and act on it.
struct parents_missing {
  std::vector<hash256> txids;
};

/// Rule M5, for protocols that cannot mark an answer as partial: what cannot be answered in full
/// throws `read_failure`.
class served_chain {
public:
  /// Throws if the node is not followed. `terms` must outlive this.
  served_chain(query::reader& source, const serving_terms& terms,
               const query::deadline& limit = {});

  const serving_terms& terms() const { return terms_; }
  const query::deadline& limit() const { return limit_; }
  const chain_state& state() const { return state_; }
  query::reader& source() const { return view_.source(); }
  query::node_view& view() { return view_; }
  query::source_finder& sources() { return sources_; }
  const query::ledger_outline& outline() { return outline_ ? *outline_ : outline_.emplace(view_); }

  // Each throws unless its kind of question can be answered.
  void need_headers() const;
  void need_transactions() const;
  void need_history() const;
  /// For whoever is about to say that something does not exist, which may be in a missing block.
  void need_every_block() const;
  /// For what the headers or the mempool can settle, unless the node itself is still syncing.
  void need_synced_node() const;

  /// The saved block at a height; nothing above the tip.
  std::optional<query::stored_block> block_at(block_height height) const;
  /// Throws `parents_missing`. Where blocks are missing, as `allow_partial` permits, a parent may
  /// be in one and never come, and the fee is then given as 0.
  std::int64_t fee_of(const query::transaction_copy& child);

private:
  read_failure incomplete() const;

  query::reader::snapshot snapshot_;
  const serving_terms& terms_;
  query::deadline limit_;
  query::node_view view_;
  query::source_finder sources_;
  std::optional<query::ledger_outline> outline_;
  chain_state state_;
};

}  // namespace dovetail
