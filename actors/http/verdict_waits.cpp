#include "actors/http/verdict_waits.hpp"

namespace dovetail::http {
namespace {

broadcast_outcome share_is_used() {
  return not_sent("this address has had its share of broadcasts for now");
}

}  // namespace

serve::allowances::broadcast_place verdict_waits::take_place(
    serve::address_id address, std::span<const shared_bytes> transactions, instant now) {
  const double cost =
      serve::allowances::points_per_broadcast * static_cast<double>(transactions.size());
  std::size_t size = 0;
  for (const shared_bytes& raw : transactions) size += raw->size();
  // One that is not sent costs nothing, or a long mutation would shut its address out for minutes.
  auto place =
      allowances_->spend(address, 0, now) < cost
          ? nullptr
          : allowances_->place_broadcast(address, actor_kind::http, transactions.size(), size, now);
  if (place) {
    allowances_->spend(address, cost, now);
  } else {
    clients_->note(net::shut_out::address_share,
                   fmt::format("an HTTP client has had its share of broadcasts for now; {}",
                               net::address_cure));
  }
  return place;
}

void verdict_waits::send(serve::address_id address, node_id node, const shared_bytes& raw,
                         taker take, turn& current) {
  const auto place = take_place(address, {&raw, 1}, current.now());
  if (!place) return take(share_is_used(), current);
  const request_id request = next_.take();
  awaited_[request] = {std::move(take), place};
  current.send(to::broadcaster, msg::broadcast_request{to::http, request, node, raw});
  later_->after(
      verdict_patience,
      [this, request](turn& then) {
        finish(msg::broadcast_result{request, verdict_lost()}, then);
      },
      current);
}

void verdict_waits::finish(const msg::broadcast_result& result, turn& current) {
  if (const auto found = awaited_.extract(result.request))
    found.mapped().first(result.outcome, current);
}

void verdict_waits::send(serve::address_id address, msg::package_request package,
                         package_taker take, turn& current) {
  const auto place = take_place(address, package.transactions, current.now());
  if (!place) return take({.failure = share_is_used().reason}, current);
  const request_id request = next_.take();
  awaited_packages_[request] = {std::move(take), place};
  package.asker = to::http;
  package.request = request;
  current.send(to::broadcaster, std::move(package));
  later_->after(
      verdict_patience,
      [this, request](turn& then) {
        finish(msg::package_result{request, verdict_lost().reason}, then);
      },
      current);
}

void verdict_waits::finish(const msg::package_result& result, turn& current) {
  if (const auto found = awaited_packages_.extract(result.request))
    found.mapped().first(result, current);
}

}  // namespace dovetail::http
