#include "actors/webhook/signing.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <sstream>

#include "actors/io/base64.hpp"
#include "config/error.hpp"
#include "messages/chain/codec.hpp"
#include "messages/chain/saved_text.hpp"

namespace dovetail::webhooks {
namespace {

constexpr std::string_view secret_prefix = "whsec_";
constexpr std::size_t key_bytes_min = 24;
constexpr std::size_t key_bytes_max = 64;
constexpr std::size_t secrets_max = 4;

}  // namespace

std::vector<bytes> parse_secrets(std::string_view text) {
  std::vector<bytes> keys;
  std::istringstream words{plain_text(text)};
  for (std::string word; words >> word;) {
    keys.push_back(word.starts_with(secret_prefix) ? from_base64(word.substr(secret_prefix.size()))
                                                   : bytes{});
  }
  const auto is_sound = [](const bytes& key) {
    return key.size() >= key_bytes_min && key.size() <= key_bytes_max;
  };
  if (!keys.empty() && keys.size() <= secrets_max && std::ranges::all_of(keys, is_sound))
    return keys;
  throw config::error{fmt::format(
      "the secret's file must have 1 to {} lines of whsec_ and {} to {} bytes in Base64, such as "
      "this prints: echo whsec_$(openssl rand -base64 32)",
      secrets_max, key_bytes_min, key_bytes_max)};
}

std::string signatures_of(const std::vector<bytes>& keys, std::string_view id,
                          std::int64_t timestamp, std::string_view body) {
  const std::string content = fmt::format("{}.{}.{}", id, timestamp, body);
  std::string header;
  for (const bytes& key : keys) {
    std::array<std::uint8_t, 32> digest{};
    HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), as_byte_view(content).data(),
         content.size(), digest.data(), nullptr);
    header.append(header.empty() ? "v1," : " v1,").append(to_base64(digest));
  }
  return header;
}

}  // namespace dovetail::webhooks
