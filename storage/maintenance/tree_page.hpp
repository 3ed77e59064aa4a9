#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "storage/maintenance/page_file.hpp"

namespace dovetail::storage {

/// A store has no floating-point columns.
using raw_value = std::variant<std::nullopt_t, std::int64_t, std::string, bytes>;

struct raw_row {
  /// Nothing in an index, or in a table without row ids.
  std::optional<std::int64_t> id;
  std::vector<raw_value> values;
};

/// A row of an id and one blob, all in its page.
struct blob_row {
  std::int64_t id = 0;
  /// Where the blob is in the page.
  std::size_t start = 0;
  std::size_t size = 0;
};

/// One page of an SQLite B-tree. It may hold any bytes at all: what does not parse is left out.
class tree_page {
public:
  tree_page(const page_file& file, std::int64_t number);

  /// Whether its first byte says that it is a page of some tree.
  bool has_type() const;
  /// In order, and within the file.
  std::vector<std::int64_t> children() const;
  std::vector<raw_row> rows() const;
  /// Those that the page's header leads to.
  std::vector<blob_row> blob_rows() const;
  /// What looks like such a row anywhere outside `listed`, for a page whose header is damaged.
  std::vector<blob_row> other_blob_rows(std::vector<blob_row> listed) const;

private:
  bool is_interior() const;
  /// Where each cell starts.
  std::vector<std::size_t> cells() const;
  std::optional<raw_row> row_at(std::size_t cell) const;
  std::optional<bytes> payload(byte_view local, std::int64_t size) const;
  std::optional<blob_row> blob_row_at(std::size_t cell) const;

  const page_file& file_;
  bytes data_;
  std::size_t header_;
  std::uint8_t type_;
};

}  // namespace dovetail::storage
