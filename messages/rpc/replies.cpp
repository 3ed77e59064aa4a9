#include "messages/rpc/replies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "messages/chain/text.hpp"

namespace dovetail::rpc {
namespace {

using nlohmann::json;

constexpr std::size_t reason_bytes_max = 500;

/// From the nodes' `rpc/protocol.h`.
enum error_code : std::int64_t {
  miscellaneous = -1,
  not_found = -5,
  out_of_range = -8,
  undecodable = -22,
  not_verified = -25,
  rejected_by_rules = -26,
  already_in_chain = -27,
  warming_up = -28,
  no_such_method = -32601,
};

struct reply {
  json result;
  /// Unset on success.
  std::optional<std::int64_t> code;
  std::string message;

  decode_error unexpected() const {
    return decode_error{code ? fmt::format("error {}, {}", *code, in_quotes(message))
                             : "its reply does not fit the question"};
  }
};

std::string request(std::string_view method, const json& parameters) {
  return json{{"jsonrpc", "1.0"}, {"id", 0}, {"method", method}, {"params", parameters}}.dump();
}

reply parse_reply(std::string_view body) {
  json whole = json::parse(body, nullptr, false);
  if (whole.is_object() && whole["error"].is_null() && whole.contains("result")) {
    return {.result = std::move(whole["result"])};
  }
  if (whole.is_object() && whole["error"].is_object()) {
    json& error = whole["error"];
    if (error["code"].is_number_integer() && error["message"].is_string())
      return {.code = error["code"].get<std::int64_t>(), .message = error["message"]};
  }
  throw decode_error{"its reply is not JSON-RPC"};
}

std::string reason_in(std::string_view text) {
  return text.empty() ? "the node gave no reason" : printable(text.substr(0, reason_bytes_max));
}

/// From coins to satoshis, both for 1,000 bytes. Nodes say "none" with null or -1.
std::optional<std::int64_t> rate_in(const json& rate, const reply& said) {
  constexpr double satoshis_per_coin = 1e8;
  constexpr double coins_max = 1e6;
  if (rate.is_null()) return std::nullopt;
  if (!rate.is_number() || rate.get<double>() > coins_max) throw said.unexpected();
  if (rate.get<double>() < 0) return std::nullopt;
  return std::llround(rate.get<double>() * satoshis_per_coin);
}

/// Writing JSON recurses, so a node must not choose the depth.
bool nests_within(const json& value, int levels) {
  if (!value.is_structured()) return true;
  return levels > 0 && std::all_of(value.begin(), value.end(), [levels](const json& inner) {
           return nests_within(inner, levels - 1);
         });
}

/// A transaction's entry in "tx-results", which is keyed by witness hash. Null if it has none.
const json* entry_for(const hash256& txid, const json& entries) {
  const json wanted = txid.hex();
  for (const json& entry : entries) {
    if (entry.contains("txid") && entry["txid"] == wanted) return &entry;
  }
  return nullptr;
}

/// The arguments of `sendrawtransaction` or `submitpackage`, of which `sent` is the first.
json with_limits(json sent, const sending_limits& limits) {
  constexpr std::int64_t coin = 100'000'000;
  constexpr std::int64_t all_coins = 21'000'000;
  json parameters = json::array();
  parameters.push_back(std::move(sent));
  if (limits.lifts_fee_cap) {
    parameters.push_back(true);
  } else if (limits.max_fee_rate) {
    // Bitcoin Core refuses a rate of a whole coin.
    parameters.push_back(fmt::format("0.{:08}", std::min(*limits.max_fee_rate, coin - 1)));
  }
  // A cap that was not given is filled in with null, which stands for the default.
  if (limits.allows_burning) parameters[2] = all_coins;
  return parameters;
}

}  // namespace

bool is_warming_up(std::string_view body) { return parse_reply(body).code == warming_up; }

sending_reply meaning_of_rejection(std::string_view reason) {
  if (reason.starts_with("txn-already-in-mempool")) return {msg::node_word::in_mempool};
  if (reason.starts_with("txn-already-known")) return {msg::node_word::in_chain};
  return {msg::node_word::rejected, reason_in(reason)};
}

std::string sending_request(byte_view transaction, const sending_limits& limits) {
  return request("sendrawtransaction", with_limits(to_hex(transaction), limits));
}

sending_reply read_sending(std::string_view body) {
  const reply said = parse_reply(body);
  if (!said.code) {
    const auto txid = hash256::parse(said.result.is_string() ? said.result.get<std::string>() : "");
    if (!txid) throw said.unexpected();
    return {.word = msg::node_word::in_mempool, .txid = txid};
  }
  if (said.code == already_in_chain) return {msg::node_word::in_chain};
  if (said.code == undecodable || said.code == not_verified || said.code == rejected_by_rules) {
    return meaning_of_rejection(said.message);
  }
  return {.word = msg::node_word::unsent,
          .reason =
              fmt::format("the node's RPC gave error {}: {}", *said.code, reason_in(said.message)),
          .is_usage = said.code == miscellaneous && said.message.starts_with("sendrawtransaction")};
}

std::string fetching_request(const hash256& txid) {
  return request("getrawtransaction", json::array({txid.hex()}));
}

shared_bytes read_fetching(std::string_view body, const hash256& txid) {
  const reply said = parse_reply(body);
  if (said.code == not_found) return nullptr;
  if (!said.result.is_string()) throw said.unexpected();
  auto raw = from_hex(said.result.get_ref<const std::string&>());
  if (!raw || transaction_view{*raw}.txid() != txid) throw said.unexpected();
  return std::make_shared<const bytes>(std::move(*raw));
}

std::string estimate_request(chain_family family, std::int32_t blocks, msg::fee_mode mode) {
  if (family == chain_family::bch) return request("estimatefee", json::array());
  json parameters = json::array({blocks});
  if (mode != msg::fee_mode::unset) {
    parameters.push_back(mode == msg::fee_mode::economical ? "ECONOMICAL" : "CONSERVATIVE");
  }
  return request("estimatesmartfee", parameters);
}

std::optional<std::int64_t> read_estimate(std::string_view body) {
  reply said = parse_reply(body);
  // A node that relays no transactions refuses to estimate, and that is no failure of RPC.
  if (said.code) return std::nullopt;
  return rate_in(said.result.is_object() ? said.result["feerate"] : said.result, said);
}

std::string policy_request() { return request("getmempoolinfo", json::array()); }

msg::relay_policy read_policy(std::string_view body) {
  reply said = parse_reply(body);
  json& told = said.result;
  if (!told.is_object()) throw said.unexpected();
  msg::relay_policy policy{.relay_minimum = rate_in(told["minrelaytxfee"], said),
                           .mempool_minimum = rate_in(told["mempoolminfee"], said),
                           .incremental_rate = rate_in(told["incrementalrelayfee"], said)};
  if (const json& count = told["unbroadcastcount"]; count.is_number_integer()) {
    policy.unbroadcast_count = count.get<std::int64_t>();
  }
  if (const json& full = told["fullrbf"]; full.is_boolean()) policy.full_rbf = full.get<bool>();
  return policy;
}

std::string traits_request() { return request("getnetworkinfo", json::array()); }

node_traits read_traits(std::string_view body) {
  constexpr std::int64_t version_28 = 280'000;
  reply said = parse_reply(body);
  if (!said.result.is_object() || !said.result["version"].is_number_integer())
    throw said.unexpected();
  return {said.result["version"].get<std::int64_t>() >= version_28,
          rate_in(said.result["incrementalfee"], said)};
}

std::string peers_request() { return request("getpeerinfo", json::array()); }

std::optional<std::vector<std::string>> read_permissions(std::string_view body,
                                                         std::string_view user_agent) {
  reply said = parse_reply(body);
  if (!said.result.is_array()) throw said.unexpected();
  std::optional<std::vector<std::string>> names;
  // Peers are listed in the order in which they connected.
  for (json& peer : said.result) {
    if (!peer.is_object() || peer["subver"] != user_agent || !peer["permissions"].is_array())
      continue;
    names.emplace();
    for (const json& name : peer["permissions"]) {
      if (name.is_string()) names->push_back(printable(name.get_ref<const std::string&>()));
    }
  }
  return names;
}

std::string storage_request() { return request("getblockchaininfo", json::array()); }

node_storage read_storage(std::string_view body) {
  reply said = parse_reply(body);
  if (!said.result.is_object() || !said.result["pruned"].is_boolean()) throw said.unexpected();
  const auto number = [&](const char* key, std::uint64_t most) {
    const json& value = said.result[key];
    if (value.is_null()) return std::int64_t{0};
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() > most) throw said.unexpected();
    return value.get<std::int64_t>();
  };
  return {.can_prune = said.result["pruned"],
          .prunes_by_itself = said.result["automatic_pruning"] == true,
          .first_kept = static_cast<block_height>(number("pruneheight", 1'000'000'000)),
          .bytes = number("size_on_disk", std::uint64_t{1} << 60U)};
}

std::string block_hash_request(block_height height) {
  return request("getblockhash", json::array({height}));
}

std::optional<hash256> read_block_hash(std::string_view body) {
  const reply said = parse_reply(body);
  if (said.code == out_of_range) return std::nullopt;
  if (!said.result.is_string()) throw said.unexpected();
  return hash256::parse(said.result.get_ref<const std::string&>());
}

std::string pruning_request(block_height height) {
  return request("pruneblockchain", json::array({height}));
}

std::optional<std::string> read_pruning(std::string_view body) {
  const reply said = parse_reply(body);
  if (!said.code || said.message.starts_with("Blockchain is too short")) return std::nullopt;
  return reason_in(said.message);
}

std::string package_request(std::span<const mempool_transaction> members,
                            const sending_limits& limits) {
  json texts = json::array();
  for (const mempool_transaction& each : members) texts.push_back(to_hex(*each.raw));
  return request("submitpackage", with_limits(std::move(texts), limits));
}

package_reply read_package(std::string_view body, std::span<const mempool_transaction> members) {
  constexpr int levels_max = 16;
  reply said = parse_reply(body);
  if (said.code == no_such_method) return {{.failure = "the node takes no packages"}};
  if (said.code) return {{.failure = reason_in(said.message)}};
  const json& told = said.result;
  if (!told.contains("package_msg") || !told["package_msg"].is_string() ||
      !told.contains("tx-results") || !told["tx-results"].is_object() ||
      !nests_within(told, levels_max)) {
    throw said.unexpected();
  }
  const auto& summary = told["package_msg"].get_ref<const std::string&>();
  package_reply judged{{.success = summary == "success", .node_reply = told.dump(-1, ' ', true)}};
  for (const mempool_transaction& each : members) {
    const json* entry = entry_for(each.txid, told["tx-results"]);
    if (entry == nullptr) {
      // Version 28 lists none when it refuses the package as a whole.
      if (judged.result.success) throw said.unexpected();
      judged.result.errors.push_back({each.txid, reason_in(summary)});
    } else if (const auto error = entry->find("error"); error != entry->end()) {
      if (!error->is_string()) throw said.unexpected();
      judged.result.errors.push_back({each.txid, reason_in(error->get_ref<const std::string&>())});
    } else if (!entry->contains("other-wtxid")) {
      judged.held.push_back(each);
    }
  }
  return judged;
}

}  // namespace dovetail::rpc
