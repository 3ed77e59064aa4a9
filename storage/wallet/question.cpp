#include "storage/wallet/question.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "messages/chain/text.hpp"
#include "messages/wallet/wallet.hpp"
#include "storage/answers/typed.hpp"

namespace dovetail::wallet {
namespace {

using query::bad_question;

/// It stops early, so that a body takes little more memory than its text.
nlohmann::json parse_small_json(std::string_view text) {
  constexpr int depth_max = 16;
  constexpr int parts_max = 20'000;
  int parts = 0;
  const auto within_limits = [&](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    if (depth <= depth_max && ++parts <= parts_max) return true;
    throw bad_question{"the body has too many parts: give a large export as one string"};
  };
  // The parser's own complaint is not passed on, because it quotes the text.
  nlohmann::json body = nlohmann::json::parse(text, within_limits, false);
  if (body.is_object()) return body;
  throw bad_question{R"(the body is not a JSON object such as {"wallet": "..."})"};
}

void take_wallet_member(const std::string& key, const nlohmann::json& value, question& asked) {
  const auto expect = [&](bool holds, std::string_view what) {
    if (!holds) throw bad_question{fmt::format("`{}` must be {}", key, what)};
  };
  const auto text = [&] {
    expect(value.is_string(), "a string");
    refuse_secrets(value.get_ref<const std::string&>());
    return value.get<std::string>();
  };
  const auto number = [&] {
    expect(value.is_number_unsigned(), "a whole number, 0 or more");
    return static_cast<std::int32_t>(
        std::min<std::uint64_t>(value.get<std::uint64_t>(), INT32_MAX));
  };
  if (key == "wallet") {
    asked.wallet = value.is_structured() ? value.dump() : text();
  } else if (key == "gap") {
    asked.wanted.gap = number();
  } else if (key == "through") {
    asked.wanted.through = number();
  } else if (key == "at") {
    asked.at = value.is_string() ? parse_moment(text()) : moment{number()};
  } else if (key == "node") {
    asked.node = text();
  } else if (key == "limit") {
    asked.history_max = number();
  } else if (key == "before") {
    // A txid has the form of a private key in hex, so it does not go through `text`.
    if (value.is_string()) asked.before = query::read_hash(value.get<std::string>());
    expect(asked.before.has_value(), "a txid, which has 64 hex digits");
  } else if (key == "unspent_limit") {
    asked.unspent_max = number();
  } else if (key == "balance_history") {
    expect(value.is_boolean(), "true or false");
    asked.wants_balance_history = value.get<bool>();
  } else {
    constexpr std::size_t shown_max = 20;
    throw bad_question{
        fmt::format("unknown key {}: there are wallet, gap, through, at, node, limit, before, "
                    "unspent_limit and balance_history",
                    key.size() <= shown_max ? in_quotes(key) : "in the body")};
  }
}

}  // namespace

question parse_question(std::string_view body) {
  const nlohmann::json members = parse_small_json(body);
  question asked;
  for (auto member = members.begin(); member != members.end(); ++member) {
    if (!member->is_null()) take_wallet_member(member.key(), *member, asked);
  }
  if (asked.wallet.empty()) {
    throw bad_question{"give `wallet`: a descriptor, an extended public key or a wallet's export"};
  }
  return asked;
}

}  // namespace dovetail::wallet
