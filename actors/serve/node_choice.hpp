#pragma once

#include <map>

#include "actors/shell/turn.hpp"

namespace dovetail::electrum {

/// Which of several nodes a server answers for. A node is *fit* if it is connected, in touch and
/// not behind, and *sound* if its history is complete too.
///
/// 1. A node that is down, behind, out of touch or removed gives way to the first that is sound, or
///    else to the first that is fit. With neither, it stays.
/// 2. One that has lacked blocks for `arrival_time` gives way to the first that is sound.
/// 3. A preferred node comes back once it has been fit for `return_time`, by when its mempool is
///    listed, if it is sound and its tip is no lower.
class node_choice {
public:
  static constexpr duration return_time = 30s;

  /// `names` are in order of preference, and it starts with the first.
  explicit node_choice(std::vector<std::string> names) : names_{std::move(names)} {}

  const std::string& name() const { return names_[chosen_]; }

  struct change {
    node_id node = 0;
    std::string reason;
  };
  std::optional<change> update(const sync_status& status, instant now);

private:
  std::vector<std::string> names_;
  std::size_t chosen_ = 0;
  std::map<std::string, instant> fit_since_;
  instant last_complete_{};
};

}  // namespace dovetail::electrum
