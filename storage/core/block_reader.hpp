#pragma once

#include "storage/core/block_place.hpp"
#include "storage/core/database.hpp"

namespace dovetail::storage {

/// Reads stored blocks from one snapshot, which it holds for as long as it lives. It keeps what
/// it read last, so many reads are fastest in order of number, up or down.
class block_reader {
public:
  explicit block_reader(database& connection);

  /// The block that holds a transaction, without reading either; nothing if it was deleted.
  /// The transaction's index is `number - first_transaction`.
  std::optional<block_place> locate(transaction_number number);
  /// The first block with a number at or above `number`, for scanning in order of arrival.
  std::optional<block_place> at_or_after(transaction_number number);
  std::optional<block_place> extent(block_id block);

  /// The bytes of a transaction of `block`, valid until the next read.
  byte_view transaction(const block_place& block, transaction_number number);
  /// The whole block, exactly as received.
  bytes raw(const block_place& block);
  /// The same, in parts.
  void raw(const block_place& block, const std::function<void(byte_view)>& take);

private:
  struct piece {
    std::int64_t id = -1;
    bytes data;
  };
  byte_view read(const block_place& block, std::size_t start, std::size_t size, piece& kept);

  database& connection_;
  read_transaction snapshot_;
  block_place located_;
  piece offsets_;
  piece body_;
  bytes joined_;
};

}  // namespace dovetail::storage
