#include <fmt/format.h>

#include "storage/answers/proof.hpp"
#include "tools/cli/reading.hpp"

namespace dovetail::cli {
namespace {

struct tx_options : reading_options {
  std::string txid;
  bool raw = false;
  bool proof = false;
};

std::string fee_text(const json& tx) {
  if (tx["is_coinbase"].get<bool>()) return "none (coinbase)";
  if (tx["transparent_fee_satoshis"].is_null()) return "unknown: an input's source is not stored";
  const std::string shown = text_of(tx["transparent_fee_satoshis"]) + " satoshis";
  if (tx["has_mweb_part"].get<bool>()) return "unknown: " + shown + " here, and more inside MWEB";
  return tx["is_hogex"].get<bool>() ? shown + ", for all of its block's MWEB transactions" : shown;
}

std::string standing_text(const json& node) {
  if (node["status"] == "mined") {
    return fmt::format("in block {} at index {}, confirmations: {}{}", text_of(node["height"]),
                       text_of(node["transaction_index"]), text_of(node["confirmations"]),
                       node["is_immature"].get<bool>() ? ", immature" : "");
  }
  if (node["status"] == "mempool") return "in the mempool";
  if (!node["replaced_by"].is_null()) return "replaced by " + text_of(node["replaced_by"]);
  if (node["status"] == "replaced") return "replaced by another transaction";
  return node["status"] == "absent" ? "not there" : "no longer: evicted from the mempool";
}

/// It names the nodes only where they disagree.
std::string spenders_text(const json& output, const json& nodes) {
  std::vector<std::string> parts;
  for (const auto& spender : output["spent_by"]) {
    const bool by_all = spender["accepted_by"].size() == nodes.size();
    parts.push_back(fmt::format("{}:{}{}", text_of(spender["transaction_hash"]),
                                text_of(spender["input_index"]),
                                by_all ? "" : " on " + list_text(spender["accepted_by"])));
  }
  if (!parts.empty()) return fmt::to_string(fmt::join(parts, "; "));
  // A node that lacks the transaction cannot vouch for its outputs.
  bool is_held = false;
  for (const auto& node : nodes) {
    if (node["status"] != "mined" && node["status"] != "mempool") continue;
    if (!is_reliable(node)) return "no spender stored";
    is_held = true;
  }
  return is_held ? "unspent" : "no node accepts it";
}

void print_witnesses(const json& inputs) {
  table items{{"input", "item", "data"}};
  std::size_t total = 0;
  for (const auto& input : inputs) {
    for (std::size_t index = 0; const auto& item : input["witness"]) {
      const std::string hex = item;
      items.add(
          {text_of(input["input_index"]), std::to_string(index++), hex.empty() ? "(empty)" : hex});
      ++total;
    }
  }
  print_section("Witnesses", items, total, total);
}

void print_transaction(const json& tx, chain_family family) {
  table facts;
  facts.add({"txid", text_of(tx["hash"])});
  if (tx["witness_hash"] != tx["hash"]) facts.add({"witness hash", text_of(tx["witness_hash"])});
  facts.add({"version", text_of(tx["version"])});
  facts.add({"locktime", text_of(tx["locktime"])});
  facts.add({"size", text_of(tx["size_bytes"]) + " bytes"});
  if (family != chain_family::bch) {
    facts.add({"virtual size", text_of(tx["virtual_size"]) + " vbytes"});
    facts.add({"weight", text_of(tx["weight"])});
  }
  facts.add({"fee", fee_text(tx)});
  if (const json& proof = tx["double_spend_proof"]; !proof.is_null()) {
    const bool is_own = proof["contested_transaction_hash"] == tx["hash"];
    facts.add(
        {"DOUBLE SPEND",
         fmt::format("a rival also spends {}:{}{}", text_of(proof["outpoint_transaction_hash"]),
                     text_of(proof["outpoint_index"]),
                     is_own ? ""
                            : ", as its ancestor " + text_of(proof["contested_transaction_hash"]) +
                                  " does")});
  }
  facts.print();

  table nodes{{"node", "has it", "chain"}};
  for (const auto& node : tx["nodes"]) {
    nodes.add({text_of(node["node_name"]), standing_text(node), completeness_text(node)});
  }
  print_section("Nodes", nodes, tx["nodes"].size(), tx["nodes"].size());

  table inputs{{"index", "satoshis", "from", "outpoint", "tokens"}};
  for (const auto& input : tx["inputs"]) {
    const std::string point = fmt::format("{}:{}", text_of(input["outpoint_transaction_hash"]),
                                          text_of(input["outpoint_index"]));
    inputs.add({text_of(input["input_index"]), text_of(input["value_satoshis"]),
                recipient_text(input, family), tx["is_coinbase"].get<bool>() ? "coinbase" : point,
                tokens_text(input)});
  }
  print_section("Inputs", inputs, tx["inputs"].size(), tx["input_count"].get<std::size_t>());

  table outputs{{"index", "satoshis", "to", "spent by", "tokens"}};
  for (const auto& output : tx["outputs"]) {
    outputs.add(
        {text_of(output["output_index"]), text_of(output["value_satoshis"]),
         recipient_text(output, family) + (output["is_pegout"].get<bool>() ? " (peg-out)" : ""),
         spenders_text(output, tx["nodes"]), tokens_text(output)});
  }
  print_section("Outputs", outputs, tx["outputs"].size(), tx["output_count"].get<std::size_t>());
  print_witnesses(tx["inputs"]);
}

void print_proof(const json& proof) {
  table facts;
  facts.add({"txid", text_of(proof["hash"])});
  facts.add({"block", text_of(proof["block_hash"])});
  facts.add({"height", text_of(proof["height"])});
  facts.add({"index", text_of(proof["transaction_index"])});
  facts.add({"merkle root", text_of(proof["merkle_root"])});
  facts.print();

  table branch{{"level", "sibling"}};
  std::size_t levels = 0;
  for (const auto& sibling : proof["branch"])
    branch.add({std::to_string(levels++), text_of(sibling)});
  print_section("Branch", branch, levels, levels);
}

void show_transaction(const tx_options& options, query::reader& source, query::context asked) {
  if (options.proof) {
    if (options.raw) throw query::bad_question{"--proof and --raw exclude each other: give one"};
    const json proof = query::proof_answer(source, options.txid, asked);
    return options.json ? print_json(proof) : print_proof(proof);
  }
  if (!options.raw) {
    asked.list_max = options.limit_or(query::context{}.list_max);
    const auto read = std::bind_front(query::transaction_answer, std::ref(source), options.txid);
    if (options.json) return print_json_answer(options, asked, read);
    const json answer = read(asked);
    const json& nodes = answer["nodes"];
    const auto holder = std::find_if(nodes.begin(), nodes.end(),
                                     [](const json& node) { return node["status"] != "absent"; });
    return print_transaction(
        answer, holder == nodes.end() ? network{}.family : family_of(*holder, source, asked));
  }
  const auto copy = query::locate_transaction(source, options.txid, asked);
  const std::string hex = to_hex(*copy.raw);
  return options.json ? print_json({{"hash", copy.hash.hex()}, {"raw", hex}}) : print_line(hex);
}

void declare_tx(command root) {
  const auto options = std::make_shared<tx_options>();
  auto line = root.subcommand(
      "tx", "Show a transaction, what it spends and who spent it",
      {"dovetail tx f4184fc596403b9d638783cf57adfe4c75c605f6356fbc91338530e9831e9e16",
       "dovetail tx TXID --node home --json", "dovetail tx TXID --raw"});
  line.required("TXID", options->txid, "The transaction's id")
      .flag("--raw", options->raw, "Print the transaction in hex, byte for byte as received")
      .flag("--proof", options->proof, "Print the merkle branch that proves it is in its block")
      .option("--limit", options->limit, "N", "Inputs and outputs to list (default: all)")
      .option("--node", options->node, "NAME", "Answer for this node alone");
  options->declare(line);
  options->declare_amounts(line);
  line.action(
      [options] { return run_reading(*options, std::bind_front(show_transaction, *options)); });
}

const registration tx_command{41, declare_tx};

}  // namespace
}  // namespace dovetail::cli
