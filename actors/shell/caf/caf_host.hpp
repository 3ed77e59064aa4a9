#pragma once

#include "actors/shell/logic.hpp"
#include "actors/shell/ports.hpp"
#include "messages/trace/file.hpp"

namespace dovetail {

/// Runs each actor as a typed CAF actor. This folder is the only one that includes CAF.
class caf_host : public actor_host {
public:
  using factory = std::function<std::unique_ptr<actor_logic>(actor_id, actor_host&, post_function)>;

  /// Starts the supervisor, which waits for `start`. `recorder` may be null.
  static std::unique_ptr<caf_host> create(std::int32_t threads, factory make,
                                          trace::recorder* recorder);

  /// From any thread. A message to an actor that is not running is lost.
  virtual void send(actor_id to, const message& body) = 0;
  /// Waits for `finish`, then for every actor to end.
  virtual msg::stop wait() = 0;
};

}  // namespace dovetail
