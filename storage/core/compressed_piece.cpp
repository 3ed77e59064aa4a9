#include "storage/core/compressed_piece.hpp"

#include <zstd.h>

#include <algorithm>
#include <memory>

#include "messages/chain/codec.hpp"

namespace dovetail::storage {

bool expand_frame(byte_view frame, std::span<std::uint8_t> out) {
  // Readers come and go with their snapshots, and a context takes longer to make than to use.
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx};
  if (!context) throw std::bad_alloc{};
  return ZSTD_decompressDCtx(context.get(), out.data(), out.size(), frame.data(), frame.size()) ==
         out.size();
}

std::optional<compressed_piece> compressed_piece::parse(byte_view data) {
  if (data.size() <= piece_header_bytes || data.size() > piece_bytes) return std::nullopt;
  byte_reader reader{data};
  compressed_piece piece;
  piece.start_ = reader.u32();
  const std::size_t offset_bytes = reader.u16();
  const std::size_t frame_bytes = reader.u16();
  if (offset_bytes + frame_bytes > reader.remaining()) return std::nullopt;
  piece.offsets_ = reader.take(offset_bytes);
  piece.frame_ = reader.take(frame_bytes);
  piece.tail_ = reader.rest();
  if (frame_bytes == 0) return piece;
  // The answers for a malformed frame, and for one that states no size, are above the limit too.
  const auto stated = ZSTD_getFrameContentSize(piece.frame_.data(), frame_bytes);
  if (stated > frame_content_bytes_max) return std::nullopt;
  piece.content_bytes_ = stated;
  return piece;
}

std::optional<std::size_t> compressed_piece::read_around(std::size_t position, bytes& out) const {
  if (position < frame_start()) {
    out.assign(offsets_.begin(), offsets_.end());
    return start_;
  }
  if (position >= frame_end()) {
    out.assign(tail_.begin(), tail_.end());
    return frame_end();
  }
  out.resize(content_bytes_ + tail_.size());
  if (!expand_frame(frame_, std::span{out}.first(content_bytes_))) return std::nullopt;
  std::copy(tail_.begin(), tail_.end(), out.data() + content_bytes_);
  return frame_start();
}

std::optional<bytes> compressed_piece::expand() const {
  bytes stretch;
  if (!read_around(frame_start(), stretch)) return std::nullopt;
  stretch.insert(stretch.begin(), offsets_.begin(), offsets_.end());
  return stretch;
}

}  // namespace dovetail::storage
