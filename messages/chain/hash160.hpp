#pragma once

#include <array>

#include "messages/chain/bytes.hpp"

namespace dovetail {

/// RIPEMD-160 of SHA-256, which addresses have of keys and scripts.
std::array<std::uint8_t, 20> hash160(byte_view data);

}  // namespace dovetail
