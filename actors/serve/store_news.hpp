#pragma once

#include "actors/shell/turn.hpp"

namespace dovetail::serve {

/// An actor's one subscription to the publisher, however many of its parts want news of commits.
/// The first `store_changed` after it begins says that everything has changed.
class store_news {
public:
  /// Begins or ends the subscription if that is needed. It may be called in every turn.
  void keep_for(std::size_t listeners, turn& current) {
    const bool is_wanted = listeners > 0;
    if (std::exchange(is_on_, is_wanted) != is_wanted)
      current.send(to::publisher, msg::watch_store{current.self(), is_wanted});
  }

  /// A publisher that has restarted knows no subscribers, and has lost what came meanwhile.
  void renew_after(const msg::actor_restarted& restarted, turn& current) const {
    if (is_on_ && restarted.who == to::publisher)
      current.send(to::publisher, msg::watch_store{current.self()});
  }

private:
  bool is_on_ = false;
};

}  // namespace dovetail::serve
