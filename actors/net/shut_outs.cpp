#include "actors/net/shut_outs.hpp"

#include <spdlog/spdlog.h>

namespace dovetail::net {

void shut_outs::note(shut_out cause, const std::string& what) {
  const auto at = static_cast<std::size_t>(cause);
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock{mutex_};
  ++counts_.at(at);
  if (now < quiet_until_.at(at)) return;
  quiet_until_.at(at) = now + log_interval;
  const std::uint64_t times = counts_.at(at) - std::exchange(logged_.at(at), counts_.at(at));
  spdlog::warn(
      "{}{}", what,
      times > 1 ? fmt::format(" ({} such refusals since the last of these lines)", times) : "");
}

shut_out_counts shut_outs::counts() const {
  const std::scoped_lock lock{mutex_};
  return counts_;
}

}  // namespace dovetail::net
