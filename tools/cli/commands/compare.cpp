#include <fmt/format.h>

#include "tools/cli/reading.hpp"

namespace dovetail::cli {
namespace {

std::string relation_text(const json& pair) {
  const json& left = pair["nodes"][0];
  const json& right = pair["nodes"][1];
  const std::string fork =
      fmt::format("block {} ({})", text_of(pair["fork_height"]), text_of(pair["fork_hash"]));
  if (pair["same_tip"].get<bool>()) return "the same tip";
  if (left["blocks_past_fork"] != 0 && right["blocks_past_fork"] != 0) {
    return fmt::format("forked after {}, by {} and {} blocks", fork,
                       text_of(left["blocks_past_fork"]), text_of(right["blocks_past_fork"]));
  }
  const json& ahead = left["blocks_past_fork"] != 0 ? left : right;
  return fmt::format("one chain up to {}, then {} is ahead by {}", fork,
                     text_of(ahead["node_name"]), text_of(ahead["blocks_past_fork"]));
}

void print_pair(const json& pair) {
  print_line();
  table heading;
  heading.add({fmt::format("{} and {}: {}", text_of(pair["nodes"][0]["node_name"]),
                           text_of(pair["nodes"][1]["node_name"]), relation_text(pair))});
  heading.print();
  table differences;
  for (const auto& side : pair["nodes"]) {
    const std::string label = fmt::format("only in {}'s mempool", text_of(side["node_name"]));
    for (const auto& txid : side["mempool_only"]) differences.add({label, text_of(txid)});
    const auto more = side["mempool_only_count"].get<std::size_t>() - side["mempool_only"].size();
    if (more > 0) differences.add({label, fmt::format("{} more; --limit shows them", more)});
  }
  differences.print("  ");
}

void show_comparison(const reading_options& options, query::reader& source,
                     const query::context& asked) {
  const json answer = query::comparison_answer(source, asked);
  if (options.json) return print_json(answer);
  table nodes{{"node", "network", "height", "tip", "mempool", "chain"}};
  for (const auto& node : answer["nodes"]) {
    nodes.add({text_of(node["node_name"]), text_of(node["network"]), text_of(node["tip_height"]),
               text_of(node["tip_hash"]), text_of(node["mempool_count"]), completeness_text(node)});
  }
  nodes.print();
  for (const auto& pair : answer["pairs"]) print_pair(pair);
}

void declare_compare(command root) {
  const auto options = std::make_shared<reading_options>();
  auto line = root.subcommand("compare", "Show where the nodes' chains and mempools differ",
                              {"dovetail compare", "dovetail compare --json"});
  line.option("--limit", options->limit, "N",
              "Mempool differences to list for each node (default: 20; all in JSON)");
  options->declare(line);
  line.action(
      [options] { return run_reading(*options, std::bind_front(show_comparison, *options)); });
}

const registration compare_command{46, declare_compare};

}  // namespace
}  // namespace dovetail::cli
