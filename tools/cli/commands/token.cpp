#include <fmt/format.h>

#include "tools/cli/reading.hpp"

namespace dovetail::cli {
namespace {

struct token_options : reading_options {
  std::string category;
};

std::string tally_text(const json& row) {
  return fmt::format("{} fungible, {} non-fungible", text_of(row["fungible_token_amount"]),
                     text_of(row["nonfungible_token_count"]));
}

std::string placed_text(const json& row) {
  if (row.is_null()) return "not stored";
  return fmt::format("{} in {}", text_of(row["transaction_hash"]),
                     row["height"].is_null() ? "the mempool" : "block " + text_of(row["height"]));
}

void print_token(const json& token, chain_family family) {
  table facts;
  facts.add({"category", text_of(token["token_category"])});
  facts.add({"node", text_of(token["node_name"])});
  facts.add({"chain", completeness_text(token)});
  facts.add({"genesis", placed_text(token["genesis"])});
  if (!token["genesis"].is_null()) facts.add({"created", tally_text(token["genesis"])});
  facts.add({"supply", tally_text(token["supply"])});
  facts.add({"holders", text_of(token["holder_count"])});
  facts.add({"authhead", placed_text(token["authhead"])});
  if (const json& head = token["authhead"]; !head.is_null()) {
    facts.add({"authchain", text_of(head["authchain_length"]) + " transactions"});
    facts.add(
        {"identity", head["is_burned"].get<bool>() ? "burned" : recipient_text(head, family)});
  }
  if (const json& registry = token["registry"]; !registry.is_null()) {
    facts.add({"registry", placed_text(registry)});
    facts.add({"its hash", text_of(registry["hash"])});
    for (const json& url : registry["urls"]) facts.add({"its URL", text_of(url)});
  }
  facts.print();

  table holders{{"holder", "fungible", "NFTs"}};
  for (const auto& holder : token["holders"]) {
    holders.add({recipient_text(holder, family), text_of(holder["fungible_token_amount"]),
                 text_of(holder["nonfungible_token_count"])});
  }
  print_section("Holders", holders, token["holders"].size(),
                token["holder_count"].get<std::size_t>());

  table nfts{{"capability", "commitment", "holder", "outpoint"}};
  for (const auto& nft : token["nonfungible_tokens"]) {
    nfts.add(
        {text_of(nft["nonfungible_token_capability"]), text_of(nft["nonfungible_token_commitment"]),
         recipient_text(nft, family),
         fmt::format("{}:{}", text_of(nft["transaction_hash"]), text_of(nft["output_index"]))});
  }
  print_section("NFTs", nfts, token["nonfungible_tokens"].size(),
                token["supply"]["nonfungible_token_count"].get<std::size_t>());
}

void show_token(const token_options& options, query::reader& source, const query::context& asked) {
  const auto answer = std::bind_front(query::token_answer, std::ref(source), options.category);
  if (options.json) return print_json_answer(options, asked, answer);
  const json token = answer(asked);
  print_token(token, family_of(token, source, asked));
}

void declare_token(command root) {
  const auto options = std::make_shared<token_options>();
  auto line = root.subcommand("token", "Show a token's genesis, supply, holders, NFTs and authhead",
                              {"dovetail token CATEGORY", "dovetail token CATEGORY --json"});
  line.required("CATEGORY", options->category, "The CashTokens category, in hex")
      .option("--limit", options->limit, "N",
              "Holders and NFTs to list (default: 20; all in JSON)");
  options->declare_node(line);
  options->declare(line);
  options->declare_amounts(line);
  line.action([options] { return run_reading(*options, std::bind_front(show_token, *options)); });
}

const registration token_command{43, declare_token};

}  // namespace
}  // namespace dovetail::cli
