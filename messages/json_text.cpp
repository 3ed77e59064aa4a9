#include "messages/json_text.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace dovetail {

char* write_hex(const hash256& hash, char* into) {
  // A long history is little else than hashes, so this goes by a table of whole bytes.
  static constexpr auto pairs = [] {
    constexpr std::string_view digits = "0123456789abcdef";
    std::array<std::array<char, 2>, 256> table{};
    for (std::size_t at = 0; at < table.size(); ++at)
      table[at] = {digits[at / 16], digits[at % 16]};
    return table;
  }();
#pragma GCC unroll 32
  for (std::size_t at = 0; at < hash.data.size(); ++at)
    std::memcpy(into + 2 * at, pairs[hash.data[hash.data.size() - 1 - at]].data(), 2);
  return into + 2 * hash.data.size();
}

json_text& json_text::operator<<(decimal number) {
  std::string digits =
      fmt::format("{:0{}}", number.units, number.places + (number.units < 0 ? 2 : 1));
  if (number.places > 0) digits.insert(digits.size() - number.places, ".");
  return *this << digits;
}

json_text& json_text::operator<<(json_string string) {
  // Most strings are names or hex, up to a whole block of it, which is several times faster to
  // copy.
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(string.text, is_plain)) return *this << "\"" << string.text << "\"";
  return *this << nlohmann::json(string.text)
                      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

json_text& json_text::operator<<(const hash256& hash) {
  std::array<char, 2 * sizeof hash + 2> string{'"'};
  *write_hex(hash, &string[1]) = '"';
  return *this << std::string_view{string.data(), string.size()};
}

json_text& json_text::operator<<(byte_view data) { return *this << "\"" << to_hex(data) << "\""; }

json_text& json_text::operator<<(const std::vector<hash256>& hashes) {
  return list(hashes, [this](const hash256& hash) { *this << hash; });
}

}  // namespace dovetail
