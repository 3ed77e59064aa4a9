#include <fmt/format.h>

#include "tools/cli/reading.hpp"

namespace dovetail::cli {
namespace {

struct block_options : reading_options {
  std::string block;
  bool raw = false;
};

void print_block(const json& block, bool has_weight) {
  table facts;
  facts.add({"hash", text_of(block["hash"])});
  facts.add({"height", text_of(block["height"])});
  facts.add({"time", time_text(block["timestamp"].get<std::int64_t>())});
  facts.add({"previous", text_of(block["previous_block_hash"])});
  facts.add({"merkle root", text_of(block["merkle_root"])});
  facts.add({"version", fmt::format("0x{:08x}", block["version"].get<std::uint32_t>())});
  facts.add({"bits", fmt::format("0x{:08x}", block["bits"].get<std::uint32_t>())});
  facts.add({"nonce", text_of(block["nonce"])});
  facts.add({"size", text_of(block["size_bytes"]) + " bytes"});
  if (has_weight) {
    facts.add({"virtual size", text_of(block["virtual_size"]) + " vbytes"});
    facts.add({"weight", text_of(block["weight"])});
  }
  facts.add({"transactions", text_of(block["transaction_count"])});
  if (has_weight) facts.add({"with witnesses", text_of(block["witness_transaction_count"])});
  facts.add({"accepted by", list_text(block["accepted_by"])});
  for (const auto& node : block["nodes"]) {
    const std::string standing = to_string(standing_in(node));
    if (!standing.empty())
      facts.add({"note", fmt::format("{} is {}", text_of(node["node_name"]), standing)});
  }
  facts.print();

  table txids{{"index", "txid"}};
  std::size_t index = 0;
  for (const auto& txid : block["transactions"])
    txids.add({std::to_string(index++), text_of(txid)});
  print_section("Transactions", txids, index, block["transaction_count"].get<std::size_t>());
}

/// A part at a time, since a block may have gigabytes.
void print_raw(const block_options& options, query::reader& source, const query::context& asked) {
  const query::reader::snapshot current{source};
  const auto block = query::locate_block(source, options.block, asked);
  if (options.json)
    print_text(fmt::format("{{\n  \"hash\": \"{}\",\n  \"raw\": \"", block.hash.hex()));
  source.raw_block(block, [](byte_view part) { print_text(to_hex(part)); });
  print_line(options.json ? "\"\n}" : "");
}

void show_block(const block_options& options, query::reader& source, const query::context& asked) {
  if (options.raw) return print_without_waiting([&] { print_raw(options, source, asked); });
  const auto answer = std::bind_front(query::block_answer, std::ref(source), options.block);
  if (options.json) return print_json_answer(options, asked, answer);
  const json block = answer(asked);
  const auto weighs = [&](const json& node) {
    return family_of(node, source, asked) != chain_family::bch;
  };
  print_block(block, block["witness_transaction_count"] != 0 ||
                         std::all_of(block["nodes"].begin(), block["nodes"].end(), weighs));
}

void declare_block(command root) {
  const auto options = std::make_shared<block_options>();
  auto line = root.subcommand("block", "Show a block",
                              {"dovetail block 170", "dovetail block 170 --node home --json",
                               "dovetail block HASH --raw | xxd -r -p > block.bin"});
  line.required("HASH|HEIGHT", options->block, "The block's hash, or its height on a node's chain")
      .flag("--raw", options->raw, "Print the block in hex, byte for byte as received")
      .option("--limit", options->limit, "N", "Transactions to list (default: 20; all in JSON)");
  options->declare_node(line);
  options->declare(line);
  options->declare_amounts(line);
  line.action([options] { return run_reading(*options, std::bind_front(show_block, *options)); });
}

const registration block_command{40, declare_block};

}  // namespace
}  // namespace dovetail::cli
