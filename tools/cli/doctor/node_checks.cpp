#include "tools/cli/doctor/node_checks.hpp"

#include <fmt/format.h>

#include <future>

#include "actors/node_pruner/prune_needs.hpp"
#include "messages/figures.hpp"
#include "messages/standing.hpp"
#include "tools/cli/doctor/node_survey.hpp"

namespace dovetail::cli {
namespace {

finding network_finding(const config::node_settings& node, const node_survey& seen) {
  if (!seen.header_problem.empty()) return {"network", severity::problem, seen.header_problem};
  if (seen.gives_headers) return {"network", severity::ok, "it is on " + node.network.name};
  return {"network", severity::warning,
          "it gives no headers, as nodes do during their initial sync unless Dovetail has "
          "the noban permission"};
}

node_facts facts_of(const config::node_settings& node, const node_survey& seen) {
  return {.network = node.network.name,
          .tip_height = seen.tip_height.value_or(-1),
          .condition = {.tip_time = seen.tip_time,
                        .max_tip_age_hours = node.network.max_tip_age_hours}};
}

finding tip_finding(const node_survey& seen, const node_standing& standing) {
  if (!seen.tip_height) return {"tip", severity::unknown, "its headers took too long to come"};
  const std::string height = "height " + with_separators(*seen.tip_height);
  if (standing.behind) {
    return {"tip", severity::warning,
            fmt::format("at {} it is {}: it may still be syncing, or have no peers", height,
                        to_string(standing))};
  }
  const auto age = standing.tip_age_seconds;
  return {"tip", severity::ok, age ? height + ", " + time_in_words(*age) + " old" : height};
}

finding pruning_finding(const node_survey& seen, block_height floor, bool has_full_neighbour) {
  if (!seen.block_problem.empty()) return {"pruning", severity::warning, seen.block_problem};
  if (!seen.pruned) return {"pruning", severity::ok, "it keeps every block"};
  if (seen.first_served == 0 && seen.kept)
    return {"pruning", severity::ok, "it can be pruned, but still has every block"};
  if (seen.first_served <= floor)
    return {"pruning", severity::ok, "it is pruned, but has all the blocks that are wanted"};
  if (has_full_neighbour)
    return {"pruning", severity::ok, "it is pruned, but another node has the older blocks"};
  return {"pruning", severity::warning,
          fmt::format("it is pruned, so blocks under {0} may be missing unless they are saved "
                      "already: add a full node, or set start_height = {0} under [scan]",
                      seen.first_served)};
}

void check_prune_behind(const node_survey& seen, node_report& report) {
  constexpr auto check = "pruning";
  if (!seen.kept)
    return report.found.push_back({check, severity::problem, "prune_behind needs RPC to work"});
  const auto storage_lack = lack_in_storage(*seen.kept);
  const auto peer_lack = lack_in_peers(seen.permissions.listed);
  for (const auto& lack : {storage_lack, peer_lack}) {
    if (lack) report.found.push_back({check, severity::problem, *lack});
  }
  if (storage_lack) report.lines_to_add.insert(report.lines_to_add.end(), {"prune=1", "txindex=0"});
  report.found.push_back(
      {check, severity::ok,
       "the node will delete the blocks that Dovetail has. It can then have no txindex, rescan no "
       "wallet's past, and serve no history to other nodes; the store is the only copy, so back "
       "it up"});
  if (!storage_lack && !peer_lack) report.freed_bytes = seen.kept->bytes;
}

finding permission_finding(const node_permissions& seen) {
  const std::array<std::pair<const char*, std::optional<bool>>, 3> all{
      {{"mempool", seen.mempool}, {"noban", seen.noban}, {"forcerelay", seen.forcerelay}}};
  std::vector<std::string> parts;
  const auto name_those = [&](std::optional<bool> wanted, const char* heading) {
    std::vector<const char*> names;
    for (const auto& [name, given] : all) {
      if (given == wanted) names.push_back(name);
    }
    if (!names.empty()) parts.push_back(fmt::format("{} {}", heading, fmt::join(names, ", ")));
  };
  name_those(true, "Dovetail has");
  name_those(false, "Dovetail lacks");
  name_those(std::nullopt, "it announced too little to show");
  if (seen.mempool == false) parts.emplace_back("transactions from before it connects are missed");
  if (seen.noban == false) parts.emplace_back("new ones arrive some seconds late");
  const bool lacks_one = seen.mempool == false || seen.noban == false;
  if (!lacks_one && !seen.problem.empty()) return {"permissions", severity::warning, seen.problem};
  const severity level = lacks_one                    ? severity::warning
                         : seen.mempool && seen.noban ? severity::ok
                                                      : severity::unknown;
  return {"permissions", level, fmt::format("{}", fmt::join(parts, "; "))};
}

/// For a node without RPC.
finding broadcast_finding(const config::settings& settings, const config::node_settings& node,
                          const node_survey& seen) {
  const bool is_offered = (settings.http.listen && settings.http.broadcast) ||
                          std::ranges::any_of(settings.electrum, std::identity{},
                                              &config::electrum_settings::broadcast);
  const bool lacks_history =
      seen.pruned || settings.scan.start_height > 0 || settings.scan.keep_blocks > 0;
  std::vector<const char*> troubles;
  if (node.network.family != chain_family::bch)
    troubles.push_back("the node gives no reason for a refusal, and no estimate of fees");
  if (seen.permissions.forcerelay != true)
    troubles.push_back("without forcerelay, a payment that did not spread cannot be sent again");
  if (lacks_history && !settings.broadcast.allow_unknown_fee) {
    troubles.push_back(
        "a payment from a block that is not saved is not sent, unless broadcast.allow_unknown_fee "
        "is set");
  }
  if (troubles.empty()) return {"broadcasts", severity::ok, "they go by P2P"};
  return {"broadcasts", is_offered ? severity::warning : severity::ok,
          fmt::format("if you broadcast, set rpc under [[node]]: by P2P, {}",
                      fmt::join(troubles, "; "))};
}

// Tor's peers reach a node from its own machine, so permissions by that address would be theirs
// too.
void advise_permissions(const config::node_settings& node, const node_survey& seen,
                        node_report& report) {
  const node_permissions& has = seen.permissions;
  const bool is_enough = has.mempool != false && has.noban != false &&
                         (has.forcerelay == true || (node.rpc && has.mempool && has.noban));
  if (is_enough || seen.own_address.empty()) return;
  constexpr auto wanted = "noban,mempool,relay,forcerelay";
  if (!seen.own_address.starts_with("127.") && seen.own_address != "::1") {
    report.lines_to_add.push_back(fmt::format("whitelist={}@{}", wanted, seen.own_address));
    return;
  }
  // Nodes keep the port after their usual one for Tor.
  const int step = node.address.port < 65'534 ? 2 : -2;
  const auto port = static_cast<std::uint16_t>(node.address.port + step);
  report.address_to_use = to_string(config::endpoint{seen.own_address, port});
  report.lines_to_add.push_back(fmt::format("whitebind={}@{}", wanted, *report.address_to_use));
}

node_report report_on(std::size_t which, const config::settings& settings,
                      const std::vector<node_survey>& surveys) {
  const config::node_settings& node = settings.nodes[which];
  const node_survey& seen = surveys[which];
  node_report report{.block_bytes = seen.block_bytes};
  findings& found = report.found;
  std::vector<node_facts> all;
  bool has_full_neighbour = false;
  for (std::size_t at = 0; at < surveys.size(); ++at) {
    all.push_back(facts_of(settings.nodes[at], surveys[at]));
    has_full_neighbour |=
        all.back().network == node.network.name && surveys[at].tip_height && !surveys[at].pruned;
  }

  if (!seen.connection_problem.empty()) {
    found.push_back({"connection", severity::problem, seen.connection_problem});
    if (!seen.listens) report.lines_to_add.emplace_back("listen=1");
  } else {
    found.push_back({"connection", severity::ok, "it answers as " + seen.user_agent});
    found.push_back(network_finding(node, seen));
    if (seen.gives_headers && seen.header_problem.empty()) {
      found.push_back(
          tip_finding(seen, judge_standing(all[which], all, std::chrono::system_clock::now())));
    }
    // What such a node has deleted is in the store, or else a run says that it is not.
    const bool is_pruned_behind = node.prune_behind && std::filesystem::exists(settings.database);
    if (seen.tip_height && !is_pruned_behind) {
      found.push_back(
          pruning_finding(seen, settings.scan.floor_under(*seen.tip_height), has_full_neighbour));
    }
    found.push_back(permission_finding(seen.permissions));
    if (!node.rpc) found.push_back(broadcast_finding(settings, node, seen));
    if (!seen.takes_transactions) {
      found.push_back({"relay", severity::warning,
                       "it takes no transactions from peers, so its mempool is all but empty"});
      report.lines_to_add.emplace_back("blocksonly=0");
    }
  }
  advise_permissions(node, seen, report);
  if (node.prune_behind && seen.connection_problem.empty()) check_prune_behind(seen, report);
  if (node.rpc) {
    found.push_back(seen.rpc_problem.empty() ? finding{"rpc", severity::ok, "it takes the login"}
                                             : finding{"rpc", severity::warning, seen.rpc_problem});
  }
  return report;
}

}  // namespace

std::vector<node_report> check_nodes(const config::settings& settings) {
  std::vector<std::future<node_survey>> visits;
  visits.reserve(settings.nodes.size());
  for (const config::node_settings& node : settings.nodes)
    visits.push_back(std::async(std::launch::async, survey_node, node, settings.scan));
  std::vector<node_survey> surveys;
  surveys.reserve(visits.size());
  for (auto& visit : visits) surveys.push_back(visit.get());
  std::vector<node_report> reports;
  reports.reserve(surveys.size());
  for (std::size_t at = 0; at < surveys.size(); ++at)
    reports.push_back(report_on(at, settings, surveys));
  return reports;
}

}  // namespace dovetail::cli
