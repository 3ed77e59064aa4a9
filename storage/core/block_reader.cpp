#include "storage/core/block_reader.hpp"

#include <boost/endian/conversion.hpp>

#include "storage/core/block_layout.hpp"

namespace dovetail::storage {
namespace {

std::optional<block_place> extent_row(statement row) {
  if (!row.step()) return std::nullopt;
  return block_place::of(row.integer(0), row.integer(1), row.integer(2));
}

[[noreturn]] void body_damaged(const database& connection, const block_place& block) {
  connection.damaged("bytes of block " + std::to_string(block.height) + " are missing");
}

}  // namespace

block_reader::block_reader(database& connection) : connection_{connection}, snapshot_{connection} {}

std::optional<block_place> block_reader::locate(transaction_number number) {
  if (located_.contains(number)) return located_;
  const auto found = extent_row(connection_.query(
      "SELECT * FROM block_extent WHERE first_transaction <= ? ORDER BY 1 DESC", number));
  if (!found || !found->contains(number)) return std::nullopt;
  located_ = *found;
  return found;
}

std::optional<block_place> block_reader::at_or_after(transaction_number number) {
  if (auto holder = locate(number)) return holder;
  return extent_row(connection_.query(
      "SELECT * FROM block_extent WHERE first_transaction > ? ORDER BY 1", number));
}

std::optional<block_place> block_reader::extent(block_id block) {
  return extent_row(connection_.query(
      "SELECT first_transaction, transaction_count, internal_id FROM block WHERE internal_id = ?",
      block));
}

byte_view block_reader::read(const block_place& block, std::size_t start, std::size_t size,
                             piece& kept) {
  joined_.clear();
  while (joined_.size() < size) {
    const std::size_t position = start + joined_.size();
    const std::int64_t id = piece_id(block.first_transaction, position / piece_bytes);
    if (kept.id != id) {
      auto row = connection_.query("SELECT data FROM block_piece WHERE id = ?", id);
      if (!row.step()) body_damaged(connection_, block);
      const byte_view data = row.blob(0);
      kept.data.assign(data.begin(), data.end());
      kept.id = id;
    }
    if (position % piece_bytes >= kept.data.size()) body_damaged(connection_, block);
    byte_view part = byte_view{kept.data}.subspan(position % piece_bytes);
    part = part.first(std::min(part.size(), size - joined_.size()));
    if (part.size() == size) return part;
    joined_.insert(joined_.end(), part.begin(), part.end());
  }
  return joined_;
}

byte_view block_reader::transaction(const block_place& block, transaction_number number) {
  constexpr std::size_t width = sizeof(std::uint32_t);
  const byte_view bounds =
      read(block, (number - block.first_transaction) * width, 2 * width, offsets_);
  const std::size_t start = boost::endian::load_little_u32(bounds.data());
  const std::size_t end = boost::endian::load_little_u32(bounds.data() + width);
  if (end <= start) body_damaged(connection_, block);
  const std::size_t position = offset_table_bytes(block.transaction_count) + start;
  return read(block, position, end - start,
              position + end - start <= piece_bytes ? offsets_ : body_);
}

void block_reader::raw(const block_place& block, const std::function<void(byte_view)>& take) {
  const auto size =
      connection_.integer("SELECT size_bytes FROM block WHERE internal_id = ?", block.id);
  if (!size || *size < 0) body_damaged(connection_, block);
  const std::size_t end = offset_table_bytes(block.transaction_count) + *size;
  for (std::size_t position = offset_table_bytes(block.transaction_count); position < end;) {
    const std::size_t length = std::min(piece_bytes - position % piece_bytes, end - position);
    take(read(block, position, length, body_));
    position += length;
  }
}

bytes block_reader::raw(const block_place& block) {
  bytes whole;
  raw(block, [&](byte_view part) { whole.insert(whole.end(), part.begin(), part.end()); });
  return whole;
}

}  // namespace dovetail::storage
