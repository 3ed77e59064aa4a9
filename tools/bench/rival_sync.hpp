#pragma once

#include "tools/bench/baseline/rival_store.hpp"
#include "tools/bench/timed_sync.hpp"

namespace dovetail::bench {

/// The chain of a `timed_sync`, downloaded by the floor client into another layout, on one thread.
/// Times are medians.
struct rival_sync {
  using store_maker = std::unique_ptr<storage::rival_store> (*)(const std::filesystem::path&);

  rival_sync(context& bench, std::uint16_t port, const network& chain_network, store_maker make,
             const timed_sync& dovetail, int repeats);

  /// Holds it to being `times_slower` than Dovetail.
  row as_row(std::string name, double times_slower) const;

  double seconds = 0;
  double cpu_seconds = 0;
  double times_dovetail = 0;
  double times_dovetail_cpu = 0;
  std::int64_t file_bytes = 0;
};

}  // namespace dovetail::bench
