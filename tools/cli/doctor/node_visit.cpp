#include "tools/cli/doctor/node_visit.hpp"

#include "actors/node_connection/hints.hpp"
#include "actors/node_connection/second_link.hpp"
#include "actors/shell/rpc_line.hpp"

namespace dovetail::cli {
namespace {

const session_id only_session = session_id::first(1);

}  // namespace

node_visit::node_visit(node_spec node) : node_{std::move(node)} {
  io_.socket().dial(only_session, node_.host, node_.port);
  const auto ignore = [](const message&) {};
  if (!listen(second_link::dial_timeout, ignore, [&] { return session_.has_value(); }))
    throw dial_failure{dial_failure_hint(node_, "no answer")};
  // The session has a shorter limit of its own.
  listen(
      2 * peer_session::handshake_timeout,
      [&](const message& said) {
        if (const auto* connected = said.as<msg::node_connected>()) greeting_ = *connected;
      },
      [&] { return greeting_.session == only_session; });
}

bool node_visit::listen(duration patience, const std::function<void(const message&)>& hear,
                        const std::function<bool()>& done) {
  const instant end = now() + patience;
  while (!done()) {
    if (!said_.empty()) {
      const message said = std::move(said_.front());
      said_.pop_front();
      hear(said);
    } else if (now() >= end) {
      return false;
    } else {
      if (session_) session_->check_deadlines(now());
      if (const auto event = io_.next_event(100ms)) take(*event);
    }
  }
  return true;
}

void node_visit::take(const message& event) {
  if (const auto* data = event.as<msg::socket_data>()) return tell(*data);
  if (const auto* closed = event.as<msg::socket_closed>()) {
    if (!session_) throw dial_failure{dial_failure_hint(node_, closed->reason)};
    throw decode_error{session_->greeted() ? hang_up_hint(*session_, closed->reason)
                                           : early_hang_up_hint(node_)};
  }
  session_.emplace(node_, only_session, session_terms{.first = only_session}, io_.socket(), now());
}

std::string call_rpc(const node_spec& node, const config::rpc_settings& settings,
                     std::string request, const std::function<void(std::string_view)>& read) {
  blocking_io io;
  turn current = io.new_turn();
  rpc_line line{io.rpc(), node, settings, {}};
  line.submit({std::move(request), [&](std::string_view body, turn&) { read(body); }, [](turn&) {}},
              current);
  const auto finished = io.next_event(2 * rpc_port::call_time);
  if (!finished) return "no answer in time";
  line.finish(*finished->as<msg::rpc_finished>(), current);
  return line.problem();
}

}  // namespace dovetail::cli
