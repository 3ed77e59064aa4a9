#pragma once

// docs/reference/limits.md lists these for clients.

#include <cstddef>
#include <cstdint>

namespace dovetail::graphql::limits {

/// Room for a 1 MB transaction in hex, in the query or in its variables.
inline constexpr std::size_t request_bytes = 4'000'000;
/// Names, values and brackets in a query; likewise the values of a JSON request.
inline constexpr std::size_t tokens = 50'000;
/// Keys and containers in a JSON request.
inline constexpr std::size_t json_members = 5'000;
/// Brackets inside one another, and selections once fragments are expanded.
inline constexpr int depth = 48;
/// Operations and fragments in one document.
inline constexpr std::size_t definitions = 200;
/// Selections once fragments are expanded.
inline constexpr std::size_t selections = 10'000;
/// Values in all arguments once variables are substituted.
inline constexpr std::size_t argument_values = 200'000;
inline constexpr std::size_t batch_requests = 50;
/// `_like`, `_regex` and their kin in one operation, and the length of each.
inline constexpr std::size_t patterns = 200;
inline constexpr std::size_t pattern_bytes = 4'000;
/// Rows and transactions held at once for sorting or to drop duplicates.
inline constexpr std::int64_t working_bytes = 256'000'000;
/// Room for a 32 MB block in hex.
inline constexpr std::size_t response_bytes = 80'000'000;
inline constexpr std::size_t authchain_length = 1'000'000;

}  // namespace dovetail::graphql::limits
