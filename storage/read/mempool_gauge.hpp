#pragma once

#include <chrono>
#include <map>

#include "messages/mempool_rates.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

/// One node's mempool by fee rate. It remembers each transaction's rate and size, in 32 bytes, so
/// that only new ones are looked up. Each call takes its own snapshot, and `now` may be any clock.
class mempool_gauge {
public:
  /// A step ends with the transaction that brings it to this many inputs, each of which may be a
  /// cold read. That keeps its snapshot from holding up the writer's log.
  static constexpr std::size_t step_inputs = 500;
  /// A transaction whose parent is not stored is tried again after a second, then after four times
  /// as long each time, up to this.
  static constexpr std::chrono::seconds retry_wait_max{600};

  explicit mempool_gauge(node_id node) : node_{node} {}

  /// Finds which transactions have come and gone. It reads their numbers alone.
  void list(reader& source, std::chrono::seconds now);
  /// Works out the fees of some that are waiting, the newest first.
  void step(reader& source, std::chrono::seconds now);
  bool has_work() const { return !waiting_.empty(); }

  mempool_rates rates() const;

private:
  static constexpr std::int64_t unknown_rate = -1;

  struct entry {
    /// As the mempools' tables number it. No number is used twice.
    std::int64_t id = 0;
    std::int64_t rate = unknown_rate;
    std::chrono::seconds retry_at{};
    /// 0 until it has been read.
    std::int32_t vbytes = 0;
    std::int32_t retry_wait_seconds = 0;
  };

  /// Adds it to its bin, or with a `sign` of -1 takes it out.
  void count(const entry& counted, std::int64_t sign);

  node_id node_;
  /// By id.
  std::vector<entry> entries_;
  /// Places in `entries_`. The last is next.
  std::vector<std::size_t> waiting_;
  /// With one for `unknown_rate`.
  std::map<std::int64_t, fee_bin, std::greater<>> bins_;
};

}  // namespace dovetail::query
