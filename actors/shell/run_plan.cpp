#include "actors/shell/run_plan.hpp"

#include <fmt/format.h>

#include <random>

namespace dovetail {

node_spec spec_of(const config::node_settings& node) {
  node_spec spec{0, node.name, node.address.host, node.address.port, node.network, node.pruned};
  if (node.prune_behind) spec.prune_tag = fmt::format("{:08x}", std::random_device{}());
  return spec;
}

nlohmann::json plan_to_json(const run_plan& plan) {
  const config::settings& settings = plan.settings;
  auto nodes = nlohmann::json::array();
  for (const auto& node : settings.nodes) {
    nodes.push_back({{"name", node.name},
                     {"address", to_string(node.address)},
                     {"network", node.network.name},
                     {"pruned", node.pruned}});
  }
  return {{"nodes", nodes},
          {"target_bytes", settings.buffer.target_bytes},
          {"chunk_blocks", settings.scan.chunk_blocks},
          {"recent_blocks", settings.scan.recent_blocks},
          {"newest_first", settings.scan.tails_order == config::scan_order::newest_first},
          {"start_height", settings.scan.start_height},
          {"keep_blocks", settings.scan.keep_blocks},
          {"stall_ms", settings.download.stall.count()},
          {"give_up_ms", settings.download.give_up.count()},
          {"reconcile_ms", settings.mempool.reconcile.count()},
          {"postgres", settings.postgres.has_value()},
          {"electrum", !settings.electrum.empty()},
          {"webhooks", !settings.webhooks.empty()},
          {"decoders", plan.decoders},
          {"until_synced", plan.until_synced},
          {"until_settled", plan.until_settled},
          {"log_progress", plan.log_progress}};
}

run_plan plan_from_json(const nlohmann::json& stored) {
  const auto time = [&](const char* key) {
    return std::chrono::milliseconds{stored.at(key).get<std::int64_t>()};
  };
  run_plan plan;
  config::settings& settings = plan.settings;
  settings.buffer.target_bytes = stored.at("target_bytes");
  settings.scan = {stored.at("chunk_blocks"), stored.at("recent_blocks"),
                   stored.at("newest_first").get<bool>() ? config::scan_order::newest_first
                                                         : config::scan_order::oldest_first,
                   stored.at("start_height"), stored.at("keep_blocks")};
  settings.download = {time("stall_ms"), time("give_up_ms")};
  settings.mempool.reconcile = time("reconcile_ms");
  if (stored.value("postgres", false)) settings.postgres.emplace();
  if (stored.value("electrum", false)) settings.electrum.emplace_back();
  if (stored.value("webhooks", false)) settings.webhooks.emplace_back();
  plan.decoders = std::clamp(stored.at("decoders").get<std::int32_t>(), 1, 1024);
  plan.until_synced = stored.at("until_synced");
  plan.until_settled = stored.value("until_settled", false);
  plan.log_progress = stored.at("log_progress");
  return plan;
}

}  // namespace dovetail
