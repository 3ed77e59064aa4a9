#pragma once

// One script as Electrum sees it.

#include "messages/electrum/status_hash.hpp"
#include "storage/follow/served_script.hpp"

namespace dovetail::electrum {

/// A script's history up to some block, already hashed, so that its next status need not start
/// over. The block is named by its hash, so the memo holds on every chain that has that block.
struct status_memo {
  block_ref up_to;
  status_hash hashed;
};

struct script_status {
  /// As JSON text.
  std::string text;
  /// Null for a short history.
  std::shared_ptr<const status_memo> memo;
  bool has_unmined = false;
};

struct unmined_entry {
  hash256 txid;
  /// -1 if it spends an output that is not mined, otherwise 0.
  block_height height = 0;
  query::transaction_copy copy;
};

/// The order of the mempool's entries.
bool is_shown_before(const hash256& left, const hash256& right);

class script_history : public served_script {
public:
  script_history(served_chain& chain, const hash256& script_hash)
      : served_script{chain, script_hash}, chain_{chain} {}

  /// Calls `visit(entry)` for the mined ones from a height on, in order, while it returns true.
  template <class Visit>
  void visit_mined(block_height from, Visit visit) const {
    if (is_data()) return;
    query::account::history_cursor entries{account(), query::direction::forwards,
                                           query::position{std::max(from, 1), 0}};
    for (const auto* entry = entries.next();
         entry != nullptr && entry->at.mined() && visit(*entry);)
      entry = entries.next();
  }
  /// In the protocol's order.
  const std::vector<unmined_entry>& unmined();

  /// With a memo that still holds, only what follows it is read.
  script_status status(std::shared_ptr<const status_memo> memo);

private:
  served_chain& chain_;
  std::optional<std::vector<unmined_entry>> unmined_;
};

}  // namespace dovetail::electrum
