#include "actors/shell/rpc_line.hpp"

#include "messages/rpc/replies.hpp"

namespace dovetail {
namespace {

/// Rule M2: why the node has certainly not acted on the call, if that is so. Throws `decode_error`
/// if there is no answer and it may have acted.
std::optional<std::string> why_not_made(const msg::rpc_finished& finished) {
  if (!finished.failure.empty()) {
    if (finished.was_sent) throw decode_error{finished.failure};
    return finished.failure;
  }
  if (finished.status == 401) {
    return "the login is refused: check rpc_cookie, or rpc_user and rpc_password";
  }
  if (finished.status == 403) {
    return "access is forbidden: check the node's rpcallowip and rpcwhitelist";
  }
  if (finished.status == 503) return "the node is too busy, or stopping";
  if (rpc::is_warming_up(*finished.body.value)) return "the node is still starting";
  return std::nullopt;
}

}  // namespace

const config::rpc_settings* rpc_settings_of(const config::settings& settings,
                                            const node_spec& node) {
  const auto set = std::ranges::find(settings.nodes, node.name, &config::node_settings::name);
  const bool matches = set != settings.nodes.end() && set->rpc && set->address.host == node.host &&
                       set->address.port == node.port;
  return matches ? &*set->rpc : nullptr;
}

void rpc_line::submit(call next, turn& current) {
  if (calls_.size() >= calls_max || !pause_.is_over(current.now())) return next.do_without(current);
  calls_.push_back(std::move(next));
  if (calls_.size() == 1) begin_next(current.now());
}

void rpc_line::begin_next(instant now) {
  while (!calls_.empty() && calls_.front().expires <= now) calls_.pop_front();
  if (!calls_.empty()) port_->call(node_, settings_, std::move(calls_.front().request));
}

void rpc_line::finish(const msg::rpc_finished& finished, turn& current) {
  try {
    if (const auto problem = why_not_made(finished)) return fail(*problem, current);
    calls_.front().read(*finished.body.value, current);
  } catch (const decode_error& problem) {
    return calls_.front().if_lost ? lose(problem.what(), current) : fail(problem.what(), current);
  }
  calls_.pop_front();
  pause_.reset();
  if (!std::exchange(problem_, {}).empty()) current.info("{}: RPC works again", name_);
  begin_next(current.now());
}

void rpc_line::lose(const std::string& problem, turn& current) {
  if (std::exchange(problem_, problem) != problem) {
    current.warn("{}: RPC was sent a call and gave no answer to it: {}", name_, problem);
  }
  calls_.front().if_lost(current);
  calls_.pop_front();
  begin_next(current.now());
}

void rpc_line::fail(const std::string& problem, turn& current) {
  pause_.begin(current.now());
  if (std::exchange(problem_, problem) != problem) {
    current.warn("{}: RPC failed, so {}: {}", name_, instead_, problem);
  }
  for (const call& waiting : std::exchange(calls_, {})) waiting.do_without(current);
}

}  // namespace dovetail
