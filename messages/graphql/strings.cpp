#include "messages/graphql/strings.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <tao/pegtl/contrib/unescape.hpp>

#include "messages/graphql/error.hpp"

namespace dovetail::graphql {
namespace {

unsigned take_hex(std::string_view& rest, std::size_t digits) {
  unsigned value = 0;
  const auto taken = rest.substr(0, digits);
  std::from_chars(taken.data(), taken.data() + taken.size(), value, 16);
  rest.remove_prefix(taken.size());
  return value;
}

/// Reads what follows `\u`: `{1F600}`, four digits, or a surrogate pair.
unsigned take_code_point(std::string_view& rest) {
  if (rest.starts_with('{')) {
    rest.remove_prefix(1);
    const auto value = take_hex(rest, rest.find('}'));
    rest.remove_prefix(1);
    return value;
  }
  const auto high = take_hex(rest, 4);
  if (high < 0xd800 || high > 0xdbff || !rest.starts_with("\\u")) return high;
  rest.remove_prefix(2);
  const auto low = take_hex(rest, 4);
  if (low < 0xdc00 || low > 0xdfff) return high;
  return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

}  // namespace

std::string line_string_value(std::string_view written) {
  auto rest = written.substr(1, written.size() - 2);
  std::string value;
  for (auto slash = rest.find('\\'); slash != rest.npos; slash = rest.find('\\')) {
    value += rest.substr(0, slash);
    const char letter = rest[slash + 1];
    rest.remove_prefix(slash + 2);
    if (letter != 'u') {
      const auto control = std::string_view{"bfnrt"}.find(letter);
      value += control == rest.npos ? letter : "\b\f\n\r\t"[control];
    } else if (!tao::pegtl::unescape::utf8_append_utf32(value, take_code_point(rest))) {
      throw error{code::validation_failed,
                  "not a valid graphql query: a \\u escape is not a Unicode character"};
    }
  }
  return value += rest;
}

std::string block_string_value(std::string_view written) {
  std::string text{written.substr(3, written.size() - 6)};
  boost::replace_all(text, R"(\""")", R"(""")");
  boost::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');

  std::vector<std::string_view> lines;
  for (std::size_t start = 0; start <= text.size(); start += lines.back().size() + 1) {
    lines.push_back(std::string_view{text}.substr(start, text.find('\n', start) - start));
  }
  auto indent = text.npos;
  auto first = lines.size();
  std::size_t last = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto content = lines[i].find_first_not_of(" \t");
    if (content == text.npos) continue;
    if (i > 0) indent = std::min(indent, content);
    first = std::min(first, i);
    last = i;
  }
  std::string value;
  for (auto i = first; i <= last; ++i) {
    value += i == 0 ? lines[i] : lines[i].substr(std::min(indent, lines[i].size()));
    if (i < last) value += '\n';
  }
  return value;
}

}  // namespace dovetail::graphql
