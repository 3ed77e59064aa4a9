#include "actors/node_pruner/node_pruner.hpp"

namespace dovetail {

node_pruner::node_pruner(const actor_setting& setting)
    : settings_{&setting.plan.settings},
      rpc_{setting.world.make_rpc ? setting.world.make_rpc(setting.poster_for<node_pruner>())
                                  : nullptr},
      store_{*setting.world.reads, setting.poster_for<node_pruner>()} {}

void node_pruner::receive(const message& body, turn& current) {
  dispatch(*this, body, current);
  if (has_begun_) {
    for (auto& [id, node] : steps_) node.pursue(current);
  }
  store_.flush();
}

void node_pruner::handle(const msg::start& started, turn& current) {
  for (const node_spec& node : started.nodes) {
    handle(msg::node_added{node}, current);
    if (!node.prune_tag.empty())
      steps_.try_emplace(node.id, node, lines_.at(node.id), store_).first->second.report(current);
  }
  if (!steps_.empty()) current.after(*this, tick_interval, msg::tick{});
}

void node_pruner::handle(const msg::tick& /*tick*/, turn& current) {
  has_begun_ = true;
  current.after(*this, tick_interval, msg::tick{});
}

void node_pruner::handle(const msg::actor_restarted& restarted, turn& current) {
  if (restarted.who.kind != actor_kind::monitor) return;
  for (const auto& [id, node] : steps_) node.report(current);
}

void node_pruner::handle(const msg::node_added& added, turn& /*current*/) {
  const node_spec& node = added.node;
  if (const auto* set = rpc_settings_of(*settings_, node)) {
    lines_.try_emplace(node.id, *rpc_, node, *set,
                       node.prune_tag.empty() ? "its oldest block is found by trying"
                                              : "the node is not pruned for now");
  }
}

void node_pruner::handle(const msg::node_removed& removed, turn& /*current*/) {
  if (const auto found = steps_.find(removed.node); found != steps_.end()) found->second.stop();
}

void node_pruner::handle(const msg::committed& commit, turn& /*current*/) {
  for (const node_progress& progress : commit.progress) {
    if (const auto found = steps_.find(progress.node); found != steps_.end())
      found->second.plan().note_store(progress, commit.disk.file_bytes);
  }
}

void node_pruner::handle(const msg::find_reach& asked, turn& current) {
  const auto line = lines_.find(asked.node);
  if (line == lines_.end()) return;
  const auto read = [node = asked.node](std::string_view body, turn& then) {
    then.send(to::scheduler, msg::reach_found{node, rpc::read_storage(body).first_kept});
  };
  line->second.submit({rpc::storage_request(), read, [](turn& /*then*/) {}}, current);
}

void node_pruner::handle(const msg::rpc_finished& finished, turn& current) {
  lines_.at(finished.node).finish(finished, current);
}

void node_pruner::handle(const msg::read_finished& finished, turn& current) {
  store_.finish(finished, current);
}

nlohmann::json node_pruner::state() const {
  auto nodes = nlohmann::json::array();
  for (const auto& [id, node] : steps_) {
    nodes.push_back(to_json(node.reported()));
    nodes.back()["node"] = id;
  }
  return {{"nodes", nodes}};
}

std::unique_ptr<actor_logic> make_node_pruner(const actor_setting& setting) {
  return std::make_unique<node_pruner>(setting);
}

}  // namespace dovetail
