#include "actors/io/base64.hpp"

#include <openssl/evp.h>

#include "messages/chain/codec.hpp"

namespace dovetail {

std::string to_base64(byte_view data) {
  bytes text(4 * (data.size() / 3 + 1) + 1);
  text.resize(static_cast<std::size_t>(
      EVP_EncodeBlock(text.data(), data.data(), static_cast<int>(data.size()))));
  return std::string{as_text(text)};
}

bytes from_base64(std::string text) {
  text.erase(text.find_last_not_of('=') + 1);
  if (text.find('=') != text.npos || text.size() % 4 == 1) return {};
  const std::size_t size = text.size() * 3 / 4;
  text.append((4 - text.size() % 4) % 4, '=');
  bytes data(text.size());
  if (EVP_DecodeBlock(data.data(), as_byte_view(text).data(), static_cast<int>(text.size())) < 0)
    return {};
  data.resize(size);
  return data;
}

}  // namespace dovetail
