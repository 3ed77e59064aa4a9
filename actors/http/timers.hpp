#pragma once

#include <functional>
#include <map>

#include "actors/shell/turn.hpp"

namespace dovetail::http {

/// What the actor has put off until later.
class timers {
public:
  using accepts = msg::to_http;
  using action = std::function<void(turn&)>;

  void after(duration delay, action due, turn& current) {
    const request_id id = next_.take();
    waiting_.emplace(id, std::move(due));
    current.after(*this, delay, msg::retry_due{id});
  }

  void fire(const msg::retry_due& due, turn& current) {
    if (const auto found = waiting_.extract(due.request)) found.mapped()(current);
  }

private:
  request_id next_ = request_id::first();
  std::map<request_id, action> waiting_;
};

}  // namespace dovetail::http
