#include "messages/chain/saved_text.hpp"

#include <boost/locale/utf.hpp>
#include <iterator>

namespace dovetail {
namespace {

namespace utf = boost::locale::utf;

template <class Unit>
std::string plain_units(std::basic_string_view<Unit> text) {
  std::string plain;
  plain.reserve(text.size());
  for (auto at = text.begin(); at != text.end();) {
    auto next = at;
    utf::code_point point = utf::utf_traits<Unit>::decode(next, text.end());
    if (!utf::is_valid_codepoint(point)) {
      // Spreadsheets still save Latin-1, whose characters have their numbers in Unicode.
      point = static_cast<unsigned char>(*at);
      next = at + 1;
    }
    at = next;
    if (point == '\r' && at != text.end() && *at == '\n') continue;
    if (point == 0xfeff || point == 0x2060 || (point >= 0x200b && point <= 0x200f)) continue;
    if (point == 0xa0 || point == 0x2007 || point == 0x202f) point = ' ';
    utf::utf_traits<char>::encode(point == '\r' ? '\n' : point, std::back_inserter(plain));
  }
  return plain;
}

}  // namespace

std::string plain_text(std::string_view saved) {
  const bool is_low_first = saved.starts_with("\xff\xfe");
  if (!is_low_first && !saved.starts_with("\xfe\xff")) return plain_units(saved);
  std::u16string wide;
  for (std::size_t at = 0; at + 1 < saved.size(); at += 2) {
    const auto low = static_cast<unsigned char>(saved[is_low_first ? at : at + 1]);
    const auto high = static_cast<unsigned char>(saved[is_low_first ? at + 1 : at]);
    wide += static_cast<char16_t>(high << 8 | low);
  }
  return plain_units<char16_t>(wide);
}

}  // namespace dovetail
