#pragma once

// SHA-256's compression function (FIPS 180-4) on the SHA extensions of x86-64.

#include "messages/chain/hash.hpp"

namespace dovetail::sha {

inline constexpr std::size_t block_bytes = 64;

/// The working variables in the order that the instructions take them: F, E, B, A, H, G, D, C.
using state = std::array<std::uint32_t, 8>;
inline constexpr state initial_state{0x9b05688c, 0x510e527f, 0xbb67ae85, 0x6a09e667,
                                     0x5be0cd19, 0x1f83d9ab, 0xa54ff53a, 0x3c6ef372};

struct stream {
  state* variables;
  const std::uint8_t* data;
};

/// The rest may be called only if this is true.
bool available();
/// Takes the next `blocks` blocks of one or two streams, with their instructions interleaved.
template <std::size_t Count>
void compress(const std::array<stream, Count>& streams, std::size_t blocks);
hash256 digest(const state& variables);

}  // namespace dovetail::sha
