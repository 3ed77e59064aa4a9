#pragma once

#include "actors/shell/recent_map.hpp"
#include "messages/chain/hash.hpp"

namespace dovetail {

/// Notes whether a node announces what was broadcast, and whether it does so before it answers a
/// later question, as it does under the `noban` permission. A node's two connections share one.
class relay_watch {
public:
  static constexpr std::size_t watched_max = 2'000;

  enum class pace { unknown, at_once, on_a_timer };

  void watch(const hash256& txid) { watched_.assign(txid, stage::sent); }

  /// Returns true for the first announcement of a watched transaction.
  bool note_announcement(const hash256& txid) {
    stage* found = watched_.find(txid);
    if (found == nullptr || *found == stage::announced || *found == stage::judged) return false;
    if (*found == stage::overdue) pace_ = pace::on_a_timer;
    *found = *found == stage::overdue ? stage::judged : stage::announced;
    return true;
  }

  /// The node has answered a question that followed the broadcast.
  void note_answer(const hash256& txid) {
    stage* found = watched_.find(txid);
    if (found == nullptr) return;
    if (*found == stage::sent) *found = stage::overdue;
    if (*found != stage::announced) return;
    *found = stage::judged;
    pace_ = pace::at_once;
  }

  bool is_announced(const hash256& txid) {
    const stage* found = watched_.find(txid);
    return found != nullptr && (*found == stage::announced || *found == stage::judged);
  }

  /// Of the latest broadcast that was announced.
  pace latest_pace() const { return pace_; }

private:
  enum class stage { sent, overdue, announced, judged };

  recent_map<hash256, stage> watched_{watched_max};
  pace pace_ = pace::unknown;
};

}  // namespace dovetail
