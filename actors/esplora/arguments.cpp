#include "actors/esplora/arguments.hpp"

#include <algorithm>
#include <boost/url/pct_string_view.hpp>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "messages/chain/address.hpp"
#include "messages/chain/saved_text.hpp"
#include "messages/chain/text.hpp"
#include "storage/read/coin.hpp"

namespace dovetail::esplora {
namespace {

constexpr int undecodable_code = -22;

std::string without_escapes(std::string_view text) {
  const auto escaped = boost::urls::make_pct_string_view(text);
  return escaped ? escaped->decode() : std::string{text};
}

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number value{};
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  return fault == std::errc{} && end == text.data() + text.size() ? std::optional{value}
                                                                  : std::nullopt;
}

std::uint32_t number_from(std::string_view name, std::string_view text, std::uint32_t least = 0) {
  if (const auto value = number_in<std::uint32_t>(text); value && *value >= least) return *value;
  throw refusal{400, fmt::format("Invalid number: {} is {}, and not a whole number from {} to {}",
                                 name, in_quotes(text), least, UINT32_MAX)};
}

hash256 hash_in(std::string_view text, std::string_view complaint = "Invalid hex string") {
  if (const auto hash = hash256::parse(trim(text))) return *hash;
  throw refusal{400, fmt::format("{}: {} is not 64 hex digits", complaint, in_quotes(text))};
}

/// JavaScript clients put these in the place of an argument that they were not given.
bool is_left_out(std::string_view text) {
  return text.empty() || text == "undefined" || text == "null";
}

/// The list is checked as it is parsed, so that no body builds a large tree.
std::vector<std::string> strings_in(std::string_view body, std::size_t most,
                                    const refusal& too_many) {
  using nlohmann::json;
  const refusal other_shape{400, "Invalid body: it is not a JSON list of strings"};
  std::vector<std::string> strings;
  const auto take = [&](int depth, json::parse_event_t event, json& parsed) {
    using enum json::parse_event_t;
    if (depth == 0 && (event == array_start || event == array_end)) return true;
    if (depth != 1 || event != value || !parsed.is_string()) throw refusal{other_shape};
    if (strings.size() == most) throw refusal{too_many};
    strings.emplace_back(trim(parsed.get_ref<const std::string&>()));
    return false;
  };
  if (json::parse(plain_text(body), take, false).is_discarded()) throw refusal{other_shape};
  return strings;
}

class question_reader {
public:
  question_reader(const network& net, std::span<const network> known) : net_{net}, known_{known} {}

  void take(std::string_view name, const std::string& text) {
    if (name == "txid" || name == "hash") {
      made_.hash = hash_in(text);
    } else if (name == "address" || name == "scripthash") {
      made_.script_key = name;
      made_.script_text = trim(text);
      add_script(name == "address", text);
    } else if (name == "last_txid" || name == "after_txid") {
      if (!is_left_out(text)) made_.after = hash_in(text);
    } else if (name == "max_txs") {
      if (!is_left_out(text)) made_.count = number_from(name, text, 1);
    } else if (name == "txids") {
      take_txids(text);
    } else if (name.starts_with("start_")) {
      // Esplora starts from the beginning if it cannot read this.
      made_.number = number_in<std::uint32_t>(text);
    } else {
      made_.number = number_from(name, text);
    }
  }

  /// Where mempool skips an entry that it cannot read, this refuses it: its history would be
  /// missed.
  void take_scripts(bool are_addresses, std::string_view body) {
    const refusal too_many{422,
                           fmt::format("body too long: it may list {} scripts", limits::scripts)};
    for (const std::string& text : strings_in(body, limits::scripts, too_many))
      add_script(are_addresses, text);
    std::ranges::sort(made_.scripts);
    made_.scripts.erase(std::unique(made_.scripts.begin(), made_.scripts.end()),
                        made_.scripts.end());
  }

  question finish() && { return std::move(made_); }

private:
  void add_script(bool is_address, std::string_view text) {
    try {
      // Unlike Electrum's, this script hash is not reversed.
      made_.scripts.push_back(
          is_address ? sha256(address_to_script(text, net_, known_))
                     : hash256::from_wire(hash_in(text, "Invalid scripthash").display()));
    } catch (const address_error& fault) {
      throw refusal{400, fmt::format("{}: {}",
                                     fault.other_network() ? "Address on invalid network"
                                                           : "Invalid Bitcoin address",
                                     fault.what())};
    }
  }

  void take_txids(std::string_view list) {
    if (std::cmp_greater_equal(std::ranges::count(list, ','), limits::txids))
      throw refusal{400, fmt::format("Too many txids requested: the limit is {}", limits::txids)};
    while (!list.empty()) {
      const std::string_view txid = list.substr(0, list.find(','));
      made_.txids.push_back(hash_in(txid));
      list.remove_prefix(std::min(txid.size() + 1, list.size()));
    }
  }

  const network& net_;
  std::span<const network> known_;
  question made_;
};

/// Throws `decode_error`.
shared_bytes transaction_in(std::string_view hex) {
  if (hex.size() > 2 * broadcast_bytes_max)
    throw decode_error{fmt::format("it is larger than {} bytes", broadcast_bytes_max)};
  auto raw = from_hex(hex);
  if (!raw) throw decode_error{"it is not an even number of hex digits"};
  transaction_view{}.parse(*raw);
  return std::make_shared<const bytes>(std::move(*raw));
}

std::optional<double> amount_parameter(const net::request& asked, std::string_view name) {
  constexpr double amount_max = 1e9;
  const auto text = asked.parameter(name);
  if (!text) return {};
  if (const auto value = number_in<double>(*text); value && *value >= 0 && *value <= amount_max)
    return value;
  throw refusal{400, fmt::format("Invalid {}: {} is not an amount", name, in_quotes(*text))};
}

void check_burning(const transaction_view& transaction, std::int64_t most) {
  for (const output_view& output : transaction.outputs()) {
    if (output.value <= most || query::is_spendable(output, 1)) continue;
    throw rpc_refusal("submitpackage", -25,
                      fmt::format("an output of {} burns {} satoshis, which exceeds maxburnamount",
                                  transaction.txid().hex(), output.value));
  }
}

}  // namespace

refusal rpc_refusal(std::string_view method, int code, std::string_view reason) {
  json_text out;
  out << method << R"( RPC error: {"code":)" << code << R"(,"message":)" << json_string{reason}
      << "}";
  return {400, out.take()};
}

question read_question(const route_match& match, const net::request& asked, const network& net,
                       std::span<const network> known) {
  question_reader reader{net, known};
  for (const auto& [name, text] : match.parameters) reader.take(name, without_escapes(text));
  for (const std::string_view name : match.found->query) {
    const std::string text = asked.parameter(name).value_or("");
    if (name == "txids" && text.empty()) throw refusal{400, "No txids specified"};
    reader.take(name, text);
  }
  if (!match.found->body.empty())
    reader.take_scripts(match.found->path.starts_with("/addresses"), asked.body);
  return std::move(reader).finish();
}

shared_bytes read_transaction(const net::request& asked) {
  const std::string text =
      plain_text(asked.method == "GET" ? asked.parameter("tx").value_or("") : asked.body);
  if (trim(text).empty()) throw refusal{400, "Missing tx"};
  try {
    return transaction_in(trim(text));
  } catch (const decode_error& fault) {
    throw rpc_refusal("sendrawtransaction", undecodable_code,
                      fmt::format("TX decode failed: {}", fault.what()));
  }
}

msg::package_request read_package(const net::request& asked) {
  constexpr std::size_t most = msg::package_request::transactions_max;
  constexpr double satoshis_per_coin = 1e8;
  msg::package_request package;
  // Nodes take coins per 1,000 virtual bytes, and refuse 1 or more. The Rust client sends whole
  // satoshis per virtual byte. So the size of the number tells which is meant.
  if (const double rate = amount_parameter(asked, "maxfeerate").value_or(0); rate > 0)
    package.max_fee_rate =
        std::max(std::llround(rate * (rate < 1 ? satoshis_per_coin : 1'000)), 1LL);
  const auto burn_max = amount_parameter(asked, "maxburnamount");
  const refusal too_many{400, fmt::format("Exceeded maximum of {} transactions", most)};
  for (const std::string& hex : strings_in(asked.body, most, too_many)) {
    try {
      package.transactions.push_back(transaction_in(hex));
    } catch (const decode_error& fault) {
      throw refusal{400, fmt::format("Invalid transaction hex for item {}: {}",
                                     package.transactions.size(), fault.what())};
    }
    if (burn_max)
      check_burning(transaction_view{*package.transactions.back()},
                    std::llround(*burn_max * satoshis_per_coin));
  }
  if (package.transactions.empty()) throw refusal{400, "Missing tx: the package is empty"};
  return package;
}

}  // namespace dovetail::esplora
