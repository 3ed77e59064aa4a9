#pragma once

#include <string>
#include <string_view>

namespace dovetail {

/// Untrusted text as one line of valid UTF-8 that cannot steer a terminal. Control characters,
/// marks that reorder or break lines, and invalid bytes are spelled out, byte by byte, as `\x1b`.
std::string printable(std::string_view text);

/// `printable`, in double quotes, and cut short with "..." past `bytes_max`: for error messages.
std::string in_quotes(std::string_view text, std::size_t bytes_max = 100);

/// Without leading and trailing white space.
std::string_view trim(std::string_view text);
/// Changes ASCII letters only.
std::string to_lower(std::string_view text);

}  // namespace dovetail
