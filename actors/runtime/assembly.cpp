#include "actors/runtime/assembly.hpp"

#include "actors/decoder/decoder.hpp"
#include "actors/node_connection/node_connection.hpp"
#include "actors/runtime/deciders.hpp"
#include "actors/store_reader/store_reader.hpp"
#include "actors/store_writer/store_writer.hpp"
#include "actors/supervisor/supervisor.hpp"

namespace dovetail {

std::unique_ptr<actor_logic> make_logic(actor_id who, const run_plan& plan,
                                        const surroundings& world, actor_host& host,
                                        const post_function& post) {
  switch (who.kind) {
    case actor_kind::supervisor:
      return std::make_unique<supervisor>(host, plan.decoders, static_cast<bool>(world.make_http));
    case actor_kind::decoder:
      return std::make_unique<decoder>();
    case actor_kind::store_writer:
      return std::make_unique<store_writer>(world.store, world.make_worker(post));
    case actor_kind::store_reader:
      return std::make_unique<store_reader>(world.open_reader());
    case actor_kind::node_connection:
      return std::make_unique<node_connection>(world.make_socket(post));
    case actor_kind::admin:
      return std::make_unique<admin>(plan.settings.networks, world.admin_reply);
    case actor_kind::http:
      return world.make_http();
    default:
      return make_decider(who.kind, plan, world.on_status);
  }
}

std::vector<node_spec> register_nodes(storage::writer& store, const config::settings& settings) {
  std::vector<node_spec> nodes;
  nodes.reserve(settings.nodes.size());
  for (const auto& node : settings.nodes) {
    nodes.emplace_back(spec_of(node)).id = store.register_node(node.name, node.network);
  }
  return nodes;
}

}  // namespace dovetail
