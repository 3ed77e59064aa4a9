// The format of pages and records is in https://sqlite.org/fileformat2.html.

#include "storage/maintenance/tree_page.hpp"

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>

#include "messages/chain/codec.hpp"

namespace dovetail::storage {
namespace {

enum page_type : std::uint8_t {
  index_interior = 2,
  table_interior = 5,
  index_leaf = 10,
  table_leaf = 13,
};

constexpr std::size_t file_header_bytes = 100;
constexpr std::size_t page_number_bytes = 4;
/// Far above any row that is kept. It bounds the work that a damaged size can cause.
constexpr std::int64_t payload_bytes_max = 8 << 20;
/// A serial type from here on is a blob if it is even, and else text.
constexpr std::int64_t first_sized_type = 12;

/// Takes it off the front of `data`. Negative if there is none; no number that is needed is.
std::int64_t take_varint(byte_view& data) {
  std::int64_t value = 0;
  for (int length = 0; length < 8 && !data.empty(); ++length) {
    const std::uint8_t next = data.front();
    data = data.subspan(1);
    value = value << 7 | (next & 0x7f);
    if (next < 0x80) return value;
  }
  return -1;
}

std::optional<raw_value> take_value(std::int64_t type, byte_view& data) {
  constexpr std::array<std::size_t, 7> integer_bytes{0, 1, 2, 3, 4, 6, 8};
  if (type == 0) return raw_value{std::nullopt};
  if (type == 8 || type == 9) return raw_value{type - 8};
  const bool is_integer = type > 0 && type < std::ssize(integer_bytes);
  if (!is_integer && type < first_sized_type) return {};
  const std::size_t size = is_integer ? integer_bytes.at(type) : (type - first_sized_type) / 2;
  if (size > data.size()) return {};
  const byte_view taken = data.first(size);
  data = data.subspan(size);
  if (!is_integer) {
    return type % 2 == 0 ? raw_value{to_bytes(taken)} : raw_value{std::string{as_text(taken)}};
  }
  std::uint64_t value = taken.front() < 0x80 ? 0 : UINT64_MAX;
  for (const std::uint8_t each : taken) value = value << 8 | each;
  return raw_value{static_cast<std::int64_t>(value)};
}

std::optional<std::vector<raw_value>> parse_record(byte_view record) {
  byte_view types = record;
  const std::int64_t header_bytes = take_varint(types);
  if (header_bytes < std::ssize(record) - std::ssize(types) || header_bytes > std::ssize(record)) {
    return {};
  }
  byte_view data = record.subspan(header_bytes);
  types = types.first(types.size() - data.size());
  std::vector<raw_value> values;
  while (!types.empty()) {
    auto value = take_value(take_varint(types), data);
    if (!value) return {};
    values.push_back(std::move(*value));
  }
  if (!data.empty()) return {};
  return values;
}

}  // namespace

tree_page::tree_page(const page_file& file, std::int64_t number)
    : file_{file},
      data_{file.read(number)},
      header_{number == 1 ? file_header_bytes : 0},
      type_{data_[header_]} {}

bool tree_page::is_interior() const { return type_ == index_interior || type_ == table_interior; }

bool tree_page::has_type() const {
  return is_interior() || type_ == index_leaf || type_ == table_leaf;
}

std::vector<std::size_t> tree_page::cells() const {
  std::vector<std::size_t> starts;
  if (!has_type()) return starts;
  const std::size_t count = boost::endian::load_big_u16(&data_[header_ + 3]);
  const std::size_t first = header_ + (is_interior() ? 12 : 8);
  for (std::size_t at = first; at < std::min(first + 2 * count, data_.size()); at += 2) {
    const std::size_t start = boost::endian::load_big_u16(&data_[at]);
    if (start > at && start + page_number_bytes <= data_.size()) starts.push_back(start);
  }
  return starts;
}

std::vector<std::int64_t> tree_page::children() const {
  std::vector<std::int64_t> pages;
  if (!is_interior()) return pages;
  std::vector<std::size_t> pointers = cells();
  pointers.push_back(header_ + 8);
  for (const std::size_t at : pointers) {
    const std::int64_t page = boost::endian::load_big_u32(&data_[at]);
    if (page > 1 && page <= file_.highest_page()) pages.push_back(page);
  }
  return pages;
}

/// `local` runs from the start of the payload to the end of the page.
std::optional<bytes> tree_page::payload(byte_view local, std::int64_t size) const {
  const std::int64_t usable = std::ssize(data_);
  const std::int64_t most = type_ == table_leaf ? usable - 35 : (usable - 12) * 64 / 255 - 23;
  const std::int64_t least = (usable - 12) * 32 / 255 - 23;
  if (size < 0 || size > payload_bytes_max) return {};
  if (size <= most) {
    if (size > std::ssize(local)) return {};
    return to_bytes(local.first(size));
  }
  const std::int64_t surplus = least + (size - least) % (usable - 4);
  const auto here = static_cast<std::size_t>(surplus <= most ? surplus : least);
  if (here + page_number_bytes > local.size()) return {};
  bytes whole = to_bytes(local.first(here));
  for (std::int64_t next = boost::endian::load_big_u32(&local[here]); std::ssize(whole) < size;) {
    if (next <= 1 || next > file_.highest_page()) return {};
    const bytes overflow = file_.read(next);
    byte_writer{whole}.raw(byte_view{overflow}.subspan(page_number_bytes));
    next = boost::endian::load_big_u32(overflow.data());
  }
  whole.resize(size);
  return whole;
}

std::optional<raw_row> tree_page::row_at(std::size_t cell) const {
  byte_view rest = byte_view{data_}.subspan(cell + (is_interior() ? page_number_bytes : 0));
  const std::int64_t size = take_varint(rest);
  raw_row row;
  if (type_ == table_leaf) row.id = take_varint(rest);
  const auto record = payload(rest, size);
  auto values = record ? parse_record(*record) : std::nullopt;
  if (!values || row.id == -1) return {};
  row.values = std::move(*values);
  return row;
}

std::vector<raw_row> tree_page::rows() const {
  std::vector<raw_row> found;
  if (type_ == table_interior) return found;
  for (const std::size_t cell : cells()) {
    if (auto row = row_at(cell)) found.push_back(std::move(*row));
  }
  return found;
}

std::optional<blob_row> tree_page::blob_row_at(std::size_t cell) const {
  byte_view rest = byte_view{data_}.subspan(cell);
  const std::int64_t size = take_varint(rest);
  const std::int64_t id = take_varint(rest);
  if (size < 4 || size > std::ssize(rest) || id < 0 || rest[1] != 0) return {};
  // The record's header is its own length, a NULL that stands for the id, and the blob's type.
  byte_view blob = rest.first(size).subspan(2);
  const std::int64_t type = take_varint(blob);
  if (rest[0] != size - std::ssize(blob) || type != first_sized_type + 2 * std::ssize(blob)) {
    return {};
  }
  return blob_row{id, static_cast<std::size_t>(blob.data() - data_.data()), blob.size()};
}

std::vector<blob_row> tree_page::blob_rows() const {
  std::vector<blob_row> found;
  if (type_ != table_leaf) return found;
  for (const std::size_t cell : cells()) {
    if (const auto row = blob_row_at(cell)) found.push_back(*row);
  }
  return found;
}

std::vector<blob_row> tree_page::other_blob_rows(std::vector<blob_row> listed) const {
  std::ranges::sort(listed, {}, &blob_row::start);
  listed.push_back({.start = data_.size()});
  std::vector<blob_row> found;
  std::size_t at = 0;
  for (const blob_row& next : listed) {
    for (; at < next.start; ++at) {
      const auto row = data_[at] == 0 ? std::nullopt : blob_row_at(at);
      if (row && row->start != next.start) found.push_back(*row);
    }
    at = std::max(at, next.start + next.size);
  }
  return found;
}

}  // namespace dovetail::storage
