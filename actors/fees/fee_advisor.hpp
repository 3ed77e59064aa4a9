#pragma once

#include "actors/fees/mempool_meter.hpp"
#include "actors/fees/shared_answer.hpp"
#include "actors/shell/rpc_line.hpp"
#include "messages/rpc/replies.hpp"

namespace dovetail {

/// What one node's transactions should pay: by RPC if that is set and tells, and otherwise by its
/// fee filter, its mempool and its latest blocks. However many ask, each question is put to the
/// node or the store once in a while. It must outlive the calls and reads that it begins.
class fee_advisor {
public:
  static constexpr duration rpc_fresh_time = 10s;
  /// Shorter, since the minimum of a mempool that is filling can rise quickly.
  static constexpr duration policy_fresh_time = 2s;

  fee_advisor(const node_spec& node, serve::desk& store);

  /// The node is followed, perhaps at a new address. `rpc` may be null.
  void begin(rpc_line* rpc);
  void note_terms(const msg::relay_terms& terms) { terms_ = terms; }
  /// Nothing unless the node has sent a real one.
  std::optional<std::int64_t> filter() const;
  /// Empty unless its last RPC call failed.
  std::string rpc_problem() const { return rpc_ != nullptr ? rpc_->problem() : ""; }

  void estimate(const msg::estimate_fee& asked, turn& current);
  void describe(const msg::describe_policy& asked, turn& current);
  void measure(const msg::measure_mempool& asked, turn& current);

private:
  using rate = std::optional<std::int64_t>;
  using rate_taker = shared_answer<rate>::taker;
  using thresholds = std::vector<query::block_threshold>;

  /// If the call fails, `take` gets `otherwise`.
  template <class Value>
  void ask_rpc(shared_answer<Value>& shared, duration fresh_time, std::string request,
               Value (*read)(std::string_view), const Value& otherwise,
               typename shared_answer<Value>::taker take, turn& current);
  void ask_policy(const shared_answer<msg::relay_policy>::taker& take, turn& current);
  void ask_thresholds(shared_answer<thresholds>::taker take, turn& current);
  void estimate_by_store(const msg::estimate_fee& asked, const rate_taker& take, turn& current);

  node_id node_;
  chain_family family_;
  std::int64_t capacity_;
  serve::desk* store_;
  mempool_meter meter_;
  rpc_line* rpc_ = nullptr;
  /// Unset until the node has been connected.
  std::optional<msg::relay_terms> terms_;
  /// By the request's text.
  std::map<std::string, shared_answer<rate>> estimates_;
  shared_answer<msg::relay_policy> policy_;
  shared_answer<rpc::node_traits> traits_;
  shared_answer<thresholds> thresholds_;
};

}  // namespace dovetail
