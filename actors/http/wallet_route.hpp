#pragma once

#include "actors/http/responses.hpp"
#include "actors/http/timers.hpp"
#include "actors/serve/allowances.hpp"
#include "actors/serve/desk.hpp"
#include "actors/serve/node_choice.hpp"
#include "config/settings.hpp"

namespace dovetail::http {

/// Every `POST /v1/wallet`. The body is read on a reading thread, and nothing of it is kept or
/// logged. Keys are derived there too, so that they use up the client's turns as its reads do.
class wallet_route {
public:
  static constexpr std::string_view path = "/v1/wallet";
  /// From a request's arrival to its answer.
  static constexpr duration answer_time = std::chrono::seconds{30};
  /// As many as one client's share of memory holds.
  static constexpr std::size_t outputs_max = 300'000;
  /// An address's allowance pays for about as many keys as half a core derives.
  static constexpr double points_per_key = 0.25;

  wallet_route(serve::desk& desk, timers& later, serve::allowances& allowances,
               const config::settings& settings);

  void serve(const call& from, turn& current);
  /// Chooses the node of each network.
  void follow(const sync_status& status, instant now) { choices_.update(status, now); }

private:
  struct work;

  void submit(const call& from, work next, instant now);
  void finish(const call& from, work back, const serve::read_end& end, turn& current);

  serve::desk* desk_;
  timers* later_;
  serve::allowances* allowances_;
  std::shared_ptr<const std::vector<network>> networks_;
  bool allow_partial_;
  serve::network_choices choices_;
};

}  // namespace dovetail::http
