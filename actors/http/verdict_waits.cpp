#include "actors/http/verdict_waits.hpp"

namespace dovetail::http {

void verdict_waits::send(serve::address_id address, node_id node, const shared_bytes& raw,
                         taker take, turn& current) {
  constexpr double cost = serve::allowances::points_per_broadcast;
  // One that is not sent costs nothing, or a long mutation would shut its address out for minutes.
  const auto place =
      allowances_->spend(address, 0, current.now()) < cost
          ? nullptr
          : allowances_->place_broadcast(address, actor_kind::http, 1, raw->size(), current.now());
  if (!place) {
    clients_->note(net::shut_out::address_share,
                   fmt::format("an HTTP client has had its share of broadcasts for now; {}",
                               net::address_cure));
    return take(not_sent("this address has had its share of broadcasts for now"), current);
  }
  allowances_->spend(address, cost, current.now());
  const request_id request = next_.take();
  awaited_[request] = {std::move(take), place};
  current.send(to::broadcaster, msg::broadcast_request{to::http, request, node, raw});
  later_->after(
      verdict_patience,
      [this, request](turn& then) {
        finish({request, verdict_lost()}, then);
      },
      current);
}

void verdict_waits::finish(const msg::broadcast_result& result, turn& current) {
  if (const auto found = awaited_.extract(result.request))
    found.mapped().take(result.outcome, current);
}

}  // namespace dovetail::http
