#pragma once

// What an actor is made from.

#include "actors/shell/logic.hpp"
#include "actors/shell/ports.hpp"
#include "actors/shell/run_plan.hpp"

namespace dovetail {
namespace ledger {
class builder;
}
namespace net {
class server_port;
}
namespace postgres {
class feed_port;
}
namespace serve {
class allowances;
class read_port;
}  // namespace serve
namespace storage {
class sync_reader;
class writer;
}  // namespace storage
namespace webhooks {
class courier;
}

/// What a run, or a simulation of one, supplies to the edge actors.
struct surroundings {
  std::shared_ptr<storage::writer> store;
  std::function<std::unique_ptr<storage::sync_reader>()> open_reader;
  std::function<std::unique_ptr<ledger::builder>()> open_ledger;
  /// Unset without `[postgres]`.
  std::function<std::shared_ptr<postgres::feed_port>()> open_feed;
  std::function<std::shared_ptr<webhooks::courier>(const config::webhook_settings&)> make_courier;
  std::function<std::unique_ptr<socket_port>(socket_port::events)> make_socket;
  /// Unset if no node has RPC settings.
  std::function<std::unique_ptr<rpc_port>(rpc_port::events)> make_rpc;
  std::function<std::unique_ptr<worker_port>(worker_port::events, worker_priority)> make_worker;
  std::function<std::shared_ptr<net::server_port>(client_events)> serve_admin;
  /// Each of these two is unset when its protocol is not served.
  std::function<std::shared_ptr<net::server_port>(client_events)> serve_http;
  std::function<std::vector<std::shared_ptr<net::server_port>>(client_events)> serve_electrum;
  serve::read_port* reads = nullptr;
  serve::allowances* allowances = nullptr;
  std::function<void(const sync_status&)> on_status;
  /// For what is shown or stored. No message may depend on it, or a replay would differ.
  std::function<wall_time()> wall_clock = std::chrono::system_clock::now;
};

struct actor_setting {
  actor_id self;
  const run_plan& plan;
  const surroundings& world;
  /// These two are missing in a replay, which makes only deciding actors.
  actor_host* host = nullptr;
  post_function post;

  /// For the ports of the actor being made.
  template <class Logic>
  poster<typename Logic::accepts> poster_for() const {
    return poster<typename Logic::accepts>{post};
  }
};

#define DOVETAIL_DECLARE_MAKER(name, ...) \
  std::unique_ptr<actor_logic> make_##name(const actor_setting& setting);
DOVETAIL_ACTORS(DOVETAIL_DECLARE_MAKER)
#undef DOVETAIL_DECLARE_MAKER

/// Builds any actor's logic.
std::unique_ptr<actor_logic> make_logic(const actor_setting& setting);

}  // namespace dovetail
