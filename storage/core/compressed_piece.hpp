#pragma once

// Each piece of a compressed block holds the next stretch of its body, and is read by itself:
//
// 1. Where the stretch starts in the body, in 32 bits, and the sizes of parts 2 and 3, in 16.
// 2. What the stretch has of the table of offsets, as it is.
// 3. One zstd frame of the bytes that follow, or nothing where they would not shrink.
// 4. The bytes after those, as they are, until the piece is full.
//
// A piece's id comes from where its stretch ends, so SQLite's own tree leads from a position in the
// body to its piece, and no table of frames is needed.

#include "storage/core/block_layout.hpp"

namespace dovetail::storage {

inline constexpr std::size_t piece_header_bytes = 8;
/// No frame expands to more, whatever it claims.
inline constexpr std::size_t frame_content_bytes_max = 32 * 1024;
/// A larger block stays plain, because compressing it would hold it in memory twice.
inline constexpr std::size_t compressed_block_bytes_max = 64'000'000;

/// The piece that holds a position of the body is the first from this index on, or the next.
constexpr std::size_t compressed_piece_index(std::size_t position) {
  constexpr std::size_t bytes_per_index = 128;
  // A body is less than twice its block, even if that has only the smallest transactions.
  static_assert(2 * compressed_block_bytes_max / bytes_per_index < 1 << piece_index_bits);
  return position / bytes_per_index;
}

/// Whether the frame expands to exactly `out`. It needs no memory but that and the thread's
/// context.
bool expand_frame(byte_view frame, std::span<std::uint8_t> out);

/// A view of one piece, without its checksum.
class compressed_piece {
public:
  /// Nothing if its sizes do not fit each other or pass the limits.
  static std::optional<compressed_piece> parse(byte_view data);

  std::size_t start() const { return start_; }
  std::size_t end() const { return frame_end() + tail_.size(); }

  /// Fills `out` with a part of the stretch that includes `position`, which must lie in it, and
  /// returns where that part starts. The frame is expanded only if the position is within it.
  /// Nothing if the frame is malformed.
  std::optional<std::size_t> read_around(std::size_t position, bytes& out) const;
  /// The whole stretch, or nothing as above.
  std::optional<bytes> expand() const;

private:
  std::size_t frame_start() const { return start_ + offsets_.size(); }
  std::size_t frame_end() const { return frame_start() + content_bytes_; }

  std::size_t start_ = 0;
  byte_view offsets_;
  byte_view frame_;
  std::size_t content_bytes_ = 0;
  byte_view tail_;
};

}  // namespace dovetail::storage
