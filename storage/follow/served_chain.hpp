#pragma once

// The node that an Electrum server answers for, within one snapshot.

#include "config/settings.hpp"
#include "messages/electrum/failure.hpp"
#include "messages/electrum/limits.hpp"
#include "storage/read/account/ledger_outline.hpp"
#include "storage/read/lookups.hpp"
#include "storage/read/reader/deadline.hpp"

namespace dovetail::electrum {

struct serving_terms {
  node_id node = 0;
  network net;
  config::scan_settings scan;
  bool allow_partial = false;
  /// Blocks that are wanted and missing are expected at any moment.
  bool may_wait = false;
  std::int64_t list_entries_max = limits::list_entries;
};

/// Thrown in place of an answer that those blocks could change.
struct blocks_awaited {};

struct chain_state {
  block_ref tip{-1, {}};
  /// Every block that the settings want is saved.
  bool is_caught_up = false;
  /// Every block is.
  bool is_whole = false;
  friend bool operator==(const chain_state&, const chain_state&) = default;
};

class served_chain {
public:
  /// `terms` must outlive this.
  served_chain(query::reader& source, const serving_terms& terms,
               const query::deadline& limit = {});

  const serving_terms& terms() const { return terms_; }
  const query::deadline& limit() const { return limit_; }
  const chain_state& state() const { return state_; }
  query::reader& source() const { return view_.source(); }
  query::node_view& view() { return view_; }
  query::source_finder& sources() { return sources_; }
  const query::ledger_outline& outline() { return outline_ ? *outline_ : outline_.emplace(view_); }

  // Each throws `blocks_awaited` or `failure` unless its kind of question can be answered.
  void need_headers() const;
  void need_transactions() const;
  void need_history() const;

  /// `absent` if the chain is whole. Otherwise what is sought may be in a missing block.
  [[noreturn]] void fail_to_find(const failure& absent) const;
  /// The saved block at a height; nothing above the tip.
  std::optional<query::stored_block> block_at(block_height height) const;

private:
  failure incomplete() const;

  query::reader::snapshot snapshot_;
  const serving_terms& terms_;
  query::deadline limit_;
  query::node_view view_;
  query::source_finder sources_;
  std::optional<query::ledger_outline> outline_;
  chain_state state_;
};

}  // namespace dovetail::electrum
