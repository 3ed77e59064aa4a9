#pragma once

#include "actors/broadcaster/rpc_line.hpp"
#include "actors/fees/mempool_meter.hpp"

namespace dovetail {

/// What one node's transactions should pay: by RPC if that is set and tells, and otherwise by its
/// fee filter and its mempool. However many ask, each RPC question is put once in `rpc_fresh_time`.
/// It must outlive the calls and measurements that it begins.
class fee_advisor {
public:
  static constexpr duration rpc_fresh_time = 10s;

  fee_advisor(const node_spec& node, mempool_meter& meter);

  /// The node is followed, perhaps at a new address. `rpc` may be null, and serves fees alone.
  void begin(rpc_line* rpc);
  void note_filter(std::int64_t satoshis_per_kb);
  std::optional<std::int64_t> filter() const { return filter_; }
  /// Empty unless its last RPC call failed.
  std::string rpc_problem() const { return rpc_ != nullptr ? rpc_->problem() : ""; }

  void estimate(const msg::estimate_fee& asked, turn& current);
  void describe(const msg::describe_policy& asked, turn& current);

private:
  using rate = std::optional<std::int64_t>;

  void estimate_by_backlog(const msg::estimate_fee& asked, turn& current);
  void answer(const msg::estimate_fee& asked, rate estimate, turn& current) const;
  void fetch_policy(turn& current);

  node_id node_;
  chain_family family_;
  std::int64_t capacity_;
  mempool_meter* meter_;
  rpc_line* rpc_ = nullptr;
  rate filter_;
  /// By the request's text.
  std::map<std::string, shared_answer<rate>> estimates_;
  shared_answer<msg::relay_policy> policy_;
  /// As RPC last told it, so that a failed call does not withdraw the feature.
  bool takes_packages_ = false;
};

}  // namespace dovetail
