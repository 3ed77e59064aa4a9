#include "tools/bench/esplora_requests.hpp"

#include <fmt/format.h>

namespace dovetail::bench::wallets {
namespace {

using nlohmann::json;

std::string script_path(const hash256& script) { return "/scripthash/" + to_hex(script.data); }

esplora_request expecting_text(const std::string& path, std::string text) {
  return {path, [text = std::move(text)](std::string_view body) { return body == text; }};
}

/// `translate` gives Electrum's form of the answer, which the question can judge.
esplora_request judged_by(const electrum_question& question, const std::string& path,
                          json (*translate)(std::string_view)) {
  return {path, [is_right = question.is_right, translate](std::string_view body) {
            return is_right(translate(body));
          }};
}

json as_it_is(std::string_view body) { return json::parse(body); }

json as_string(std::string_view body) { return body; }

json as_balance(std::string_view body) {
  const json stats = json::parse(body).at("chain_stats");
  const std::int64_t funded = stats.at("funded_txo_sum");
  return {{"confirmed", funded - stats.at("spent_txo_sum").get<std::int64_t>()},
          {"unconfirmed", 0}};
}

json as_unspent(std::string_view body) {
  json coins = json::array();
  for (const json& coin : json::parse(body)) {
    coins.push_back({{"tx_hash", coin.at("txid")},
                     {"tx_pos", coin.at("vout")},
                     {"height", coin.at("status").at("block_height")},
                     {"value", coin.at("value")}});
  }
  return coins;
}

}  // namespace

esplora_request::esplora_request(const std::string& path,
                                 std::function<bool(std::string_view)> is_right)
    : line_{fmt::format("GET /api{} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", path)},
      is_right_{std::move(is_right)} {}

void esplora_request::check(std::string_view body) {
  if (!body.empty() && body == right_body_) return;
  if (!is_right_(body))
    throw std::runtime_error{fmt::format("{} was answered with {:.300}", line_, body)};
  right_body_ = body;
}

esplora_request history_page(const chain_model& model, const hash256& script, std::size_t skipped) {
  constexpr std::size_t page_length = 25;
  const auto& entries = model.entries(script);
  auto next = std::next(entries.rbegin(), static_cast<std::ptrdiff_t>(skipped));
  const std::string path =
      script_path(script) +
      (skipped == 0 ? "/txs" : "/txs/chain/" + model.txid_at(*std::prev(next)).hex());
  std::vector<std::pair<std::string, block_height>> wanted;
  for (; next != entries.rend() && wanted.size() < page_length; ++next)
    wanted.emplace_back(model.txid_at(*next).hex(), next->height);
  return {path, [wanted](std::string_view body) {
            std::vector<std::pair<std::string, block_height>> given;
            for (const json& row : json::parse(body))
              given.emplace_back(row.at("txid").get<std::string>(),
                                 row.at("status").at("block_height").get<block_height>());
            return given == wanted;
          }};
}

esplora_request in_esplora(const chain_model& model, const electrum_question& question) {
  const std::string_view method =
      std::string_view{question.method}.substr(question.method.rfind('.') + 1);
  if (method == "ping") return expecting_text("/blocks/tip/height", std::to_string(model.height()));
  const json& first = question.params.at(0);
  if (method == "header")
    return judged_by(
        question, fmt::format("/block/{}/header", model.hash_at(first.get<block_height>()).hex()),
        as_string);
  const hash256 hash = hash256::parse(first.get<std::string>()).value();
  if (method == "get") return judged_by(question, fmt::format("/tx/{}/hex", hash.hex()), as_string);
  if (method == "get_merkle")
    return judged_by(question, fmt::format("/tx/{}/merkle-proof", hash.hex()), as_it_is);
  if (method == "get_history") return history_page(model, hash);
  if (method == "listunspent") return judged_by(question, script_path(hash) + "/utxo", as_unspent);
  // Esplora has no subscriptions, so its clients poll a script's totals.
  return judged_by(model.ask_balance(hash), script_path(hash), as_balance);
}

std::vector<std::vector<esplora_request>> full_scan_rounds(
    const chain_model& model, std::span<const std::vector<hash256>> chains) {
  constexpr block_height latest_blocks = 10;
  const esplora_request latest{"/blocks", [tip = model.tip().hex()](std::string_view body) {
                                 return json::parse(body).at(0).at("id") == tip;
                               }};
  std::vector<std::vector<esplora_request>> rounds{{latest}};
  std::set<block_height> heights{0};
  for (const auto& scripts : chains) {
    for (std::size_t index = 0; index < scripts.size(); ++index) {
      if (index % parallel_requests == 0) rounds.emplace_back();
      rounds.back().push_back(history_page(model, scripts[index]));
      for (const chain_model::entry place : model.entries(scripts[index]))
        heights.insert(place.height);
    }
  }
  // It then asks, one at a time, for genesis and for each block that has one of its transactions.
  for (const block_height height : heights) {
    if (height <= model.height() - latest_blocks)
      rounds.push_back(
          {expecting_text(fmt::format("/block-height/{}", height), model.hash_at(height).hex())});
  }
  return rounds;
}

}  // namespace dovetail::bench::wallets
