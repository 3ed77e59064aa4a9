#include "actors/electrum/client_list.hpp"

#include "messages/chain/text.hpp"
#include "messages/electrum/replies.hpp"

namespace dovetail::electrum {
namespace {

double points_for(std::size_t bytes) {
  return serve::allowances::points_per_byte * static_cast<double>(bytes);
}

bool keeps_order(const request& asked) {
  return asked.method == nullptr ||
         (asked.method->action != action::ping && asked.method->action != action::broadcast &&
          asked.method->action != action::broadcast_package);
}

/// Tells the operator too.
failure past_limit(const session& client, net::shut_out cause, const std::string& why) {
  client.out.port().note(cause, fmt::format("Electrum client {} was told: {}{}{}", client.peer, why,
                                            client.address != 0 ? "; " : "",
                                            client.address != 0 ? net::address_cure : ""));
  return {error_code::past_limit, why};
}

}  // namespace

failure failure_of(const read_failure& failed) {
  using enum read_failure::cause;
  if (failed.why() == bad_question) return {error_code::refused, failed.what()};
  if (failed.why() != out_of_time) return {error_code::unavailable, failed.what()};
  return {error_code::past_limit,
          fmt::format("reading the answer took over {} s", limits::read_time.count())};
}

client_list::client_list(serve::allowances& allowances, std::function<void(session&)> on_sent)
    : allowances_{allowances}, on_sent_{std::move(on_sent)} {
  for (const method& each : all_methods()) use_.push_back({each.name});
  use_.push_back({"other"});
}

void client_list::closed(client_id client) {
  session* gone = find(client);
  if (gone == nullptr) return;
  count_subscriptions(*gone, -static_cast<std::ptrdiff_t>(gone->subscriptions));
  sessions_.erase(client);
}

void client_list::drained(client_id client) {
  session* found = find(client);
  if (found == nullptr) return;
  found->out.drained();
  on_sent_(*found);
}

session* client_list::find(client_id client) {
  const auto found = sessions_.find(client);
  return found == sessions_.end() ? nullptr : &found->second;
}

std::optional<failure> client_list::check_limits(session& from, open_request& asked, instant now) {
  const std::size_t transactions = asked.transactions.size();
  if (allowances_.spend(from.address,
                        transactions > 0 ? serve::allowances::points_per_broadcast : 1, now) < 0)
    return past_limit(from, net::shut_out::address_rate,
                      "this address is asking too much: slow down");
  if (from.open_requests > limits::open_requests_per_client) {
    return failure{error_code::past_limit,
                   fmt::format("a connection may have {} requests unanswered",
                               limits::open_requests_per_client)};
  }
  if (asked.fault || transactions == 0) return asked.fault;
  std::size_t bytes = 0;
  for (const shared_bytes& raw : asked.transactions) bytes += raw->size();
  asked.broadcast_place =
      allowances_.place_broadcast(from.address, actor_kind::electrum, transactions, bytes, now);
  if (asked.broadcast_place) return std::nullopt;
  return past_limit(from, net::shut_out::address_share,
                    "not sent: this address has had its share of broadcasts for now");
}

std::vector<request_ptr> client_list::admit(session& from, request_line line, std::size_t bytes,
                                            instant now) {
  const std::size_t count = line.requests.size();
  if (allowances_.spend(from.address, 1 + points_for(bytes), now) < -limits::points_debt)
    from.out.close("this address is asking too much");
  if (count == 0) {
    from.out.port().allow_next(from.id);
    return {};
  }
  const auto open = std::make_shared<open_line>(open_line{
      from.id, line.is_batch, now, count, std::ranges::any_of(line.requests, keeps_order)});
  open->room = net::lease{from.out.bytes()};
  if (!open->room.grow(bytes + count * limits::request_bytes)) {
    from.out.close(
        past_limit(from, net::shut_out::bytes, "too many requests and answers are waiting").what());
    return {};
  }
  open->messages.resize(count);
  for (const request& each : line.requests) open->subjects.push_back(each.hash);
  from.out.expect(open);

  std::vector<request_ptr> admitted;
  for (std::size_t place = 0; place < count; ++place) {
    auto asked = std::make_shared<open_request>(
        open_request{std::move(line.requests[place]), open, place, from.requests++});
    ++from.open_requests;
    ++open_requests_;
    if (const auto fault = check_limits(from, *asked, now)) {
      refuse(*asked, *fault, now);
    } else {
      admitted.push_back(std::move(asked));
    }
  }
  return admitted;
}

void client_list::answer(const open_request& asked, std::string_view result, instant now) {
  answer_with(asked, result_message(asked.id, result), net::lease{asked.line->room.source()}, now);
}

void client_list::answer_with(const open_request& asked, std::string message, net::lease room,
                              instant now) {
  open_line& line = *asked.line;
  // A short answer fits in what its request was counted for, and may be a broadcast's verdict.
  if (message.size() > limits::short_answer_bytes) {
    if (line.is_batch && line.message_bytes + message.size() > limits::batch_bytes) {
      return refuse(asked,
                    {error_code::past_limit,
                     "Batch limit exceeded: the answers are too large to send together"},
                    now);
    }
    if (!room.resize(message.size())) return refuse_for_room(asked, now);
    line.room.join(std::move(room));
  }
  finish(asked, std::move(message), false, now);
}

void client_list::refuse(const open_request& asked, const failure& why, instant now) {
  finish(asked, error_message(asked.id, why), true, now);
}

void client_list::refuse_for_room(const open_request& asked, instant now) {
  const std::string why = "too many large answers are waiting to be read: try again";
  const session* client = find(asked.line->client);
  refuse(asked,
         client != nullptr ? past_limit(*client, net::shut_out::bytes, why)
                           : failure{error_code::past_limit, why},
         now);
}

void client_list::finish(const open_request& asked, std::string message, bool is_error,
                         instant now) {
  open_line& line = *asked.line;
  msg::method_use& use =
      asked.method != nullptr ? use_.at(asked.method - all_methods().data()) : use_.back();
  ++use.requests;
  use.errors += is_error ? 1 : 0;
  use.time += now - line.arrived;
  --open_requests_;
  session* client = find(line.client);
  if (client == nullptr) return;
  --client->open_requests;
  client->errors += is_error ? 1 : 0;
  allowances_.spend(client->address, points_for(message.size()), now);
  line.message_bytes += message.size();
  line.messages.at(asked.place) = std::move(message);
  if (--line.unanswered > 0) return;
  client->out.complete(line);
  on_sent_(*client);
}

void client_list::notify(client_id client, const hash256& subject, std::string message) {
  ++notifications_;
  if (session* to = find(client)) to->out.notify(subject, std::move(message));
}

void client_list::disconnect(client_id client, const std::string& why) {
  if (const session* found = find(client)) found->out.close(why);
}

void client_list::disconnect_all(const std::string& why) {
  for (const auto& [id, each] : sessions_) each.out.close(why);
}

void client_list::check_room_to_subscribe(const session& client) const {
  if (subscriptions_.has_room(client.address)) return;
  throw past_limit(client, net::shut_out::address_share,
                   subscriptions_.is_full()
                       ? "Subscription limit reached: the server is full"
                       : "Subscription limit reached: this address has its share");
}

void client_list::count_subscriptions(session& client, std::ptrdiff_t change) {
  client.subscriptions += change;
  subscriptions_.count(client.address, change);
}

msg::electrum_load client_list::load() const {
  msg::electrum_load now{"", sessions_.size(), subscriptions_.used(), open_requests_,
                         notifications_};
  std::ranges::copy_if(use_, std::back_inserter(now.methods),
                       [](const msg::method_use& each) { return each.requests > 0; });
  return now;
}

nlohmann::json client_list::describe(std::size_t most, instant now) const {
  std::vector<const session*> busiest;
  for (const auto& [id, each] : sessions_) busiest.push_back(&each);
  std::ranges::stable_sort(busiest, std::greater{}, &session::requests);
  busiest.resize(std::min(most, busiest.size()));
  auto rows = nlohmann::json::array();
  for (const session* each : busiest) {
    rows.push_back({{"address", each->peer},
                    {"transport", each->transport},
                    {"software", printable(each->software.value_or(""))},
                    {"protocol", to_string(each->version)},
                    {"connected_seconds", (now - each->since) / std::chrono::seconds{1}},
                    {"requests", each->requests},
                    {"errors", each->errors},
                    {"unanswered", each->open_requests},
                    {"subscriptions", each->subscriptions}});
  }
  return rows;
}

}  // namespace dovetail::electrum
