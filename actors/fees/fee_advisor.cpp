#include "actors/fees/fee_advisor.hpp"

#include "actors/fees/estimates.hpp"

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

fee_advisor::fee_advisor(const node_spec& node, serve::desk& store)
    : node_{node.id},
      family_{node.network.family},
      capacity_{block_capacity(node.network)},
      store_{&store},
      meter_{node.id, store} {}

void fee_advisor::begin(rpc_line* rpc) {
  rpc_ = rpc;
  terms_.reset();
}

fee_advisor::rate fee_advisor::filter() const {
  return terms_ && !terms_->is_syncing() ? terms_->fee_filter : std::nullopt;
}

template <class Value>
void fee_advisor::ask_rpc(shared_answer<Value>& shared, duration fresh_time, std::string request,
                          Value (*read)(std::string_view), const Value& otherwise,
                          typename shared_answer<Value>::taker take, turn& current) {
  if (rpc_ == nullptr) return take({}, current);
  if (!shared.ask(std::move(take), current)) return;
  const auto settle = [&shared, fresh_time](const Value& told, turn& then) {
    shared.settle(told, then.now() + fresh_time, then);
  };
  rpc_->submit({std::move(request),
                [settle, read](std::string_view body, turn& then) { settle(read(body), then); },
                [settle, otherwise](turn& then) { settle(otherwise, then); }},
               current);
}

void fee_advisor::ask_policy(const shared_answer<msg::relay_policy>::taker& take, turn& current) {
  const auto complete = [this, take](msg::relay_policy policy, turn& then) {
    if (policy.relay_minimum && policy.mempool_minimum) return take(policy, then);
    if (!terms_ || terms_->is_syncing()) return take(policy, then);
    // Wallets take their dust limit from the relay fee, so a full mempool must not raise it.
    policy.relay_minimum = std::min(filter().value_or(usual_relay_rate), usual_relay_rate);
    if (const rate told = filter()) {
      policy.mempool_minimum = minimum_by_filter(*told);
      return take(policy, then);
    }
    const auto use_mempool = [policy, take](const mempool_meter::reading& measured, turn& later) {
      msg::relay_policy whole = policy;
      if (measured.failure.empty()) whole.mempool_minimum = minimum_by_mempool(*measured.rates);
      take(whole, later);
    };
    meter_.ask(mempool_meter::extent::part, use_mempool, then);
  };
  ask_rpc(policy_, policy_fresh_time, rpc::policy_request(), rpc::read_policy, {}, complete,
          current);
}

void fee_advisor::ask_thresholds(shared_answer<thresholds>::taker take, turn& current) {
  if (!thresholds_.ask(std::move(take), current)) return;
  const auto settle = [this](const thresholds& found, turn& then) {
    thresholds_.settle(found, then.now() + mempool_meter::fresh_time, then);
  };
  store_->look(
      [node = node_, capacity = capacity_, known = thresholds_.last()](query::reader& source) {
        return query::recent_thresholds(source, node, heeded_blocks_max, capacity, known);
      },
      settle, [settle](const std::string& /*failure*/, turn& then) { settle({}, then); });
}

void fee_advisor::estimate_by_store(const msg::estimate_fee& asked, const rate_taker& take,
                                    turn& current) {
  const std::int32_t blocks = usual_target(asked.blocks);
  const auto use_blocks = [this, blocks, mode = asked.mode, take](const thresholds& recent,
                                                                  turn& then) {
    std::vector<std::int64_t> taken(recent.size());
    std::ranges::transform(recent, taken.begin(), &query::block_threshold::rate);
    const std::int64_t by_history = history_estimate(std::move(taken), blocks, mode);
    const auto use_mempool = [=, this](const mempool_meter::reading& measured, turn& later) {
      const rate by_backlog = measured.failure.empty()
                                  ? backlog_estimate(*measured.rates, capacity_, blocks, mode)
                                  : std::nullopt;
      take(by_history > 0 ? std::max(by_backlog, rate{by_history}) : by_backlog, later);
    };
    meter_.ask(mempool_meter::extent::part, use_mempool, then);
  };
  ask_thresholds(use_blocks, current);
}

void fee_advisor::estimate(const msg::estimate_fee& asked, turn& current) {
  // Even a node's own estimator may name less than its mempool takes.
  const auto answer = [this, asked](const rate& found, turn& then) {
    const auto raise = [asked, found](const msg::relay_policy& policy, turn& later) {
      const rate raised = found ? std::max(found, policy.mempool_minimum) : found;
      later.offer(asked.asker, msg::fee_estimated{asked.request, raised > 0 ? raised : std::nullopt,
                                                  policy.mempool_minimum});
    };
    ask_policy(raise, then);
  };
  const auto take = [this, asked, answer](const rate& told, turn& then) {
    told ? answer(told, then) : estimate_by_store(asked, answer, then);
  };
  const std::string request =
      rpc::estimate_request(family_, usual_target(asked.blocks), asked.mode);
  ask_rpc(estimates_[request], rpc_fresh_time, request, rpc::read_estimate, {}, take, current);
}

void fee_advisor::describe(const msg::describe_policy& asked, turn& current) {
  const auto take = [this, asked](const rpc::node_traits& traits, turn& then) {
    const auto answer = [asked, traits](msg::relay_policy policy, turn& later) {
      policy.takes_packages = traits.takes_packages;
      if (!policy.incremental_rate) policy.incremental_rate = traits.incremental_rate;
      later.offer(asked.asker, msg::policy_described{asked.request, policy});
    };
    ask_policy(answer, then);
  };
  if (family_ == chain_family::bch) return take({}, current);
  // A failed call keeps the last answer, so that it does not withdraw packages from wallets.
  ask_rpc(traits_, rpc_fresh_time, rpc::traits_request(), rpc::read_traits, traits_.last(), take,
          current);
}

void fee_advisor::measure(const msg::measure_mempool& asked, turn& current) {
  const auto answer = [asked](const mempool_meter::reading& measured, turn& then) {
    then.offer(asked.asker,
               msg::mempool_measured{asked.request, {measured.rates}, measured.failure});
  };
  using enum mempool_meter::extent;
  meter_.ask(asked.whole ? whole : part, answer, current);
}

}  // namespace dovetail
