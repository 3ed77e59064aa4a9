#include "actors/serve/node_choice.hpp"

#include "messages/electrum/limits.hpp"

namespace dovetail::electrum {
namespace {

bool is_fit(const node_status* node) {
  return node != nullptr && node->state == link_state::ready && !node->behind &&
         !node->out_of_touch;
}

bool is_sound(const node_status* node) { return is_fit(node) && node->history_complete; }

/// Empty if nothing is wrong, as with a node that is still on its way up.
std::string_view trouble_of(const node_status* node) {
  if (node == nullptr) return "removed";
  if (node->out_of_touch) return "out of touch";
  if (node->state == link_state::down) return "down";
  return node->behind ? "behind" : "";
}

}  // namespace

std::optional<node_choice::change> node_choice::update(const sync_status& status, instant now) {
  std::vector<const node_status*> nodes;
  for (const std::string& name : names_) {
    const auto found = std::ranges::find(status.nodes, name, &node_status::name);
    nodes.push_back(found == status.nodes.end() ? nullptr : &*found);
    if (is_fit(nodes.back())) {
      fit_since_.try_emplace(name, now);
    } else {
      fit_since_.erase(name);
    }
  }
  const node_status* served = nodes[chosen_];
  if (is_sound(served)) last_complete_ = now;

  auto next = nodes.end();
  std::string reason;
  if (const std::string_view trouble = trouble_of(served); !trouble.empty()) {
    next = std::ranges::find_if(nodes, is_sound);
    if (next == nodes.end()) next = std::ranges::find_if(nodes, is_fit);
    reason = fmt::format("{} is {}", name(), trouble);
  } else if (now >= last_complete_ + limits::arrival_time) {
    next = std::ranges::find_if(nodes, is_sound);
    reason = name() + " lacks blocks";
  } else {
    next = std::ranges::find_if(nodes, [&](const node_status* node) {
      return node == served || (is_sound(node) && node->tip_height >= served->tip_height &&
                                now >= fit_since_.at(node->name) + return_time);
    });
    reason = "it has recovered";
  }
  if (next == nodes.end() || *next == served) return {};
  chosen_ = next - nodes.begin();
  last_complete_ = now;
  return change{(*next)->internal_id, reason};
}

}  // namespace dovetail::electrum
