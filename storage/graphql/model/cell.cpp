#include "storage/graphql/model/cell.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <charconv>

#include "messages/chain/codec.hpp"
#include "messages/chain/text.hpp"
#include "messages/chain/token.hpp"
#include "messages/chain/transaction.hpp"
#include "storage/core/schema.hpp"

namespace dovetail::graphql {
namespace {

std::optional<cell> read_bigint(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc{} || end != text.data() + text.size()) return {};
  return number;
}

std::optional<cell> read_bytea(std::string_view text) {
  if (text.empty()) return std::string{};
  if (!text.starts_with("\\x")) return {};
  const auto data = from_hex(text.substr(2));
  return data ? std::optional{to_cell(*data)} : std::nullopt;
}

/// A date, perhaps with a time, which is in UTC unless it has an offset.
std::optional<cell> read_timestamp(std::string_view text) {
  using namespace std::chrono;
  static const RE2 form{R"((?i)(\d{4})-(\d\d)-(\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d))"
                        R"((?::([0-5]\d)(?:\.(\d{1,9}))?)? ?(?:Z|([+-])(\d\d):?(\d\d)?)?)?)"};
  std::array<std::string, 10> part;
  auto& [y, mo, d, h, mi, s, fraction, sign, offset_h, offset_mi] = part;
  if (!RE2::FullMatch({text.data(), text.size()}, form, &y, &mo, &d, &h, &mi, &s, &fraction, &sign,
                      &offset_h, &offset_mi)) {
    return {};
  }
  const auto number = [](const std::string& digits) { return std::stoi("0" + digits); };
  const auto date = year{number(y)} / number(mo) / number(d);
  if (!date.ok()) return {};
  // The clock spans only a few centuries, and nothing is stored outside these.
  const sys_days day = std::clamp(date, year{1970} / 1 / 2, year{2200} / 1 / 1);
  const auto offset = hours{number(offset_h)} + minutes{number(offset_mi)};
  return storage::stored_time(day + hours{number(h)} + minutes{number(mi)} + seconds{number(s)} +
                              milliseconds{number((fraction + "000").substr(0, 3))} -
                              (sign == "-" ? -offset : offset));
}

std::optional<cell> read_capability(std::string_view text) {
  const auto capability = parse_nft_capability(to_lower(text));
  return capability ? std::optional{to_cell(static_cast<int>(*capability))} : std::nullopt;
}

}  // namespace

std::string name_of(scalar type) {
  constexpr std::array names{"bigint",  "Int",   "Float",     "Boolean",
                             "String",  "bytea", "timestamp", "enum_nonfungible_token_capability",
                             "[bytea!]"};
  return names[static_cast<std::size_t>(type)];
}

byte_view bytes_of(const cell& value) {
  const auto& text = std::get<std::string>(value);
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

std::optional<hash256> hash_of(const cell& value) {
  const auto data = bytes_of(value);
  return data.size() == sizeof(hash256) ? std::optional{hash256::from_display(data)} : std::nullopt;
}

cell to_cell(byte_view data) { return std::string{as_text(data)}; }
cell to_cell(const hash256& hash) { return to_cell(byte_view{hash.display()}); }
cell to_cell(const query::amount_sum& sum) {
  return sum.narrow() ? to_cell(sum.narrow()) : cell{sum.value};
}

cell read_cell(const json& value, scalar type, const error_path& path) {
  if (type == scalar::boolean) return to_cell(value.get<bool>());
  if (type == scalar::integer) return value.get<std::int64_t>();
  if (type == scalar::string) return value.get<std::string>();

  const auto written = value.is_string() ? value.get<std::string>() : to_text(value);
  const auto require = [&](std::optional<cell> result, const char* expected) {
    if (result) return std::move(*result);
    throw error{
        code::data_exception,
        fmt::format("{} is not a valid {}: expected {}", quote(written), name_of(type), expected),
        path.text()};
  };
  const auto text = trim(written);
  if (type == scalar::bigint) return require(read_bigint(text), "a whole number of 64 bits");
  if (type == scalar::bytea) return require(read_bytea(text), "\\x and then pairs of hex digits");
  if (type == scalar::timestamp) {
    return require(read_timestamp(text), "a time like 2026-01-31T23:59:59");
  }
  return require(read_capability(text), "none, mutable or minting");
}

void write_cell(json_text& out, const cell& value, scalar type) {
  const auto* text = std::get_if<std::string>(&value);
  if (is_null(value)) {
    out << "null";
  } else if (const auto* wide = std::get_if<query::amount_sum::wide>(&value)) {
    out << json_string{fmt::to_string(*wide)};
  } else if (type == scalar::bigint) {
    out << "\"" << integer_of(value) << "\"";
  } else if (type == scalar::integer) {
    out << integer_of(value);
  } else if (type == scalar::floating) {
    out << to_text(std::get<double>(value));
  } else if (type == scalar::boolean) {
    out << (integer_of(value) != 0 ? "true" : "false");
  } else if (type == scalar::capability) {
    out << json_string{to_string(static_cast<nft_capability>(integer_of(value)))};
  } else if (type == scalar::bytea) {
    out << R"("\\x)" << to_hex(bytes_of(value)) << "\"";
  } else if (type == scalar::witness) {
    out.list(witness_items(bytes_of(value)),
             [&](byte_view item) { write_cell(out, to_cell(item), scalar::bytea); });
  } else {
    const std::size_t end = type == scalar::timestamp ? text->find('Z') : text->size();
    out << json_string{std::string_view{*text}.substr(0, end)};
  }
}

}  // namespace dovetail::graphql
