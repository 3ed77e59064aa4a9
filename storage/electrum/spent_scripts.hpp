#pragma once

#include "storage/read/lookups.hpp"
#include "storage/read/reader/deadline.hpp"

namespace dovetail::electrum {

/// Finds the scripts that one commit's transactions spend from, which no input names. It leaves out
/// those that a subscriber learns of anyway:
///
/// 1. The commit's own outputs are among its `commit_effect`'s keys. So will be those of a source
///    that is not stored, when it comes, and so were they if it has gone.
/// 2. A transaction that was mined from the mempool is an unmined entry of the scripts that it
///    spends from, and those are read again after every block.
class spent_scripts {
public:
  spent_scripts(std::shared_ptr<const msg::commit_summary> summary, node_id node)
      : summary_{std::move(summary)}, node_{node} {}

  /// Works until about `end`, and always a little. It may go on in another snapshot, also after
  /// it has thrown.
  void advance(query::source_finder& sources, const query::deadline& end);
  bool is_done() const { return !summary_ && unresolved_.empty(); }
  /// Those found since the last call.
  std::vector<interest_key> take_keys() { return std::exchange(keys_, {}); }

private:
  void list_inputs();

  /// Null once its inputs are listed.
  std::shared_ptr<const msg::commit_summary> summary_;
  node_id node_;
  std::vector<outpoint> unresolved_;
  std::vector<interest_key> keys_;
};

}  // namespace dovetail::electrum
