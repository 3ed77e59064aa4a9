#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "messages/chain/text.hpp"
#include "messages/figures.hpp"
#include "tools/cli/doctor/host_checks.hpp"
#include "tools/cli/doctor/node_checks.hpp"
#include "tools/cli/doctor/serving_checks.hpp"
#include "tools/cli/run_sources.hpp"
#include "tools/cli/terminal/output.hpp"

namespace dovetail::cli {
namespace {

struct doctor_arguments : run_sources {
  bool json = false;
};

const char* name_of(severity level) {
  constexpr std::array names{"ok", "unknown", "warning", "problem"};
  return names.at(static_cast<std::size_t>(level));
}

/// The nodes of one network share their blocks.
std::optional<std::int64_t> block_bytes_of(const config::settings& settings,
                                           const std::vector<node_report>& nodes) {
  std::map<std::string, std::optional<std::int64_t>> by_network;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    auto& largest = by_network[settings.nodes[at].network.name];
    largest = std::max(largest, nodes[at].block_bytes);
  }
  std::int64_t total = 0;
  for (const auto& [name, size] : by_network) {
    if (!size) return std::nullopt;
    total += *size;
  }
  return total;
}

nlohmann::ordered_json findings_json(const findings& found) {
  auto list = nlohmann::ordered_json::array();
  for (const finding& each : found)
    list.push_back({{"check", each.check}, {"level", name_of(each.level)}, {"text", each.text}});
  return list;
}

void print_findings(const std::string& heading, const findings& found) {
  print_line(printable(heading));
  for (const finding& each : found) {
    print_line(
        fmt::format("  {:7}  {:11}  {}", name_of(each.level), each.check, printable(each.text)));
  }
}

void print_node_report(const config::node_settings& node, const node_report& report) {
  print_findings(fmt::format("Node {} at {}", node.name, to_string(node.address)), report.found);
  if (!report.lines_to_add.empty()) {
    print_line(fmt::format("  Add this to its {}.conf, and restart it:",
                           node.network.family == chain_family::ltc ? "litecoin" : "bitcoin"));
  }
  for (const std::string& line : report.lines_to_add) print_line("    " + line);
  if (report.address_to_use) {
    print_line("  Unless the file has a bind line, add bind=0.0.0.0 to keep its usual port open.");
    print_line(
        fmt::format("  Then give Dovetail the node's address as {}.", *report.address_to_use));
  }
  print_line();
}

int run_doctor(const doctor_arguments& arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  run_sources sources = arguments;
  if (!sources.database) sources.database = service_database(sources.config_file);
  const config::settings settings = sources.settings();
  if (::isatty(STDERR_FILENO) != 0) print_notice("asking the nodes; a long chain takes a minute");
  const std::vector<node_report> nodes = check_nodes(settings);
  chain_sizes sizes{block_bytes_of(settings, nodes)};
  for (const node_report& node : nodes) sizes.freed_bytes += node.freed_bytes;
  findings host = check_host(settings, sizes);
  check_serving(settings, host);
  const auto count = [&](severity level) {
    std::int64_t total = std::ranges::count(host, level, &finding::level);
    for (const node_report& node : nodes)
      total += std::ranges::count(node.found, level, &finding::level);
    return total;
  };
  const std::int64_t problems = count(severity::problem);
  end_quietly_on_closed_pipe();
  if (arguments.json) {
    auto listed = nlohmann::ordered_json::array();
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      listed.push_back({{"name", settings.nodes[at].name},
                        {"findings", findings_json(nodes[at].found)},
                        {"lines_to_add", nodes[at].lines_to_add},
                        {"address_to_use", nodes[at].address_to_use
                                               ? nlohmann::ordered_json(*nodes[at].address_to_use)
                                               : nullptr}});
    }
    print_json({{"ready", problems == 0}, {"nodes", listed}, {"machine", findings_json(host)}});
  } else {
    for (std::size_t at = 0; at < nodes.size(); ++at)
      print_node_report(settings.nodes[at], nodes[at]);
    print_findings("This machine", host);
    print_line(fmt::format("\n{}: {}, {}.", problems == 0 ? "Ready to run" : "Not ready",
                           counted(problems, "problem"),
                           counted(count(severity::warning), "warning")));
    flush_output();
  }
  return problems == 0 ? success : failure;
}

void declare_doctor(command root) {
  const auto arguments = std::make_shared<doctor_arguments>();
  command line = root.subcommand(
      "doctor", "Check the nodes, disk and ports that a run would use, and say what to change",
      {"dovetail doctor --node home:127.0.0.1:8333:bch-mainnet",
       "dovetail doctor --config dovetail.toml --json"});
  arguments->declare(line).flag("--json", arguments->json, "Print JSON").action([arguments] {
    return run_doctor(*arguments);
  });
}

const registration doctor_command{12, declare_doctor};

}  // namespace
}  // namespace dovetail::cli
