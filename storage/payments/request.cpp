#include "storage/payments/request.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "messages/chain/address_list.hpp"
#include "messages/chain/text.hpp"
#include "messages/wallet/wallet.hpp"
#include "storage/read/reader/records.hpp"

namespace dovetail::payments {
namespace {

using query::bad_question;
using body_json = nlohmann::json;

constexpr std::int64_t height_max = 1'000'000'000;

bad_question too_many_watched() {
  return bad_question{fmt::format("at most {} addresses and scripts can be watched", watched_max)};
}

/// Stops at the first value too many, so that a body takes little more memory than its text.
body_json parse_flat_json(std::string_view text) {
  constexpr std::size_t other_parts_max = 100;
  constexpr int wallet_depth_max = 10;
  std::size_t parts = 0;
  bool is_in_wallet = false;
  const auto within_limits = [&](int depth, body_json::parse_event_t event, body_json& read) {
    using enum body_json::parse_event_t;
    if (depth == 1 && event == key) is_in_wallet = read == "wallet";
    if (is_in_wallet ? depth > wallet_depth_max : depth > 2 || (depth == 2 && event != value)) {
      throw bad_question{"the body's values are strings, numbers, booleans or lists of strings"};
    }
    if (++parts > watched_max + other_parts_max) throw too_many_watched();
    return true;
  };
  try {
    return body_json::parse(text, within_limits);
  } catch (const body_json::exception& failure) {
    constexpr std::size_t shown_max = 200;
    std::string_view reason = failure.what();
    // The rest quotes the body, which may hold a key.
    reason = reason.substr(0, reason.find("; last read"));
    throw bad_question{"the body is not JSON: " +
                       printable(reason.substr(reason.find("] ") + 2, shown_max))};
  }
}

/// One key of a body, and its value.
struct body_member {
  const std::string& key;
  body_json& value;

  void expect(bool holds, std::string_view what) const {
    if (!holds) throw bad_question{fmt::format("{} must be {}", key, what)};
  }
  std::string text() const {
    expect(value.is_string(), "a string");
    return value.get<std::string>();
  }
  std::int64_t number() const {
    expect(value.is_number_unsigned(), "a whole number, 0 or more");
    return static_cast<std::int64_t>(
        std::min<std::uint64_t>(value.get<std::uint64_t>(), height_max + 1));
  }
  bool flag() const {
    expect(value.is_boolean(), "true or false");
    return value.get<bool>();
  }
  void move_entries(watched_text::kind kind, std::vector<watched_text>& into) const {
    expect(value.is_array(), "a list of strings");
    for (std::size_t i = 0; i < value.size(); ++i) {
      watched_text& added =
          into.emplace_back(watched_text{{}, kind, watched_text::origin::body, i});
      if (!value[i].is_string()) throw bad_question{added.whereabouts() + "this is not a string"};
      added.text = std::move(value[i].get_ref<std::string&>());
    }
  }
};

void take_member(const body_member& member, request& asked) {
  if (member.key == "addresses") {
    member.move_entries(watched_text::kind::address, asked.watched);
  } else if (member.key == "scripts") {
    member.move_entries(watched_text::kind::script, asked.watched);
  } else if (member.key == "wallet") {
    asked.wallet = member.value.is_object() ? member.value.dump() : member.text();
  } else if (member.key == "gap") {
    asked.gap = member.number();
  } else if (member.key == "through") {
    asked.through = member.number();
  } else if (member.key == "spends") {
    asked.spends = member.flag();
  } else if (member.key == "from") {
    asked.from = member.number();
  } else if (member.key == "after") {
    asked.after = cursor::parse(member.text());
  } else if (member.key == "until") {
    asked.until = cursor::parse(member.text());
  } else if (member.key == "confirmations") {
    asked.confirmations = member.number();
  } else if (member.key == "node") {
    asked.node = member.text();
  } else if (member.key == "follow") {
    asked.follow = member.flag();
  } else {
    // To pass over a misspelt `confirmations` would cost money.
    throw bad_question{
        fmt::format("unknown key {}: there are addresses, scripts, wallet, gap, through, spends, "
                    "from, after, until, confirmations, node and follow",
                    in_quotes(member.key))};
  }
}

}  // namespace

std::string watched_text::whereabouts() const {
  if (from == origin::argument) return {};
  if (from == origin::file) return fmt::format("line {} of the address file: ", number);
  return fmt::format("{}[{}]: ", is == kind::address ? "addresses" : "scripts", number);
}

void request::check() const {
  if (watched.empty() && !wallet)
    throw bad_question{"there is nothing to watch: give a wallet, an address or a script"};
  if (!wallet && (gap || through)) throw bad_question{"`gap` and `through` need a wallet"};
  try {
    if (wallet) wallet::refuse_secrets(*wallet);
    reach().check();
  } catch (const wallet::wallet_error& problem) {
    throw bad_question{problem.what()};
  }
  if (watched.size() > watched_max) throw too_many_watched();
  if (from.has_value() == after.has_value()) {
    throw bad_question{"give one place to start: `from` a height, or `after` a cursor"};
  }
  for (const auto& [name, value] :
       {std::pair{"from", from.value_or(0)}, std::pair{"confirmations", confirmations}}) {
    if (value < 0 || value > height_max) {
      throw bad_question{fmt::format("`{}` must be between 0 and {}", name, height_max)};
    }
  }
}

std::string read_request_file(const std::filesystem::path& path, std::string_view what) {
  std::ifstream file{path, std::ios::binary};
  std::string text;
  std::array<char, 1 << 16> piece{};
  while (file && text.size() <= request_bytes_max) {
    file.read(piece.data(), piece.size());
    text.append(piece.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (text.size() > request_bytes_max)
    throw bad_question{fmt::format("{} is longer than {} bytes", what, request_bytes_max)};
  if (file.eof()) return text;
  throw bad_question{
      fmt::format("cannot read {}: {}", what, std::generic_category().message(errno))};
}

std::vector<watched_text> read_address_file(const std::filesystem::path& path) {
  std::vector<watched_text> entries;
  try {
    for (auto& each : read_address_list(read_request_file(path, "the address file"), watched_max)) {
      entries.push_back({std::move(each.text), watched_text::kind::address,
                         watched_text::origin::file, each.line});
    }
  } catch (const address_error& problem) {
    throw bad_question{std::string{"the address file: "} + problem.what()};
  }
  return entries;
}

request parse_body(std::string_view text) {
  body_json body = parse_flat_json(text);
  if (!body.is_object()) {
    throw bad_question{R"(the body is a JSON object such as {"addresses": ["..."], "from": 0})"};
  }
  request asked;
  for (auto member = body.begin(); member != body.end(); ++member) {
    if (!member->is_null()) take_member({member.key(), *member}, asked);
  }
  asked.check();
  return asked;
}

}  // namespace dovetail::payments
