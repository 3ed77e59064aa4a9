#pragma once

// Rule V3: how far a node's word can be trusted. Status and every answer use this.

#include <chrono>
#include <span>

#include "messages/describe.hpp"
#include "messages/store_records.hpp"

namespace dovetail {

using wall_time = std::chrono::system_clock::time_point;

/// The field names are the JSON keys, but for `first_sync`, which only the status shows.
struct node_standing {
  /// The running process has the node, or the last run did.
  bool followed = true;
  /// Its tip is too old, or too far under another node's, or it is catching up.
  bool behind = false;
  bool out_of_touch = false;
  bool catching_up = false;
  /// By the tip's own timestamp. Unknown until a header above genesis has come.
  std::optional<std::int64_t> tip_age_seconds;
  /// The store has never seen it with a recent tip, so it is still in its own first sync.
  bool first_sync = false;

  /// Rule M5: its chain is known to be unfinished. A node that had caught up, and is now merely
  /// late or down, is not syncing.
  bool is_syncing() const { return first_sync || catching_up; }
  /// Its chain and mempool are those of its network now, as far as can be told.
  bool current() const { return followed && !behind && !out_of_touch; }
};
DOVETAIL_FIELDS(node_standing, followed, behind, out_of_touch, catching_up, tip_age_seconds)

/// What a standing is judged from.
struct node_facts {
  std::string network;
  block_height tip_height = -1;
  bool followed = true;
  node_condition condition;
  bool has_caught_up = false;
};

/// A node is behind when an in-touch node of its network is more than this many blocks ahead.
inline constexpr block_height lag_blocks_max = 6;
/// A node is out of touch once a question has waited this long without a byte from it.
inline constexpr std::chrono::seconds silence_max{30};

/// Whether a node whose own tip is stored has caught up with its network at this moment. Where the
/// network sets no limit on a tip's age, nothing could show that it has not.
bool looks_caught_up(const node_condition& condition, wall_time now);

node_standing judge_standing(const node_facts& node, std::span<const node_facts> all,
                             wall_time now);

/// "behind, with a tip 400 days old", "out of touch" and the like; empty for a current node.
std::string to_string(const node_standing& standing);

}  // namespace dovetail
