#pragma once

#include "actors/chain_tracker/tip_search.hpp"

namespace dovetail {

/// What is known of the node's tip on its present connection.
///
///     dialling, down -> searching -> tip_found -> ready
///
/// Any connected stage can become `catching_up`, which leads to `tip_found`, or `down`.
enum class link_stage {
  dialling,  ///< It has not been reached yet.
  down,
  searching,    ///< It is being asked for headers.
  catching_up,  ///< It is far under its stored tip, on the same branch.
  tip_found,    ///< Its tip is known, and not stored yet.
  ready,
};

/// The one question about headers that may be out to the node.
enum class question_stage {
  none,
  asked,
  outdated,  ///< News came after it was asked, so another follows its answer.
};

/// The one question that may be out to the store.
///
///     flushing -> loading -> idle <-> writing, writing_tip
///
/// A restart of the writer leads back to `flushing`.
enum class store_stage {
  flushing,  ///< The writer's answer will prove that no earlier change is still on its way.
  loading,   ///< The stored chain is being read back.
  idle,
  writing,
  writing_tip,  ///< The write ends at the tip that the present connection confirmed.
};

///     idle -> asking -> unsaved -> idle
enum class fetch_stage {
  idle,
  asking,   ///< The question that is out to the node is for old headers.
  unsaved,  ///< They wait for the next write.
};

/// The fetching of headers of which the store has only the hashes.
struct header_fetch {
  fetch_stage stage = fetch_stage::idle;
  /// As the store last said.
  std::optional<block_height> wanted;
  /// The height that this connection was last asked for, so that a node which did not give it is
  /// not asked again.
  std::optional<block_height> asked;
};

/// The chain tracker's record of one node.
struct followed_node {
  using position = header_tree::position;

  node_spec spec;
  header_tree* tree = nullptr;
  msg::tracked_node view;

  /// The node's chain, and the timestamp at its top.
  position known = header_tree::none;
  std::optional<std::int64_t> known_time;
  /// How much of it the store has confirmed.
  position stored = header_tree::none;

  store_stage store = store_stage::flushing;
  request_id store_request;
  /// What `stored` becomes with the store's answer.
  position storing = header_tree::none;
  block_height loading_to = -1;
  std::optional<node_greeting> unsaved_greeting;
  node_condition saved_condition;

  link_stage link = link_stage::dialling;
  question_stage question = question_stage::none;
  std::optional<tip_search> search;
  header_fetch old_headers;
  /// Some connection has given headers up to the height that it announced.
  bool reached_announced = false;
  instant last_heard{};
  instant next_poll{};
  std::vector<msg::locate_block> unlocated;

  bool loaded() const { return store != store_stage::flushing && store != store_stage::loading; }
  bool connected() const { return link != link_stage::dialling && link != link_stage::down; }
  bool has_tip() const { return link == link_stage::tip_found || link == link_stage::ready; }

  link_state state() const {
    if (link == link_stage::dialling) return link_state::connecting;
    if (link == link_stage::down) return link_state::down;
    return link == link_stage::ready ? link_state::ready : link_state::headers;
  }
};

}  // namespace dovetail
