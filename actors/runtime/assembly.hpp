#pragma once

#include "actors/admin/admin.hpp"
#include "actors/shell/ports.hpp"
#include "actors/shell/run_plan.hpp"
#include "storage/core/sync_reader.hpp"
#include "storage/write/writer.hpp"

namespace dovetail {

/// What a run, or a simulation of one, supplies to the edge actors.
struct surroundings {
  std::shared_ptr<storage::writer> store;
  std::function<std::unique_ptr<storage::sync_reader>()> open_reader;
  std::function<std::unique_ptr<socket_port>(post_function)> make_socket;
  std::function<std::unique_ptr<worker_port>(post_function)> make_worker;
  admin::reply_function admin_reply;
  /// Unset when nothing is served.
  std::function<std::unique_ptr<actor_logic>()> make_http;
  std::function<void(const sync_status&)> on_status;
};

/// Builds any actor's logic. `post` reaches that actor.
std::unique_ptr<actor_logic> make_logic(actor_id who, const run_plan& plan,
                                        const surroundings& world, actor_host& host,
                                        const post_function& post);

/// Gives each configured node its lasting id.
std::vector<node_spec> register_nodes(storage::writer& store, const config::settings& settings);

}  // namespace dovetail
