#include "actors/electrum/node_questions.hpp"

#include "actors/fees/estimates.hpp"
#include "messages/electrum/replies.hpp"

namespace dovetail::electrum {
namespace {

/// Wallets look for the node's reason within this very form.
failure rejection(std::string_view reason) {
  return {error_code::refused,
          fmt::format("the transaction was rejected by network rules.\n\n{}\n", reason)};
}

/// The protocol has no third answer, so the text must keep the caller from paying twice.
failure no_verdict(std::string_view reason) {
  return {error_code::node_error,
          fmt::format("the transaction may or may not have been accepted, so send the same one "
                      "again rather than another: {}",
                      reason)};
}

failure failure_of(const broadcast_outcome& outcome) {
  const bool is_refused = outcome.verdict == verdict::refused;
  if (outcome.sent) return is_refused ? rejection(outcome.reason) : no_verdict(outcome.reason);
  return {is_refused ? error_code::refused : error_code::node_error, outcome.reason};
}

msg::fee_mode mode_called(const std::string& name) {
  msg::fee_mode mode = msg::fee_mode::unset;
  if (!name.empty() && !boost::describe::enum_from_string(name.c_str(), mode))
    throw failure{error_code::refused, "invalid mode: expected economical or conservative"};
  return mode;
}

}  // namespace

std::string node_questions::software() const {
  return settings_.server_name.empty() ? server_software() : settings_.server_name;
}

void node_questions::ask(const request_ptr& asked, node_id node, turn& current) {
  const request_id id = ids_.take();
  if (!asked->transactions.empty() && !settings_.broadcast)
    throw failure{error_code::refused, "this server is set not to broadcast"};
  switch (asked->method->action) {
    case action::broadcast:
      current.send(to::broadcaster,
                   msg::broadcast_request{to::electrum, id, node, asked->transactions[0]});
      break;
    case action::broadcast_package:
      if (net_.family == chain_family::bch)
        throw failure{error_code::no_method, "Bitcoin Cash has no packages"};
      current.send(to::broadcaster,
                   msg::package_request{to::electrum, id, node, asked->transactions});
      break;
    case action::estimate_fee: {
      const auto blocks = static_cast<std::int32_t>(std::min<std::int64_t>(asked->number, 1'008));
      current.send(to::fees,
                   msg::estimate_fee{to::electrum, id, node, blocks, mode_called(asked->text)});
      break;
    }
    case action::fee_histogram:
      current.send(to::fees, msg::measure_mempool{to::electrum, id, node, true});
      break;
    default:
      current.send(to::fees, msg::describe_policy{to::electrum, id, node});
  }
  open_[id] = asked;
}

request_ptr node_questions::close(request_id id) {
  auto found = open_.extract(id);
  return found.empty() ? nullptr : std::move(found.mapped());
}

void node_questions::tick(instant now) {
  while (!open_.empty() && open_.begin()->second->line->arrived + verdict_patience <= now) {
    const request_ptr asked = close(open_.begin()->first);
    clients_.refuse(*asked,
                    asked->transactions.empty()
                        ? failure{error_code::unavailable, "the node did not answer: try again"}
                        : no_verdict(verdict_lost().reason),
                    now);
  }
}

void node_questions::take(const msg::broadcast_result& result, instant now) {
  const request_ptr asked = close(result.request);
  if (!asked) return;
  const broadcast_outcome& outcome = result.outcome;
  if (outcome.verdict == verdict::accepted)
    return clients_.answer(*asked, (json_text{} << outcome.txid.value()).take(), now);
  clients_.refuse(*asked, failure_of(outcome), now);
}

void node_questions::take(const msg::package_result& result, instant now) {
  const request_ptr asked = close(result.request);
  if (!asked) return;
  if (!result.failure.empty())
    return clients_.refuse(*asked, {error_code::node_error, result.failure}, now);
  if (asked->wants_more) return clients_.answer(*asked, result.node_reply, now);
  nlohmann::json answer{{"success", result.success}};
  if (!result.errors.empty()) answer["errors"] = to_json(result.errors);
  clients_.answer(*asked, answer.dump(), now);
}

void node_questions::take(const msg::fee_estimated& estimated, instant now) {
  const request_ptr asked = close(estimated.request);
  if (!asked) return;
  const decimal rate = estimated.estimate ? in_coins(*estimated.estimate) : decimal{-1};
  clients_.answer(*asked, (json_text{} << rate).take(), now);
}

void node_questions::take(const msg::policy_described& described, instant now) {
  const request_ptr asked = close(described.request);
  if (!asked) return;
  const msg::relay_policy& policy = described.policy;
  const std::int64_t relay_rate = policy.relay_minimum.value_or(usual_relay_rate);
  json_text out;
  if (asked->method->action == action::features) {
    out << features(policy);
  } else if (asked->method->action == action::relay_fee) {
    out << in_coins(relay_rate);
  } else {
    out << R"({"mempoolminfee":)" << in_coins(policy.mempool_minimum.value_or(relay_rate))
        << R"(,"minrelaytxfee":)" << in_coins(relay_rate);
    // Protocol 1.6 requires this key wherever a transaction can be replaced.
    if (policy.incremental_rate || net_.family != chain_family::bch) {
      out << R"(,"incrementalrelayfee":)"
          << in_coins(policy.incremental_rate.value_or(usual_relay_rate));
    }
    if (policy.unbroadcast_count) out << R"(,"unbroadcastcount":)" << *policy.unbroadcast_count;
    if (policy.full_rbf) out << R"(,"fullrbf":)" << (*policy.full_rbf ? "true" : "false");
    out << "}";
  }
  clients_.answer(*asked, out.take(), now);
}

std::string node_questions::features(const msg::relay_policy& policy) const {
  const bool is_bch = net_.family == chain_family::bch;
  // The name under which clients reach the server is not known here, so no host is listed.
  nlohmann::json all{{"genesis_hash", net_.genesis.hex()},
                     {"hash_function", "sha256"},
                     {"server_version", software()},
                     {"protocol_min", to_string(oldest_version)},
                     {"protocol_max", to_string(newest_version)},
                     {"pruning", nullptr},
                     {"hosts", nlohmann::json::object()},
                     {"dsproof", is_bch}};
  if (is_bch) all["cashtokens"] = true;
  if (policy.takes_packages && settings_.broadcast) all["broadcast_package"] = true;
  return all.dump();
}

void node_questions::take(const msg::mempool_measured& measured, instant now) {
  const request_ptr asked = close(measured.request);
  if (!asked) return;
  if (!measured.failure.empty()) {
    return clients_.refuse(
        *asked, {error_code::unavailable, "the mempool has not been measured: try again"}, now);
  }
  if (!settings_.allow_partial && lacks_many_fees(*measured.rates.value)) {
    return clients_.refuse(*asked,
                           {error_code::unavailable,
                            "many fees in the mempool are unknown, as older blocks are not saved"},
                           now);
  }
  json_text out;
  out << "[";
  for (const fee_bin& bin : electrum_histogram(*measured.rates.value))
    out.next_item() << "[" << decimal{bin.rate, 3} << "," << bin.vbytes << "]";
  clients_.answer(*asked, (out << "]").take(), now);
}

}  // namespace dovetail::electrum
