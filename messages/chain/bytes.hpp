#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dovetail {

using bytes = std::vector<std::uint8_t>;
using byte_view = std::span<const std::uint8_t>;
/// Bytes that travel between threads: nobody may change them once shared.
using shared_bytes = std::shared_ptr<const bytes>;

/// Lower-case hex.
std::string to_hex(byte_view data);
/// Accepts either case; nothing for an odd length or any other character.
std::optional<bytes> from_hex(std::string_view text);

}  // namespace dovetail
