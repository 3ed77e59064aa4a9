#include "messages/chain/bytes.hpp"

#include <boost/algorithm/hex.hpp>

namespace dovetail {

std::string to_hex(byte_view data) {
  std::string text(data.size() * 2, '\0');
  boost::algorithm::hex_lower(data.begin(), data.end(), text.begin());
  return text;
}

std::optional<bytes> from_hex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  bytes data(text.size() / 2);
  try {
    boost::algorithm::unhex(text.begin(), text.end(), data.begin());
  } catch (const boost::algorithm::hex_decode_error&) {
    return std::nullopt;
  }
  return data;
}

}  // namespace dovetail
