#include "storage/core/block_pieces.hpp"

#include <algorithm>
#include <boost/endian/conversion.hpp>

#include "messages/chain/codec.hpp"
#include "storage/core/compressed_piece.hpp"
#include "storage/core/frame_encoder.hpp"

namespace dovetail::storage {
namespace {

constexpr std::size_t compressed_block_bytes_min = 400;

/// Appends the body from `position` on, until either it ends or `out` has `size` bytes.
void copy_body(const block_body& body, std::size_t& position, bytes& out, std::size_t size) {
  std::size_t part_start = 0;
  for (const byte_view part : {body.offset_table, body.block, body.merkle_tree}) {
    if (position >= part_start && position < part_start + part.size()) {
      const byte_view rest = part.subspan(position - part_start);
      const byte_view taken = rest.first(std::min(rest.size(), size - out.size()));
      byte_writer{out}.raw(taken);
      position += taken.size();
    }
    part_start += part.size();
  }
}

}  // namespace

bool may_compress(std::size_t block_bytes) {
  return block_bytes >= compressed_block_bytes_min && block_bytes <= compressed_block_bytes_max;
}

bytes compress_body(const block_body& body, std::span<const std::uint32_t> hints) {
  if (!may_compress(body.block.size())) return {};
  const std::size_t table_bytes = body.offset_table.size();
  frame_encoder frames{body.block, hints};
  bytes pieces;
  pieces.reserve(body.size() + (body.size() / (piece_bytes / 2) + 1) * piece_header_bytes);
  for (std::size_t position = 0; position < body.size();) {
    const std::size_t header = pieces.size();
    const std::size_t full = header + piece_bytes;
    const std::size_t offsets =
        std::min(table_bytes - std::min(position, table_bytes), piece_bytes - piece_header_bytes);
    byte_writer{pieces}.u32(position).u16(offsets).u16(0);
    copy_body(body, position, pieces, pieces.size() + offsets);
    if (position >= table_bytes && position < table_bytes + body.block.size()) {
      const auto frame = frames.encode(position - table_bytes, full - pieces.size());
      boost::endian::store_little_u16(&pieces[header + piece_header_bytes - sizeof(std::uint16_t)],
                                      frame.encoded.size());
      byte_writer{pieces}.raw(frame.encoded);
      position += frame.content_bytes;
    }
    copy_body(body, position, pieces, full);
  }
  if (pieces.size() >= body.size()) return {};
  return pieces;
}

void cut_into_pieces(const block_place& place, const block_body& body, byte_view compressed,
                     bytes& buffer, const std::function<void(std::int64_t id)>& take) {
  const body_form form = compressed.empty() ? body_form::plain : body_form::compressed;
  const block_body source = compressed.empty() ? body : block_body{compressed};
  for (std::size_t position = 0, index = 0; position < source.size(); ++index) {
    buffer.clear();
    copy_body(source, position, buffer, piece_bytes);
    if (form == body_form::compressed) {
      // Only a very short last piece can end at the same index as the one before.
      const auto piece = compressed_piece::parse(buffer).value();
      index = std::max(index, compressed_piece_index(piece.end() - 1));
    }
    const std::int64_t id = piece_id(place.first_transaction, index);
    seal(buffer, piece_place(place, id, form));
    take(id);
  }
}

}  // namespace dovetail::storage
