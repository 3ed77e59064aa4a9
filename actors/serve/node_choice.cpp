#include "actors/serve/node_choice.hpp"

namespace dovetail::serve {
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

const std::string& network_of(const node_status& node) { return node.network; }
const std::string& network_of(const node_spec& node) { return node.network.name; }

}  // namespace

template <class Node>
std::vector<const Node*> node_choice::candidates(const std::vector<Node>& all) const {
  const auto preference = [&](const Node* node) { return std::ranges::find(names_, node->name); };
  std::vector<const Node*> found;
  for (const Node& node : all) {
    if (network_of(node) == network_ && (names_.empty() || preference(&node) != names_.end()))
      found.push_back(&node);
  }
  std::ranges::stable_sort(found, {}, preference);
  return found;
}

node_choice::node_choice(std::string network, std::vector<std::string> names,
                         const std::vector<node_spec>& nodes)
    : network_{std::move(network)}, names_{std::move(names)} {
  const auto found = candidates(nodes);
  if (found.empty()) return;
  node_ = found.front()->id;
  name_ = found.front()->name;
}

std::optional<std::string> node_choice::update(const sync_status& status, instant now) {
  const auto nodes = candidates(status.nodes);
  const node_status* served = nullptr;
  for (const node_status* node : nodes) {
    if (node->internal_id == node_) served = node;
    if (is_fit(node)) {
      fit_since_.try_emplace(node->name, now);
    } else {
      fit_since_.erase(node->name);
    }
  }
  if (is_sound(served)) last_complete_ = now;

  auto next = std::ranges::find_if(nodes, is_sound);
  std::string reason;
  if (const std::string_view trouble = trouble_of(served); !trouble.empty()) {
    if (next == nodes.end()) next = std::ranges::find_if(nodes, is_fit);
    if (next == nodes.end() && served == nullptr) next = nodes.begin();
    reason = node_ == 0 ? "it was added" : fmt::format("{} is {}", name_, trouble);
  } else if (now >= last_complete_ + arrival_time) {
    reason = name_ + " lacks blocks";
  } else {
    next = std::ranges::find_if(nodes, [&](const node_status* node) {
      return node == served || (is_sound(node) && node->tip_height >= served->tip_height &&
                                now >= fit_since_.at(node->name) + return_time);
    });
    reason = "it has recovered";
  }
  const node_status* chosen = next == nodes.end() ? served : *next;
  const node_id id = chosen == nullptr ? 0 : chosen->internal_id;
  if (std::exchange(node_, id) == id) return std::nullopt;
  name_ = chosen == nullptr ? "" : chosen->name;
  last_complete_ = now;
  return reason;
}

std::vector<std::string> network_choices::update(const sync_status& status, instant now) {
  for (const node_status& node : status.nodes) {
    const auto is_preferred_here = [&](const node_status& other) {
      return other.network == node.network && std::ranges::count(preferred_, other.name) > 0;
    };
    if (by_network_.contains(node.network)) continue;
    auto names = std::ranges::any_of(status.nodes, is_preferred_here) ? preferred_
                                                                      : std::vector<std::string>{};
    by_network_.emplace(node.network, node_choice{node.network, std::move(names), {}});
  }
  std::vector<std::string> moves;
  for (auto& [network, choice] : by_network_) {
    const bool had_node = choice.node() != 0;
    const auto reason = choice.update(status, now);
    if (reason && had_node && choice.node() != 0)
      moves.push_back(fmt::format("{}: {}", choice.name(), *reason));
  }
  return moves;
}

std::vector<std::string> network_choices::names() const {
  std::vector<std::string> chosen;
  for (const auto& [network, choice] : by_network_) chosen.push_back(choice.name());
  return chosen;
}

}  // namespace dovetail::serve
