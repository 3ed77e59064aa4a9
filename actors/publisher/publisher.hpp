#pragma once

#include <set>

#include "actors/shell/logic.hpp"

namespace dovetail {

/// Tells whoever watches the store what each commit changed. A commit's transactions are parsed
/// here, once for all watchers and off the writer's thread, and not at all while nobody watches.
///
/// It keeps no history. A watcher asks again after a restart of the publisher.
class publisher final : public actor_logic {
public:
  using accepts = msg::to_publisher;

  void receive(const message& body, turn& current) override { dispatch(*this, body, current); }
  nlohmann::json state() const override;

  static void handle(const msg::start& /*started*/, turn& /*current*/) {}
  void handle(const msg::commit_summary& summary, turn& current);
  void handle(const msg::watch_store& watch, turn& current);

private:
  std::set<actor_id> watchers_;
  std::int64_t commits_ = 0;
  std::int64_t published_ = 0;
};

}  // namespace dovetail
