#include "storage/payments/cursor.hpp"

#include <fmt/format.h>

#include "messages/chain/text.hpp"
#include "messages/release.hpp"
#include "messages/wallet/limits.hpp"
#include "storage/core/checksum.hpp"
#include "storage/read/reader/records.hpp"

namespace dovetail::payments {
namespace {

/// Format 1 has no coverage, and this much of each ancestor's hash.
constexpr std::size_t format1_hash_bytes = 6;
/// One key has at most four types of script.
constexpr std::size_t chains_max = 4 * wallet::keys_max;

bool is_possible(const place& at) {
  const bool is_end = at.transaction == place::past_all;
  if (is_end != (at.output == place::past_all)) return false;
  return at.height >= (is_end ? -1 : 0) && at.height < query::position::mempool - 1;
}

std::optional<cursor> decode_cursor(byte_view data) {
  try {
    byte_reader in{data};
    const std::uint8_t format = in.u8();
    if (format > cursor_format) {
      throw query::bad_question{
          fmt::format("the cursor has format {}, from a newer Dovetail than {}, which reads up to "
                      "{}: upgrade this one",
                      format, release(), cursor_format)};
    }
    cursor read{in.u32(), {in.i32(), in.u32(), in.u32()}, in.hash()};
    if (format == 0 || !is_possible(read.at)) return {};
    read.ancestors.resize(ancestor_heights(read.at.height).size());
    for (short_hash& each : read.ancestors) {
      const byte_view start = in.take(format == 1 ? format1_hash_bytes : each.size());
      std::copy_n(start.begin(), each.size(), each.begin());
    }
    if (format > 1) {
      read.covers = {in.i32(), in.u32()};
      for (std::uint32_t& sum : read.covers.sums) sum = in.u32();
      while (!in.empty() && read.covers.chains.size() < chains_max) {
        const std::uint32_t tag = in.u32();
        const std::uint64_t count = in.compact_size();
        if (count > wallet::scripts_max) return {};
        read.covers.chains.push_back({tag, static_cast<std::uint32_t>(count)});
      }
      if (read.covers.from < 0) return {};
    }
    in.expect_end("the cursor");
    return read;
  } catch (const decode_error&) {
    return {};
  }
}

}  // namespace

short_hash shorten(const hash256& hash) {
  short_hash start{};
  std::copy_n(hash.data.begin(), start.size(), start.begin());
  return start;
}

std::uint32_t network_tag(std::string_view name, const hash256& genesis) {
  return static_cast<std::uint32_t>(sha256d({genesis.data, as_byte_view(name)}).prefix());
}

std::vector<block_height> ancestor_heights(block_height height) {
  std::vector<block_height> heights;
  // Each lies at least 2^shift below `height`, and less than twice that.
  for (const int shift : {0, 1, 2, 3, 4, 5, 6, 7, 9, 11, 13, 15}) {
    const block_height multiple = (height >> shift) - 1;
    if (multiple <= 0) break;
    heights.push_back(multiple << shift);
  }
  return heights;
}

std::string cursor::text() const {
  bytes data;
  byte_writer out{data};
  out.u8(cursor_format).u32(network).i32(at.height).u32(at.transaction).u32(at.output).hash(block);
  for (const short_hash& each : ancestors) out.raw(each);
  out.i32(covers.from).u32(covers.count);
  for (const std::uint32_t sum : covers.sums) out.u32(sum);
  for (const chain_cover& each : covers.chains) out.u32(each.tag).compact_size(each.count);
  storage::seal(data, 0);
  return to_hex(data);
}

cursor cursor::parse(std::string_view text) {
  const auto data = from_hex(trim(text));
  const auto sound = data ? storage::unseal(*data, 0) : std::nullopt;
  if (auto read = sound ? decode_cursor(*sound) : std::nullopt) return std::move(*read);
  throw query::bad_question{
      fmt::format("{} is not a cursor: give the whole `cursor` of an event", in_quotes(text, 40))};
}

}  // namespace dovetail::payments
