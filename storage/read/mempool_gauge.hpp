#pragma once

// What a node's unmined transactions pay, and what its latest blocks took. Each function that
// reads takes its own snapshots.

#include <chrono>
#include <map>

#include "messages/mempool_rates.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

/// As the mempools' tables number a transaction. No number is used twice.
using unmined_number = std::int64_t;

struct transaction_price {
  /// 0 if it is no longer stored, or lies wholly within Litecoin's MWEB.
  std::int32_t vbytes = 0;
  std::int32_t bytes = 0;
  /// Nothing if it cannot be worked out.
  std::optional<std::int64_t> fee;
};

/// `prices_of` stops at the transaction that brings it to this many inputs, each of which may be a
/// cold read. That keeps its snapshot from holding up the writer's log.
inline constexpr std::size_t priced_inputs_max = 500;

/// In rising order.
std::vector<unmined_number> unmined_numbers(reader& source, node_id node);
/// The prices of the first few of `numbers`, and of one at least.
std::vector<transaction_price> prices_of(reader& source, std::span<const unmined_number> numbers);

/// One node's mempool by fee rate. It remembers each transaction's fee and size, in 32 bytes, so
/// that only new ones are looked up. `now` may be any clock that starts at 0.
class mempool_gauge {
public:
  /// A transaction whose parent is not stored is tried again after a second, then after four times
  /// as long each time, up to this.
  static constexpr std::chrono::seconds retry_wait_max{600};

  /// Takes what `unmined_numbers` gave.
  void take_listing(std::span<const unmined_number> numbers, std::chrono::seconds now);
  bool has_work() const { return !waiting_.empty(); }
  /// For `prices_of`, the newest first.
  std::vector<unmined_number> next_to_price() const;
  /// Takes what that gave. No listing may come in between.
  void take_prices(std::span<const transaction_price> prices, std::chrono::seconds now);

  mempool_rates rates() const;

private:
  /// Stands for a fee or a rate.
  static constexpr std::int64_t unknown = -1;

  struct member {
    unmined_number number = 0;
    std::int64_t fee = unknown;
    std::chrono::duration<std::uint32_t> retry_at{};
    /// 0 until it has been read.
    std::int32_t vbytes = 0;
    std::int32_t bytes = 0;
    std::int32_t retry_wait_seconds = 0;
  };

  /// Adds it to its bin, or with a `sign` of -1 takes it out.
  void count(const member& counted, std::int64_t sign);

  /// By number.
  std::vector<member> members_;
  /// Places in `members_`. The last is next.
  std::vector<std::size_t> waiting_;
  /// With one for `unknown`.
  std::map<std::int64_t, fee_bin, std::greater<>> bins_;
};

/// What it took to get into one block.
struct block_threshold {
  hash256 block;
  /// The rate that nine tenths of its bytes paid or passed, by a sample. It is 0 if the block had
  /// room left, or if too few of its fees are known.
  std::int64_t rate = 0;
};

/// Of the node's newest `count` saved blocks, the newest first. `capacity` is the virtual bytes of
/// a full block. Those in `known` are not read again.
std::vector<block_threshold> recent_thresholds(reader& source, node_id node, std::size_t count,
                                               std::int64_t capacity,
                                               std::span<const block_threshold> known);

}  // namespace dovetail::query
