#pragma once

#include <map>

#include "actors/shell/turn.hpp"

namespace dovetail::serve {

/// Which node answers for a network. A node is *fit* if it is connected, in touch and not behind,
/// and *sound* if its history is complete too.
///
/// 1. A node that is down, behind, out of touch or removed gives way to the first that is sound, or
///    else to the first that is fit. With neither, it stays, and a removed one gives way to any.
/// 2. One that has lacked blocks for `arrival_time` gives way to the first that is sound.
/// 3. A preferred node comes back once it has been fit for `return_time`, by when its mempool is
///    listed, if it is sound and its tip is no lower.
class node_choice {
public:
  /// How long blocks may take to follow their headers before the node counts as lacking them.
  static constexpr duration arrival_time = 20s;
  static constexpr duration return_time = 30s;

  /// `names` are in order of preference. With none, every node of the network is a candidate, in
  /// the order of their adding. It starts with the first candidate among `nodes`.
  node_choice(std::string network, std::vector<std::string> names,
              const std::vector<node_spec>& nodes);

  /// 0 and empty while there is no candidate.
  node_id node() const { return node_; }
  const std::string& name() const { return name_; }

  /// Returns the reason if the choice has changed.
  std::optional<std::string> update(const sync_status& status, instant now);

private:
  template <class Node>
  std::vector<const Node*> candidates(const std::vector<Node>& all) const;

  std::string network_;
  std::vector<std::string> names_;
  node_id node_ = 0;
  std::string name_;
  std::map<std::string, instant> fit_since_;
  instant last_complete_{};
};

/// A `node_choice` for each network that a status names.
class network_choices {
public:
  /// `preferred` may name nodes of any networks. A network that it leaves out has all its nodes as
  /// candidates.
  explicit network_choices(std::vector<std::string> preferred) : preferred_{std::move(preferred)} {}

  /// Returns "NAME: the reason" for each node that has taken over from another.
  std::vector<std::string> update(const sync_status& status, instant now);
  std::vector<std::string> names() const;
  const std::map<std::string, node_choice>& by_network() const { return by_network_; }

private:
  std::vector<std::string> preferred_;
  std::map<std::string, node_choice> by_network_;
};

}  // namespace dovetail::serve
