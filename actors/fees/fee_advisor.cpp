#include "actors/fees/fee_advisor.hpp"

#include "actors/fees/backlog_estimate.hpp"
#include "messages/rpc/replies.hpp"

namespace dovetail {
namespace {

/// Far targets are brought forward to one of a few, or each would cost a call of its own.
std::int32_t usual_target(std::int32_t blocks) {
  for (const std::int32_t target : {1'008, 504, 288, 144, 72, 48, 36}) {
    if (blocks >= target) return target;
  }
  return std::clamp(blocks, 1, 25);
}

}  // namespace

fee_advisor::fee_advisor(const node_spec& node, mempool_meter& meter)
    : node_{node.id},
      family_{node.network.family},
      capacity_{block_capacity(node.network)},
      meter_{&meter} {}

void fee_advisor::begin(rpc_line* rpc) {
  rpc_ = rpc;
  filter_.reset();
  takes_packages_ = takes_packages_ && rpc != nullptr;
}

void fee_advisor::note_filter(std::int64_t satoshis_per_kb) {
  // A node that is still syncing asks for no transactions, by naming a fee above this.
  constexpr std::int64_t real_fee_max = 9'000'000;
  const bool is_real = satoshis_per_kb >= 0 && satoshis_per_kb <= real_fee_max;
  filter_ = is_real ? rate{satoshis_per_kb} : std::nullopt;
}

void fee_advisor::estimate(const msg::estimate_fee& asked, turn& current) {
  if (rpc_ == nullptr) return estimate_by_backlog(asked, current);
  std::string request = rpc::estimate_request(family_, usual_target(asked.blocks), asked.mode);
  shared_answer<rate>& shared = estimates_[request];
  const auto take = [this, asked](const rate& told, turn& then) {
    // Litecoin's estimator may name less than its mempool takes.
    told ? answer(asked, std::max(told, filter_), then) : estimate_by_backlog(asked, then);
  };
  if (!shared.ask(take, current)) return;
  const auto settle = [&shared](rate told, turn& then) {
    shared.settle(told, then.now() + rpc_fresh_time, then);
  };
  rpc_->submit(
      {std::move(request),
       [settle](std::string_view body, turn& then) { settle(rpc::read_estimate(body), then); },
       [settle](turn& then) { settle(std::nullopt, then); }},
      current);
}

void fee_advisor::estimate_by_backlog(const msg::estimate_fee& asked, turn& current) {
  const auto take = [this, asked](const mempool_meter::reading& measured, turn& then) {
    const rate estimate = backlog_estimate(*measured.rates, capacity_, usual_target(asked.blocks),
                                           asked.mode, filter_);
    answer(asked, measured.failure.empty() ? estimate : std::nullopt, then);
  };
  meter_->ask(node_, take, current);
}

void fee_advisor::answer(const msg::estimate_fee& asked, rate estimate, turn& current) const {
  current.offer(asked.asker, msg::fee_estimated{asked.request, estimate, filter_});
}

void fee_advisor::describe(const msg::describe_policy& asked, turn& current) {
  const auto take = [this, asked](msg::relay_policy policy, turn& then) {
    if (!policy.relay_minimum) policy.relay_minimum = filter_;
    if (!policy.mempool_minimum) policy.mempool_minimum = filter_;
    policy.takes_packages = takes_packages_;
    then.offer(asked.asker, msg::policy_described{asked.request, policy});
  };
  if (rpc_ == nullptr) return take({}, current);
  if (policy_.ask(take, current)) fetch_policy(current);
}

// The line keeps the order of calls, so the version is known by the time that the policy is.
void fee_advisor::fetch_policy(turn& current) {
  if (family_ != chain_family::bch) {
    const auto read = [this](std::string_view body, turn& /*then*/) {
      takes_packages_ = rpc::read_takes_packages(body);
    };
    rpc_->submit({rpc::version_request(), read, [](turn&) {}}, current);
  }
  const auto settle = [this](const msg::relay_policy& told, turn& then) {
    policy_.settle(told, then.now() + rpc_fresh_time, then);
  };
  rpc_->submit(
      {rpc::policy_request(),
       [settle](std::string_view body, turn& then) { settle(rpc::read_policy(body), then); },
       [settle](turn& then) { settle({}, then); }},
      current);
}

}  // namespace dovetail
