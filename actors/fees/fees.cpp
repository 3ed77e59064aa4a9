#include "actors/fees/fees.hpp"

namespace dovetail {

void fees::handle(const msg::start& started, turn& current) {
  for (const node_spec& node : started.nodes) handle(msg::node_added{node}, current);
}

void fees::handle(const msg::node_added& added, turn& /*current*/) {
  const node_spec& node = added.node;
  names_[node.id] = node.name;
  rpc_line* line = nullptr;
  if (const auto* set = rpc_settings_of(*settings_, node)) {
    line = &lines_.try_emplace(node.id, *rpc_, node, *set, "fees are estimated without it")
                .first->second;
  }
  advisors_.try_emplace(node.id, node, store_).first->second.begin(line);
}

void fees::handle(const msg::node_removed& removed, turn& /*current*/) {
  names_.erase(removed.node);
}

fee_advisor* fees::advisor_of(node_id node) {
  return names_.contains(node) ? &advisors_.at(node) : nullptr;
}

void fees::handle(const msg::relay_terms& terms, turn& /*current*/) {
  if (fee_advisor* advisor = advisor_of(terms.node)) advisor->note_terms(terms);
}

void fees::handle(const msg::estimate_fee& asked, turn& current) {
  if (fee_advisor* advisor = advisor_of(asked.node)) return advisor->estimate(asked, current);
  current.offer(asked.asker, msg::fee_estimated{asked.request});
}

void fees::handle(const msg::describe_policy& asked, turn& current) {
  if (fee_advisor* advisor = advisor_of(asked.node)) return advisor->describe(asked, current);
  current.offer(asked.asker, msg::policy_described{asked.request});
}

void fees::handle(const msg::measure_mempool& asked, turn& current) {
  if (fee_advisor* advisor = advisor_of(asked.node)) return advisor->measure(asked, current);
  current.offer(asked.asker,
                msg::mempool_measured{asked.request,
                                      {std::make_shared<const mempool_rates>()},
                                      fmt::format("no followed node has the id {}", asked.node)});
}

void fees::handle(const msg::rpc_finished& finished, turn& current) {
  lines_.at(finished.node).finish(finished, current);
}

void fees::handle(const msg::read_finished& finished, turn& current) {
  store_.finish(finished, current);
}

nlohmann::json fees::state() const {
  auto nodes = nlohmann::json::array();
  for (const auto& [id, name] : names_) {
    const fee_advisor& advisor = advisors_.at(id);
    nodes.push_back({{"name", name},
                     {"fee_filter", to_json(advisor.filter())},
                     {"rpc_problem", advisor.rpc_problem()}});
  }
  return {{"nodes", nodes}};
}

std::unique_ptr<actor_logic> make_fees(const actor_setting& setting) {
  const auto post = setting.poster_for<fees>();
  const surroundings& world = setting.world;
  return std::make_unique<fees>(setting.plan.settings,
                                world.make_rpc ? world.make_rpc(post) : nullptr, world, post);
}

}  // namespace dovetail
