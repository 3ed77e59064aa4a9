#include "messages/chain/hash.hpp"

// The EVP interface allocates on every initialisation, which costs as much as hashing a short
// script. The low-level one reaches the same hardware instructions without that.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/ripemd.h>
#include <openssl/sha.h>

#include <algorithm>

#include "messages/chain/hash160.hpp"

namespace dovetail {
namespace {

hash256 sha256_of_parts(std::initializer_list<byte_view> parts) {
  SHA256_CTX context;
  SHA256_Init(&context);
  for (const byte_view part : parts) SHA256_Update(&context, part.data(), part.size());
  hash256 result;
  SHA256_Final(result.data.data(), &context);
  return result;
}

}  // namespace

hash256 hash256::from_wire(byte_view wire) {
  hash256 result;
  std::copy_n(wire.begin(), result.data.size(), result.data.begin());
  return result;
}

hash256 hash256::from_display(byte_view display) { return {from_wire(display).display()}; }

std::optional<hash256> hash256::parse(std::string_view text) {
  const auto display = from_hex(text);
  if (!display || display->size() != sizeof(hash256)) return std::nullopt;
  return from_display(*display);
}

std::array<std::uint8_t, 32> hash256::display() const {
  auto reversed = data;
  std::ranges::reverse(reversed);
  return reversed;
}

std::string hash256::hex() const { return to_hex(display()); }

hash256 sha256(byte_view data) { return sha256_of_parts({data}); }

std::array<std::uint8_t, 20> hash160(byte_view data) {
  const hash256 inner = sha256(data);
  std::array<std::uint8_t, RIPEMD160_DIGEST_LENGTH> result{};
  RIPEMD160(inner.data.data(), inner.data.size(), result.data());
  return result;
}

hash256 sha256d(byte_view data) { return sha256(sha256(data).data); }

hash256 sha256d(std::initializer_list<byte_view> parts) {
  return sha256(sha256_of_parts(parts).data);
}

}  // namespace dovetail
