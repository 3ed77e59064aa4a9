#include "storage/core/frame_encoder.hpp"

// For ZSTD_compressSequences. What it writes is an ordinary frame.
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <memory>

#include "messages/chain/codec.hpp"
#include "storage/core/compressed_piece.hpp"

namespace dovetail::storage {
namespace {

using boost::endian::load_little_u32;
using boost::endian::load_little_u64;

constexpr std::size_t word_bytes = 8;
constexpr std::size_t repeat_bytes_min = 4;
constexpr int seen_bits = 11;
/// Further than this from the next hint lies data of no known shape, which is searched throughout.
constexpr std::size_t hint_gap_max = 160;

constexpr double usual_bytes_per_repeat = 2.8;
constexpr double bytes_per_repeat_max = 6;
/// The headers of a frame, and its tables of codes.
constexpr std::size_t frame_overhead_bytes = 50;
/// Left free, so that few frames turn out too large and are made again.
constexpr std::size_t frame_margin_bytes = 30;
/// A frame must save this share of its bytes, since every read of it pays for expanding it.
constexpr std::size_t frame_bytes_per_saved_byte = 50;

/// What each thread keeps from one frame to the next.
struct encoder_memory {
  encoder_memory() {
    if (!context) throw std::bad_alloc{};
    // Below level 1, what does not repeat is copied without trying to encode it: it is random.
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, -1);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_minMatch, repeat_bytes_min);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_hashLog, ZSTD_HASHLOG_MIN);
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::vector<ZSTD_Sequence> repeats;
  bytes encoded = bytes(ZSTD_compressBound(frame_content_bytes_max));
  bytes expanded = bytes(frame_content_bytes_max);
};

/// Where the bytes from `end` on stop being those `distance` earlier.
std::size_t repeat_end(byte_view text, std::size_t end, std::size_t distance) {
  for (; end + word_bytes <= text.size(); end += word_bytes) {
    const auto differs = load_little_u64(&text[end]) ^ load_little_u64(&text[end - distance]);
    if (differs != 0) return end + std::countr_zero(differs) / 8;
  }
  return end;
}

/// The same backwards, to no lower than `floor`.
std::size_t repeat_start(byte_view text, std::size_t start, std::size_t distance,
                         std::size_t floor) {
  for (; start > floor && start >= distance + word_bytes; start -= word_bytes) {
    const std::uint8_t* word = &text[start - word_bytes];
    const auto differs = load_little_u64(word) ^ load_little_u64(word - distance);
    if (differs != 0) return std::max(start - std::countl_zero(differs) / 8, floor);
  }
  return std::max(start, floor);
}

/// The start of a text, up to the end of its last repeat.
struct covered_text {
  std::size_t size = 0;
  std::size_t unrepeated_bytes = 0;
};

/// Lists repeats for as long as they, and the bytes between them, would fit in `room`. The hints
/// count from `origin` bytes before the text, and none lies before it.
covered_text find_repeats(byte_view text, std::span<const std::uint32_t> hints, std::size_t origin,
                          std::size_t room, double bytes_per_repeat,
                          std::vector<ZSTD_Sequence>& repeats) {
  // Costs are in 256ths of a byte.
  const auto repeat_cost = static_cast<std::size_t>(bytes_per_repeat * 256);
  std::array<std::uint16_t, 1 << seen_bits> seen{};
  covered_text covered;
  repeats.clear();
  std::size_t limit = std::min(room, text.size());
  auto hint = hints.begin();
  for (std::size_t at = 0, distance = 1;;) {
    while (hint != hints.end() && *hint - origin <= at) ++hint;
    const std::size_t hinted = hint != hints.end() ? *hint - origin : SIZE_MAX;
    // The longer nothing has repeated, the longer the strides, so random data costs little.
    const std::size_t from = std::max(at, covered.size);
    at = hinted - at <= hint_gap_max ? hinted
                                     : std::min(from + 1 + (from - covered.size) / 32, hinted);
    if (at + word_bytes > limit) return covered;

    const std::uint32_t sought = load_little_u32(&text[at]);
    std::uint16_t& slot = seen[sought * 0x9e37'79b1U >> (32 - seen_bits)];
    const std::size_t earlier = slot;
    slot = static_cast<std::uint16_t>(at);
    if (at < covered.size || load_little_u32(&text[earlier]) != sought) continue;

    // Similar transactions repeat at one distance, and zstd encodes the same distance in no bits.
    if (load_little_u32(&text[at - distance]) != sought) distance = at - earlier;
    const std::size_t start = repeat_start(text, at, distance, covered.size);
    const std::size_t end = repeat_end(text, at + repeat_bytes_min, distance);
    repeats.push_back({static_cast<unsigned>(distance), static_cast<unsigned>(start - covered.size),
                       static_cast<unsigned>(end - start), 0});
    covered = {end, covered.unrepeated_bytes + start - covered.size};
    const std::size_t used = covered.unrepeated_bytes + repeats.size() * repeat_cost / 256;
    limit = std::min(end + room - std::min(used, room), text.size());
  }
}

}  // namespace

frame_encoder::frame_encoder(byte_view block, std::span<const std::uint32_t> hints)
    : block_{block}, hints_{hints}, bytes_per_repeat_{usual_bytes_per_repeat} {}

frame_encoder::frame frame_encoder::encode(std::size_t start, std::size_t room) {
  thread_local encoder_memory memory;
  hints_ = {std::ranges::lower_bound(hints_, start), hints_.end()};
  const byte_view text =
      block_.subspan(start, std::min(block_.size() - start, frame_content_bytes_max));
  for (std::size_t spare = frame_overhead_bytes + frame_margin_bytes; spare < room; spare *= 2) {
    const covered_text covered =
        find_repeats(text, hints_, start, room - spare, bytes_per_repeat_, memory.repeats);
    const std::size_t size_max = covered.size - covered.size / frame_bytes_per_saved_byte;
    if (covered.unrepeated_bytes + 2 * memory.repeats.size() >= size_max) break;
    const std::size_t size = ZSTD_compressSequences(
        memory.context.get(), memory.encoded.data(), memory.encoded.size(), memory.repeats.data(),
        memory.repeats.size(), text.data(), covered.size);
    if (ZSTD_isError(size) != 0 || size >= size_max) break;
    const double repeat_bytes =
        static_cast<double>(size) -
        static_cast<double>(covered.unrepeated_bytes + frame_overhead_bytes);
    bytes_per_repeat_ = std::clamp(repeat_bytes / static_cast<double>(memory.repeats.size()), 0.0,
                                   bytes_per_repeat_max);
    if (size > room) continue;
    // libzstd takes the repeats on trust, and the store may be the only copy of the chain.
    const byte_view encoded = byte_view{memory.encoded}.first(size);
    const auto expanded = std::span{memory.expanded}.first(covered.size);
    if (!expand_frame(encoded, expanded) || as_text(expanded) != as_text(text.first(covered.size)))
      break;
    return {encoded, covered.size};
  }
  return {};
}

}  // namespace dovetail::storage
