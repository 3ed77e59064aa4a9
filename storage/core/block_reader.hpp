#pragma once

#include <array>

#include "messages/chain/block.hpp"
#include "storage/core/block_layout.hpp"
#include "storage/core/database.hpp"
#include "storage/core/store_row.hpp"

namespace dovetail::storage {

/// A row of `block`.
struct block_record {
  block_place place;
  hash256 hash;
  block_header header;
  std::int64_t size_bytes = 0;
};

/// A `fault::damaged` that lies in one block's rows.
class block_damage : public error {
public:
  /// `finding` is a literal, such as "its size is wrong".
  block_damage(const database& connection, block_id block, const char* finding);
  const char* finding() const { return finding_; }

private:
  const char* finding_;
};

/// Reads stored blocks from one snapshot, which it holds for as long as it lives. It keeps what
/// it read last, so many reads are fastest in order of number, up or down.
///
/// All that it returns has been checked, and so has "there is none". It throws `fault::damaged`.
class block_reader {
public:
  explicit block_reader(database& connection);

  /// The block that holds a transaction, without reading either; nothing if it was deleted.
  /// The transaction's index is `number - first_transaction`.
  std::optional<block_place> locate(transaction_number number);
  /// The first block with a number at or above `number`, for scanning in order of arrival.
  std::optional<block_place> at_or_after(transaction_number number);
  std::optional<block_place> at_or_before(transaction_number number);
  std::optional<block_place> extent(block_id block);
  std::optional<block_record> record(block_id block);

  /// False for a block that format 1 wrote and no upgrade has reached. It has no checksums and no
  /// stored merkle tree.
  bool is_sealed(const block_place& block);

  /// The bytes of a transaction of `block`, valid until the next read.
  byte_view transaction(const block_place& block, transaction_number number);
  /// Where the transaction at `index` starts in the block; at the count, where the last one ends.
  std::size_t offset(const block_place& block, std::size_t index);
  /// Any part of the body, valid until the next read.
  byte_view body(const block_place& block, std::size_t start, std::size_t size);
  /// The whole block, exactly as received.
  bytes raw(const block_place& block);
  /// The same, in parts.
  void raw(const block_place& block, const std::function<void(byte_view)>& take);

private:
  /// Consecutive bytes of a block's body, from one piece.
  struct stretch {
    transaction_number block = 0;
    std::size_t start = 0;
    bytes data;
    std::uint64_t last_use = 0;
  };
  const store_row& settings();
  bool find_extent(transaction_number number);
  transaction_range gap_around(transaction_number number);
  std::int64_t size_of(const block_place& block);
  body_form form_of(const block_place& block);
  byte_view checked_piece(const block_place& block, const statement& row, body_form form);
  void load_plain(const block_place& block, std::size_t position, stretch& kept);
  void load_compressed(const block_place& block, std::size_t position, stretch& kept);
  /// The body from `position` on, as far as its stretch goes, which is at least one byte.
  byte_view rest_of_stretch(const block_place& block, std::size_t position);

  database& connection_;
  read_transaction snapshot_;
  std::optional<store_row> settings_;
  block_place located_;
  /// These two only if `located_` is sealed.
  std::int64_t located_size_ = 0;
  body_form located_form_ = body_form::plain;
  /// Enough for the offsets and for a transaction that lies in two pieces, in each of two blocks.
  std::array<stretch, 6> kept_;
  std::uint64_t uses_ = 0;
  bytes joined_;
};

}  // namespace dovetail::storage
