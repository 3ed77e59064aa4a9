#pragma once

#include "messages/chain/bytes.hpp"

namespace dovetail::storage {

/// Makes zstd frames that nearly fill a given room. It finds the repeats itself, at the block's
/// `repeat_hints`, and libzstd encodes them. That is several times as fast as libzstd's own
/// search, and tells in advance how much of the block will fit.
class frame_encoder {
public:
  frame_encoder(byte_view block, std::span<const std::uint32_t> hints);

  struct frame {
    /// Valid until the thread's next `encode`. Empty if too little repeats to be worth expanding.
    byte_view encoded;
    /// How much of the block it holds.
    std::size_t content_bytes = 0;
  };
  /// A frame of at most `room` bytes, for the block from `start` on. It has been expanded
  /// again and compared. Starts must rise.
  frame encode(std::size_t start, std::size_t room);

private:
  byte_view block_;
  std::span<const std::uint32_t> hints_;
  /// What a repeat took to encode in the last frame, which is the best guess for the next.
  double bytes_per_repeat_;
};

}  // namespace dovetail::storage
