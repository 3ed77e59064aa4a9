#pragma once

#include "actors/serve/node_choice.hpp"
#include "storage/payments/node_picker.hpp"

namespace dovetail::http {

/// Chooses the node that streams of payments take on each network, and notes which are down.
class payment_nodes {
public:
  /// `subject` is what the log says has moved to another node.
  payment_nodes(std::vector<std::string> preferred, std::string subject)
      : choices_{std::move(preferred)}, subject_{std::move(subject)} {}

  /// Returns whether streams should take a step, since none of this comes with a commit.
  bool follow(const sync_status& status, turn& current) {
    for (const std::string& move : choices_.update(status, current.now()))
      current.info("{} now come from node {}", subject_, move);
    payments::node_advice advice{choices_.names()};
    std::vector<std::string> behind;
    for (const node_status& node : status.nodes) {
      if (node.state == link_state::down) advice.down.push_back(node.name);
      if (node.behind) behind.push_back(node.name);
    }
    const bool is_news =
        advice.chosen != advice_.chosen || advice.down != advice_.down || behind != behind_;
    advice_ = std::move(advice);
    behind_ = std::move(behind);
    return is_news;
  }

  const payments::node_advice& advice() const { return advice_; }

private:
  serve::network_choices choices_;
  std::string subject_;
  payments::node_advice advice_;
  std::vector<std::string> behind_;
};

}  // namespace dovetail::http
