#include "messages/chain/text.hpp"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>

namespace dovetail {
namespace {

bool is_safe_to_print(boost::locale::utf::code_point point) {
  const auto within = [point](std::uint32_t first, std::uint32_t last) {
    return first <= point && point <= last;
  };
  const bool controls = point < 0x20 || within(0x7f, 0x9f);
  const bool layout_marks = point == 0x61c || within(0x200e, 0x200f) || within(0x2028, 0x202e) ||
                            within(0x2066, 0x2069) || point == 0xfeff;
  return boost::locale::utf::is_valid_codepoint(point) && !controls && !layout_marks;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (auto at = text.begin(); at != text.end();) {
    auto next = at;
    if (is_safe_to_print(boost::locale::utf::utf_traits<char>::decode(next, text.end()))) {
      result.append(at, next);
      at = next;
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(*at++));
    }
  }
  return result;
}

std::string in_quotes(std::string_view text, std::size_t bytes_max) {
  return fmt::format("\"{}{}\"", printable(text.substr(0, bytes_max)),
                     text.size() > bytes_max ? "..." : "");
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view white_space = " \t\r\n\v\f";
  const std::size_t first = text.find_first_not_of(white_space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

}  // namespace dovetail
