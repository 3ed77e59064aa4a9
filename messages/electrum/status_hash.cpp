#include "messages/electrum/status_hash.hpp"

// The EVP interface keeps its state on the heap, and looks its algorithm up for every copy.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <bit>
#include <charconv>

#include "messages/json_text.hpp"

namespace dovetail::electrum {

status_hash::status_hash() {
  static_assert(sizeof context_ == sizeof(SHA256_CTX));
  SHA256_Init(new (context_.data()) SHA256_CTX);
}

void status_writer::add(const hash256& txid, block_height height) {
  constexpr std::size_t entry_bytes_max = 80;
  if (text_.size() - size_ < entry_bytes_max) hashed();
  char* end = write_hex(txid, &text_[size_]);
  *end++ = ':';
  end = std::to_chars(end, &text_.back(), height).ptr;
  *end++ = ':';
  size_ = end - text_.data();
  ++hashed_.entries_;
}

const status_hash& status_writer::hashed() {
  SHA256_Update(reinterpret_cast<SHA256_CTX*>(hashed_.context_.data()), text_.data(),
                std::exchange(size_, 0));
  return hashed_;
}

std::string status_hash::text() const {
  if (entries_ == 0) return "null";
  auto context = std::bit_cast<SHA256_CTX>(context_);
  hash256 digest;
  SHA256_Final(digest.data.data(), &context);
  // Unlike every other hash of the protocol, it is not reversed.
  return '"' + to_hex(digest.data) + '"';
}

}  // namespace dovetail::electrum
