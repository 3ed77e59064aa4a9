#pragma once

#include "storage/core/block_place.hpp"
#include "storage/write/prepared_contents.hpp"
#include "storage/write/row_inserter.hpp"

namespace dovetail::storage {

/// Writes the sealed rows of blocks, in `block_extent` and `block_piece`.
class body_writer {
public:
  enum class existing_rows { none, replaced };
  body_writer(database& connection, existing_rows existing);

  void add(const prepared_block& block, const block_place& place);
  /// As for `row_inserter`.
  void flush();
  void discard();

private:
  database& connection_;
  existing_rows existing_;
  row_inserter extent_rows_;
  row_inserter piece_rows_;
  bytes piece_;
};

}  // namespace dovetail::storage
