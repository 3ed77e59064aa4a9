#include "tools/cli/holdings.hpp"

#include <fmt/format.h>

namespace dovetail::cli {

std::string confirmation_text(const json& row) {
  return height_text(row) + (row.value("is_pegout", false) ? ", peg-out" : "") +
         (row.value("is_immature", false) ? ", immature" : "") +
         (row["double_spend_proof"].is_null() ? "" : ", DOUBLE SPEND");
}

void add_balance_facts(table& facts, const json& answer) {
  facts.add({"balance", fmt::format("{} satoshis{}", text_of(answer["balance_satoshis"]),
                                    is_reliable(answer) ? "" : " in stored blocks")});
  facts.add({"unconfirmed", text_of(answer["unconfirmed_satoshis"]) + " satoshis of that"});
  if (answer["immature_satoshis"] != 0) {
    facts.add({"immature", text_of(answer["immature_satoshis"]) + " satoshis of that"});
  }
}

void print_holdings(const json& answer) {
  table tokens{{"category", "fungible", "NFTs"}};
  for (const auto& token : answer["tokens"]) {
    tokens.add({text_of(token["token_category"]), text_of(token["fungible_token_amount"]),
                text_of(token["nonfungible_token_count"])});
  }
  print_section("Tokens", tokens, answer["tokens"].size(),
                answer["token_count"].get<std::size_t>());

  const bool is_wallet = answer.contains("chains");
  std::vector<std::string> headings{"outpoint", "height", "satoshis", "tokens"};
  if (is_wallet) headings.insert(headings.end() - 1, {"path", "address"});
  table coins{headings};
  for (const auto& coin : answer["unspent_outputs"]) {
    std::vector<std::string> cells{
        fmt::format("{}:{}", text_of(coin["transaction_hash"]), text_of(coin["output_index"])),
        confirmation_text(coin), text_of(coin["value_satoshis"]), tokens_text(coin)};
    if (is_wallet) cells.insert(cells.end() - 1, {text_of(coin["path"]), text_of(coin["address"])});
    coins.add(cells);
  }
  print_section("Unspent outputs", coins, answer["unspent_outputs"].size(),
                answer["unspent_output_count"].get<std::size_t>());
}

}  // namespace dovetail::cli
