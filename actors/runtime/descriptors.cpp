#include "actors/runtime/descriptors.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <thread>

#include "actors/electrum/listening.hpp"
#include "actors/http/limits.hpp"
#include "config/serving.hpp"
#include "messages/electrum/limits.hpp"

namespace dovetail {

serve::queue_limits read_limits_for(const config::settings& settings) {
  const bool serves = config::serves_clients(settings);
  return {.threads = serves ? std::clamp(std::thread::hardware_concurrency(), 4U, 16U) : 2};
}

std::size_t raise_descriptor_limit() {
  constexpr rlim_t plenty = 262'144;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min(files.rlim_max, plenty));
  ::setrlimit(RLIMIT_NOFILE, &files);
  return std::min(files.rlim_cur, plenty);
}

client_quota share_descriptors(std::size_t limit, const config::settings& settings) {
  // The store's own files, temporary ones, the trace, name look-ups and the event loops.
  constexpr std::size_t for_the_process = 40;
  // Each has two connections and an RPC call. More may be added while running, without RPC.
  const std::size_t for_nodes = 3 * settings.nodes.size() + 2 * 8;
  // Each reading thread has the database and its log open.
  std::size_t for_readers = 0;
  for (const serve::read_lane lane : serve::read_lanes)
    for_readers += 2 * read_limits_for(settings).threads_in(lane);
  const std::size_t admin = std::clamp<std::size_t>(limit / 16, 4, 64);
  const std::size_t kept = for_the_process + for_nodes + for_readers + net::descriptors_for(admin);
  std::size_t left = limit - std::min(limit, kept);
  const std::size_t entrances = electrum::entrances_of(settings).size();
  client_quota quota{admin};
  if (settings.http.listen) {
    quota.http =
        std::min(net::connections_within(left / (entrances + 1)), http::limits::connections);
    left -= std::min(left, net::descriptors_for(quota.http));
  }
  if (entrances > 0) {
    quota.electrum =
        std::min(net::connections_within(left / entrances), electrum::limits::connections);
  }
  return quota;
}

std::vector<std::string> quota_warnings(const client_quota& quota,
                                        const config::settings& settings) {
  constexpr auto cure = "raise the limit on open files (ulimit -n, or LimitNOFILE for systemd)";
  // Whoever needs more than this has looked at the limits.
  constexpr std::size_t ample = 4'000;
  std::vector<std::string> warnings;
  const auto check = [&](std::string_view protocol, std::size_t connections, std::size_t wanted) {
    if (connections == 0) {
      throw std::runtime_error{
          fmt::format("no file descriptors are left for {} clients: {}", protocol, cure)};
    }
    if (connections >= std::min(wanted, ample)) return;
    warnings.push_back(fmt::format("{} is limited to {} connections; for all {}, {}", protocol,
                                   connections, wanted, cure));
  };
  if (settings.http.listen) check("HTTP", quota.http, http::limits::connections);
  if (!settings.electrum.empty()) check("Electrum", quota.electrum, electrum::limits::connections);
  return warnings;
}

}  // namespace dovetail
