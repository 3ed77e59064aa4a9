#pragma once

// SQLite checks the shape of its pages but not what they hold, so rows carry checksums.

#include <optional>

#include "messages/chain/bytes.hpp"

namespace dovetail::storage {

inline constexpr std::size_t checksum_bytes = 4;

/// `place` stands for whatever else the row must agree with, such as its id: sound bytes that are
/// found in the wrong place do not pass.
std::uint32_t checksum(byte_view data, std::uint64_t place);
/// The same for a column. It is signed, because SQLite then stores it in four bytes.
std::int32_t column_checksum(byte_view data, std::uint64_t place);
/// Short enough to serve as the `place` of another checksum, or to be cut shorter still.
std::uint32_t checksum_of_numbers(std::initializer_list<std::int64_t> numbers);
/// For a row of integers and perhaps one blob, which keeps its checksum in a column.
std::int32_t checksum_of_columns(std::initializer_list<std::int64_t> columns, byte_view blob = {});

/// Appends the checksum of `data` to it.
void seal(bytes& data, std::uint64_t place);
/// `sealed` without its checksum; nothing if that is wrong.
std::optional<byte_view> unseal(byte_view sealed, std::uint64_t place);

}  // namespace dovetail::storage
