#include "tools/bench/rival_sync.hpp"

#include <fmt/format.h>

#include <ctime>

#include "tools/bench/floor_client.hpp"

namespace dovetail::bench {
namespace {

/// The simulated node runs on another thread of this process, and must not count.
double thread_cpu_seconds() {
  timespec used{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

}  // namespace

rival_sync::rival_sync(context& bench, std::uint16_t port, const network& chain_network,
                       store_maker make, const timed_sync& dovetail, int repeats) {
  std::vector<double> walls;
  std::vector<double> cpus;
  for (int run = 0; run < repeats; ++run) {
    const auto file = bench.fresh_database();
    const stopwatch clock;
    const auto cpu_before = thread_cpu_seconds();
    auto store = make(file);
    download_chain(port, chain_network, [&](byte_view raw) { store->add_block(raw); });
    store->commit();
    if (store->transaction_count() != dovetail.transactions) {
      throw std::runtime_error{"the other layout stored another number of transactions"};
    }
    store.reset();
    walls.push_back(clock.seconds());
    cpus.push_back(thread_cpu_seconds() - cpu_before);
    file_bytes = rig::stored_bytes(file);
  }
  seconds = median(walls);
  cpu_seconds = median(cpus);
  times_dovetail = seconds / dovetail.seconds;
  times_dovetail_cpu = cpu_seconds / dovetail.cpu_seconds;
}

row rival_sync::as_row(std::string name, double times_slower) const {
  return {std::move(name),
          fmt::format("{:.1f} s, {:.1f} times slower; {:.1f} times the CPU; {:.0f} MB", seconds,
                      times_dovetail, times_dovetail_cpu, megabytes(file_bytes)),
          fmt::format("at least {:g} times slower", times_slower),
          times_dovetail >= times_slower,
          {{"seconds", seconds}, {"cpu_seconds", cpu_seconds}, {"file_bytes", file_bytes}}};
}

}  // namespace dovetail::bench
