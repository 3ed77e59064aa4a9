#include "actors/http/graphql_socket.hpp"

#include "storage/graphql/request.hpp"

namespace dovetail::http {
namespace {

constexpr auto modern_protocol = "graphql-transport-ws";
constexpr auto legacy_protocol = "graphql-ws";
constexpr auto sign_of_life = R"({"type":"ka"})";

}  // namespace

graphql_socket::graphql_socket(net::server_port& clients, client_id client,
                               std::span<const std::string> offered)
    : clients_{&clients}, client_{client} {
  const auto offers = [&](const char* name) { return std::ranges::count(offered, name) > 0; };
  legacy_ = !offers(modern_protocol);
  const char* protocol = legacy_ ? legacy_protocol : modern_protocol;
  clients_->accept_websocket(client_, offers(protocol) ? protocol : "");
}

graphql_socket::command graphql_socket::receive(std::string_view text) {
  graphql::json message;
  try {
    message = graphql::parse_json(text);
  } catch (const graphql::error& failure) {
    return close(
        4400, failure.is(graphql::code::invalid_json) ? "The message is not JSON" : failure.what());
  }
  if (!message.is_object()) return close(4400, "The message is not an object");
  const auto type = message["type"];
  if (type == "connection_terminate") return close(1000, "");
  if (type == "connection_init") greet();
  if (type == "ping") clients_->send(client_, R"({"type":"pong"})");
  if (type == "connection_init" || type == "ping" || type == "pong") return {};

  const bool begins = type == (legacy_ ? "start" : "subscribe");
  if (!begins && type != (legacy_ ? "stop" : "complete")) {
    return close(4400, "The message has no known type");
  }
  if (!message["id"].is_primitive() || message["id"].is_null()) {
    return close(4400, "The message has no id");
  }
  auto id = graphql::to_text(message["id"]);
  if (!begins) return end_operation{std::move(id)};
  if (!greeted_) return close(4401, "Unauthorized");
  return begin_operation{std::move(id), std::move(message["payload"])};
}

void graphql_socket::greet() {
  if (std::exchange(greeted_, true)) {
    close(4429, "Too many initialisation requests");
    return;
  }
  clients_->send(client_, R"({"type":"connection_ack"})");
  if (legacy_) clients_->send(client_, sign_of_life);
}

void graphql_socket::send_result(const std::string& id, std::string_view response) {
  send(legacy_ ? "data" : "next", id, response);
  if (!std::exchange(behind_, true)) clients_->report_drained(client_);
}

void graphql_socket::send_error(const std::string& id, const graphql::error& failure) {
  send("error", id, legacy_ ? failure.response() : failure.list());
}

void graphql_socket::send_complete(const std::string& id) { send("complete", id); }

void graphql_socket::confirm_end(const std::string& id) {
  if (legacy_) send_complete(id);
}

// The modern protocol prescribes the closing.
void graphql_socket::refuse_repeated(const std::string& id) {
  if (legacy_) {
    send_error(id, {graphql::code::validation_failed, "an operation has that id already"});
  } else {
    close(4409, "An operation has that id already");
  }
}

void graphql_socket::keep_up(bool greeting_is_overdue) {
  if (!greeted_ && greeting_is_overdue) close(4408, "Connection initialisation timeout");
  if (greeted_ && legacy_ && !behind_) clients_->send(client_, sign_of_life);
}

void graphql_socket::send(std::string_view type, const std::string& id, std::string_view payload) {
  clients_->send(client_, fmt::format(R"({{"type":"{}","id":{}{}{}}})", type, id,
                                      payload.empty() ? "" : R"(,"payload":)", payload));
}

graphql_socket::command graphql_socket::close(std::uint16_t code, std::string reason) {
  clients_->close(client_, {code, std::move(reason)});
  return {};
}

}  // namespace dovetail::http
