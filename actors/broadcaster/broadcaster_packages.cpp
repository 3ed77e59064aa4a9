// The part of `broadcaster` that sends packages.

#include "actors/broadcaster/broadcaster.hpp"

namespace dovetail {
namespace {

/// Throws `decode_error`, with the reason, unless the package can be sent.
std::vector<mempool_transaction> members_of(const msg::package_request& asked) {
  using limits = msg::package_request;
  if (asked.transactions.empty() || asked.transactions.size() > limits::transactions_max) {
    throw decode_error{fmt::format("a package has 1 to {} transactions", limits::transactions_max)};
  }
  std::vector<mempool_transaction> members;
  std::size_t size = 0;
  for (const shared_bytes& raw : asked.transactions) {
    size += raw->size();
    if (size > limits::bytes_max) {
      throw decode_error{fmt::format("it is larger than {} bytes", limits::bytes_max)};
    }
    try {
      members.push_back({transaction_view{*raw}.txid(), raw});
    } catch (const decode_error& problem) {
      throw decode_error{fmt::format("transaction {}: {}", members.size() + 1, problem.what())};
    }
  }
  return members;
}

config::broadcast_settings with_own_cap(config::broadcast_settings settings,
                                        const msg::package_request& asked) {
  if (asked.max_fee_rate &&
      *asked.max_fee_rate < settings.max_fee_rate.value_or(fee_check::default_cap))
    settings.max_fee_rate = asked.max_fee_rate;
  return settings;
}

}  // namespace

void broadcaster::handle(const msg::package_request& asked, turn& current) {
  const auto turn_away = [&](const std::string& reason, bool is_refused = false) {
    current.offer(asked.asker, msg::package_result{.request = asked.request,
                                                   .failure = not_sent(reason).reason,
                                                   .is_refused = is_refused});
  };
  std::vector<mempool_transaction> members;
  try {
    members = members_of(asked);
  } catch (const decode_error& problem) {
    return turn_away(problem.what(), true);
  }
  if (const auto obstacle = obstacle_for(asked.asker, asked.node)) return turn_away(*obstacle);
  const followed& node = nodes_.at(asked.node);
  if (node.family == chain_family::bch) return turn_away("Bitcoin Cash has no packages");
  if (node.rpc == nullptr) return turn_away("packages need the node's RPC, which is not set");
  if (packages_waiting_ >= packages_waiting_max) {
    return turn_away("too many packages are waiting; try again");
  }
  std::size_t size = 0;
  for (const mempool_transaction& each : members) size += each.raw->size();
  if (const auto obstacle = pace(members.size(), size, current.now())) return turn_away(*obstacle);
  ++packages_waiting_;
  unchecked_packages_.emplace_back(asked, std::move(members));
  if (unchecked_packages_.size() == 1) check_next_package();
}

// The node applies the cap too, but its reason would not name the fee.
// Packages are checked one at a time, so that they reach the node in their order.
void broadcaster::check_next_package() {
  if (unchecked_packages_.empty()) return;
  const msg::package_request asked = unchecked_packages_.front().first;
  const std::vector<mempool_transaction> members = unchecked_packages_.front().second;
  // Only Bitcoin Cash has another cap, and it has no packages.
  const auto find_excess = [members, family = chain_family::btc,
                            settings =
                                with_own_cap(settings_->broadcast, asked)](query::reader& source) {
    const query::reader::snapshot snapshot{source};
    for (const mempool_transaction& each : members) {
      fee_check fee{transaction_view{*each.raw}, family, settings};
      for (const mempool_transaction& parent : members) fee.take_parent(parent.txid, *parent.raw);
      fee.take(query::values_of(source, fee.unvalued_coins()));
      if (const auto excess = fee.excess())
        return fmt::format("transaction {}: {}", each.txid.hex(), *excess);
    }
    return std::string{};
  };
  const auto turn_away = [this, asked](const std::string& reason, turn& then,
                                       bool is_refused = false) {
    unchecked_packages_.pop_front();
    check_next_package();
    end_package(asked, {.failure = not_sent(reason).reason, .is_refused = is_refused}, then);
  };
  const auto go_on = [this, asked, members, turn_away](const std::string& excess, turn& then) {
    if (!excess.empty()) return turn_away(excess, then, true);
    const auto node = nodes_.find(asked.node);
    if (node == nodes_.end() || node->second.rpc == nullptr)
      return turn_away("the node was removed", then);
    unchecked_packages_.pop_front();
    check_next_package();
    send_package(asked, members, then);
  };
  store_.look(find_excess, go_on, turn_away);
}

void broadcaster::send_package(const msg::package_request& asked,
                               const std::vector<mempool_transaction>& members, turn& current) {
  const auto read = [this, asked, members](std::string_view body, turn& then) {
    auto [result, held] = rpc::read_package(body, members);
    result.is_refused = !result.failure.empty();
    // Their announcements may take seconds.
    for (mempool_transaction& each : held) {
      then.send(to::mempool_tracker, msg::transaction_held{asked.node, std::move(each)});
    }
    end_package(asked, std::move(result), then);
  };
  rpc_line* line = nodes_.at(asked.node).rpc;
  const auto do_without = [this, asked, line](turn& then) {
    end_package(asked, {.failure = not_sent("RPC failed: " + line->problem()).reason}, then);
  };
  const auto if_lost = [this, asked](turn& then) {
    end_package(asked, {.failure = "the node's RPC failed, so it may or may not have the package"},
                then);
  };
  const rpc::sending_limits limits{
      .max_fee_rate = with_own_cap(settings_->broadcast, asked).max_fee_rate,
      .allows_burning = true};
  line->submit({rpc::package_request(members, limits), read, do_without, if_lost}, current);
}

void broadcaster::end_package(const msg::package_request& asked, msg::package_result result,
                              turn& current) {
  --packages_waiting_;
  result.request = asked.request;
  current.offer(asked.asker, std::move(result));
}

}  // namespace dovetail
