#include "storage/core/block_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>

#include "storage/core/compressed_piece.hpp"

namespace dovetail::storage {
namespace {

[[noreturn]] void body_missing(const database& connection, const block_place& block) {
  throw block_damage{connection, block.id, "some of its bytes are missing"};
}

}  // namespace

block_damage::block_damage(const database& connection, block_id block, const char* finding)
    : error{fault::damaged, fmt::format("{} is damaged (block at height {}: {})", connection.name(),
                                        height_of(block), finding)},
      finding_{finding} {}

block_reader::block_reader(database& connection) : connection_{connection}, snapshot_{connection} {}

const store_row& block_reader::settings() {
  if (!settings_) settings_ = read_store_row(connection_);
  return *settings_;
}

bool block_reader::is_sealed(const block_place& block) {
  return block.first_transaction >= settings().sealed_from;
}

/// Whether a block has this number. If so, it is now `located_`.
bool block_reader::find_extent(transaction_number number) {
  if (located_.contains(number)) return true;
  auto row = connection_.query(
      "SELECT * FROM block_extent WHERE first_transaction <= ? ORDER BY 1 DESC", number);
  if (!row.step()) return false;
  const auto found = block_place::of(row.integer(0), row.integer(1), row.integer(2));
  if (number < found.first_transaction ||
      number - found.transaction_count >= found.first_transaction) {
    return false;
  }
  // The number decides, because the row is not yet known to be sound.
  if (number >= settings().sealed_from) {
    if (row.is_null(4))
      throw block_damage{connection_, found.id, "it was damaged before the upgrade"};
    const body_form form =
        row.has_value(5) && row.integer(5) != 0 ? body_form::compressed : body_form::plain;
    if (row.integer(4) != extent_checksum(found, row.integer(3), form)) {
      throw block_damage{connection_, found.id, "its transaction numbers fail their checksum"};
    }
    located_size_ = row.integer(3);
    located_form_ = form;
  }
  located_ = found;
  return true;
}

/// The unused numbers around one that no block has. A damaged `block_extent` also finds no block,
/// so the number must be on record as unused.
transaction_range block_reader::gap_around(transaction_number number) {
  if (number < 1) return {INT64_MIN, 0};
  if (number >= settings().next_transaction) return {settings().next_transaction};
  auto row = connection_.query(
      "SELECT * FROM deleted_range WHERE first_transaction <= ? ORDER BY 1 DESC", number);
  if (!row.step() || row.integer(0) > number || row.integer(1) < number) {
    connection_.damaged(fmt::format("the block of transaction number {} is missing", number));
  }
  return {row.integer(0), row.integer(1)};
}

std::optional<block_place> block_reader::locate(transaction_number number) {
  if (find_extent(number)) return located_;
  gap_around(number);
  return std::nullopt;
}

std::optional<block_place> block_reader::at_or_after(transaction_number number) {
  while (!find_extent(number)) {
    const transaction_range gap = gap_around(number);
    if (gap.last == transaction_range{}.last) return std::nullopt;
    number = gap.last + 1;
  }
  return located_;
}

std::optional<block_place> block_reader::at_or_before(transaction_number number) {
  while (!find_extent(number)) {
    const transaction_range gap = gap_around(number);
    if (gap.first <= 1) return std::nullopt;
    number = gap.first - 1;
  }
  return located_;
}

std::optional<block_place> block_reader::extent(block_id block) {
  const auto found = record(block);
  return found ? std::optional{found->place} : std::nullopt;
}

// The table is public and has no checksum column: the hash vouches for the header, and the extent
// for the rest.
std::optional<block_record> block_reader::record(block_id block) {
  auto row = connection_.query(
      "SELECT first_transaction, transaction_count, height, size_bytes, hash, version,"
      " previous_block_hash, merkle_root, timestamp, bits, nonce FROM block WHERE internal_id = ?",
      block);
  if (!row.step()) {
    if (connection_.integer("SELECT 1 FROM node CROSS JOIN node_block"
                            " WHERE node_internal_id = internal_id AND block_internal_id = ?",
                            block)) {
      throw block_damage{connection_, block, "its row in the block table is missing"};
    }
    return std::nullopt;
  }
  const char* const differs = "its row in the block table differs from its bytes";
  for (const int column : {4, 6, 7}) {
    if (row.blob(column).size() != sizeof(hash256)) throw block_damage{connection_, block, differs};
  }
  const auto word = [&](int column) { return static_cast<std::uint32_t>(row.integer(column)); };
  const block_record found{
      block_place::of(row.integer(0), row.integer(1), block),
      row.hash(4),
      {static_cast<std::int32_t>(word(5)), row.hash(6), row.hash(7), word(8), word(9), word(10)},
      row.integer(3)};
  const block_place& place = found.place;
  if (!find_extent(place.first_transaction) || located_.id != block ||
      located_.first_transaction != place.first_transaction ||
      located_.transaction_count != place.transaction_count) {
    throw block_damage{connection_, block, "its transaction numbers are wrong"};
  }
  const block_header& header = found.header;
  // The header has 32 bits of each, where SQL shows the whole column.
  const bool fits = row.integer(5) == header.version && row.integer(8) == header.timestamp &&
                    row.integer(9) == header.bits && row.integer(10) == header.nonce;
  if (!fits || header.hash() != found.hash || row.integer(2) != place.height ||
      (is_sealed(place) && found.size_bytes != located_size_)) {
    throw block_damage{connection_, block, differs};
  }
  return found;
}

body_form block_reader::form_of(const block_place& block) {
  if (!is_sealed(block)) return body_form::plain;
  if (!find_extent(block.first_transaction)) body_missing(connection_, block);
  return located_form_;
}

/// From a row of `block_piece`, with both its columns.
byte_view block_reader::checked_piece(const block_place& block, const statement& row,
                                      body_form form) {
  if (!is_sealed(block)) return row.blob(1);
  const auto data = unseal(row.blob(1), piece_place(block, row.integer(0), form));
  if (!data) throw block_damage{connection_, block.id, "some of its bytes fail their checksum"};
  return *data;
}

void block_reader::load_plain(const block_place& block, std::size_t position, stretch& kept) {
  auto row = connection_.query("SELECT id, data FROM block_piece WHERE id = ?",
                               piece_id(block.first_transaction, position / piece_bytes));
  if (!row.step()) body_missing(connection_, block);
  const byte_view data = checked_piece(block, row, body_form::plain);
  if (position % piece_bytes >= data.size() || data.size() > piece_bytes)
    body_missing(connection_, block);
  kept.start = position - position % piece_bytes;
  kept.data.assign(data.begin(), data.end());
}

void block_reader::load_compressed(const block_place& block, std::size_t position, stretch& kept) {
  const char* const malformed = "some of its bytes cannot be decompressed";
  auto row = connection_.query("SELECT id, data FROM block_piece WHERE id >= ? ORDER BY id",
                               piece_id(block.first_transaction, compressed_piece_index(position)));
  while (row.step() && row.integer(0) >> piece_index_bits == block.first_transaction) {
    const auto piece = compressed_piece::parse(checked_piece(block, row, body_form::compressed));
    if (!piece) throw block_damage{connection_, block.id, malformed};
    if (piece->start() > position) break;
    if (piece->end() <= position) continue;
    const auto start = piece->read_around(position, kept.data);
    if (!start) throw block_damage{connection_, block.id, malformed};
    kept.start = *start;
    return;
  }
  body_missing(connection_, block);
}

byte_view block_reader::rest_of_stretch(const block_place& block, std::size_t position) {
  auto kept = std::ranges::find_if(kept_, [&](const stretch& each) {
    return each.block == block.first_transaction && position - each.start < each.data.size();
  });
  if (kept == kept_.end()) {
    kept = std::ranges::min_element(kept_, {}, &stretch::last_use);
    // It belongs to no block until it has been filled.
    kept->block = INT64_MIN;
    form_of(block) == body_form::compressed ? load_compressed(block, position, *kept)
                                            : load_plain(block, position, *kept);
    kept->block = block.first_transaction;
  }
  kept->last_use = ++uses_;
  return byte_view{kept->data}.subspan(position - kept->start);
}

byte_view block_reader::body(const block_place& block, std::size_t start, std::size_t size) {
  joined_.clear();
  while (joined_.size() < size) {
    byte_view part = rest_of_stretch(block, start + joined_.size());
    part = part.first(std::min(part.size(), size - joined_.size()));
    if (part.size() == size) return part;
    joined_.insert(joined_.end(), part.begin(), part.end());
  }
  return joined_;
}

std::size_t block_reader::offset(const block_place& block, std::size_t index) {
  constexpr std::size_t width = sizeof(std::uint32_t);
  return boost::endian::load_little_u32(body(block, index * width, width).data());
}

byte_view block_reader::transaction(const block_place& block, transaction_number number) {
  constexpr std::size_t width = sizeof(std::uint32_t);
  const byte_view bounds = body(block, (number - block.first_transaction) * width, 2 * width);
  const std::size_t start = boost::endian::load_little_u32(bounds.data());
  const std::size_t end = boost::endian::load_little_u32(bounds.data() + width);
  if (end <= start) body_missing(connection_, block);
  return body(block, offset_table_bytes(block.transaction_count) + start, end - start);
}

std::int64_t block_reader::size_of(const block_place& block) {
  if (is_sealed(block)) return find_extent(block.first_transaction) ? located_size_ : 0;
  return connection_.integer("SELECT size_bytes FROM block WHERE internal_id = ?", block.id)
      .value_or(0);
}

void block_reader::raw(const block_place& block, const std::function<void(byte_view)>& take) {
  const std::int64_t size = size_of(block);
  if (size <= 0) body_missing(connection_, block);
  const std::size_t end = offset_table_bytes(block.transaction_count) + size;
  for (std::size_t position = offset_table_bytes(block.transaction_count); position < end;) {
    const byte_view rest = rest_of_stretch(block, position);
    // Nothing else shows that an unsealed block's size is too small.
    if (rest.size() > end - position && !is_sealed(block)) {
      throw block_damage{connection_, block.id, "its size is wrong"};
    }
    const byte_view part = rest.first(std::min(rest.size(), end - position));
    position += part.size();
    take(part);
  }
}

bytes block_reader::raw(const block_place& block) {
  bytes whole;
  raw(block, [&](byte_view part) { whole.insert(whole.end(), part.begin(), part.end()); });
  return whole;
}

}  // namespace dovetail::storage
