#include "tools/bench/electrum_client.hpp"

#include <fmt/format.h>
#include <sys/epoll.h>
#include <sys/socket.h>

namespace dovetail::bench::wallets {
namespace {

using nlohmann::json;

std::string request_text(const electrum_question& question, std::size_t id) {
  return fmt::format(R"({{"jsonrpc":"2.0","id":{},"method":"{}","params":{}}})", id,
                     question.method, question.params.dump());
}

[[noreturn]] void refuse_reply(const electrum_question& question, const json& reply) {
  throw std::runtime_error{fmt::format("{} {} was answered with {:.300}", question.method,
                                       question.params.dump(), reply.dump())};
}

/// Only notifications name a method, and servers write it ahead of the parameters.
bool is_notification(std::string_view line) {
  constexpr std::size_t head_bytes = 64;
  return line.substr(0, head_bytes).find(R"("method")") != std::string_view::npos;
}

}  // namespace

prepared_request::prepared_request(electrum_question single)
    : line_{request_text(single, 0) + '\n'} {
  questions_.push_back(std::move(single));
}

prepared_request::prepared_request(std::vector<electrum_question> batch)
    : questions_{std::move(batch)} {
  for (std::size_t id = 0; id < questions_.size(); ++id) {
    line_ += (id == 0 ? "[" : ",") + request_text(questions_[id], id);
  }
  line_ += "]\n";
}

void prepared_request::check(std::string_view reply) {
  if (!reply.empty() && reply == right_reply_) return;
  json replies = json::parse(reply);
  if (!replies.is_array()) replies = json::array({std::move(replies)});
  std::set<std::size_t> answered;
  for (const json& each : replies) {
    const json id = each.value("id", json{});
    if (!id.is_number_unsigned() || id >= questions_.size()) refuse_reply(questions_.front(), each);
    const electrum_question& question = questions_[id.get<std::size_t>()];
    if (!each.contains("result") || !question.is_right(each["result"]))
      refuse_reply(question, each);
    answered.insert(id.get<std::size_t>());
  }
  if (answered.size() != questions_.size()) refuse_reply(questions_.front(), replies);
  right_reply_ = reply;
}

std::vector<prepared_request> in_batches(const std::vector<electrum_question>& questions) {
  constexpr std::ptrdiff_t batch_size = 100;
  std::vector<prepared_request> batches;
  for (auto first = questions.begin(); first != questions.end();) {
    const auto last = std::ranges::next(first, batch_size, questions.end());
    batches.emplace_back(std::vector(std::exchange(first, last), last));
  }
  return batches;
}

wallet_connection::wallet_connection(std::uint16_t port, protocol spoken)
    : spoken_{spoken}, socket_{simnode::connect_to_loopback(port)} {
  const timeval timeout{rig::patience.count(), 0};
  ::setsockopt(socket(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  ::setsockopt(socket(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  if (spoken == protocol::http) return;
  send(R"({"jsonrpc":"2.0","id":0,"method":"server.version","params":["dovetail_bench","1.4"]})"
       "\n");
}

std::string wallet_connection::await_agreement() {
  const auto reply = next_reply();
  const json agreed = json::parse(reply).value("result", json::array());
  if (agreed.size() != 2 || agreed[1] != "1.4") {
    throw std::runtime_error{"server.version was answered with " + reply};
  }
  return agreed[0];
}

void wallet_connection::send(std::string_view line) {
  if (::send(socket(), line.data(), line.size(), MSG_NOSIGNAL) != std::ssize(line)) {
    throw std::runtime_error{"the server takes no more requests"};
  }
}

void wallet_connection::receive(const std::function<void(std::string_view)>& take_line) {
  std::array<char, 256 * 1024> piece;
  const auto size = ::recv(socket(), piece.data(), piece.size(), 0);
  if (size <= 0) throw std::runtime_error{"the server hung up, or stopped answering"};
  std::string_view rest{piece.data(), static_cast<std::size_t>(size)};
  if (spoken_ == protocol::http) {
    unfinished_ += rest;
    return take_response(take_line);
  }
  for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    if (unfinished_.empty()) {
      take_line(rest.substr(0, end));
    } else {
      take_line(std::exchange(unfinished_, {}).append(rest.substr(0, end)));
    }
    rest.remove_prefix(end + 1);
  }
  unfinished_ += rest;
}

void wallet_connection::take_response(const std::function<void(std::string_view)>& take_body) {
  constexpr std::string_view length_key = "Content-Length: ";
  const std::size_t head_end = unfinished_.find("\r\n\r\n");
  if (head_end == std::string::npos) return;
  const std::size_t length =
      std::strtoull(&unfinished_.at(unfinished_.find(length_key)) + length_key.size(), nullptr, 10);
  if (unfinished_.size() < head_end + 4 + length) return;
  const std::string whole = std::exchange(unfinished_, {});
  if (!whole.starts_with("HTTP/1.1 200")) throw std::runtime_error{"the server answered " + whole};
  take_body(std::string_view{whole}.substr(head_end + 4));
}

std::string wallet_connection::exchange(std::string_view line) {
  send(line);
  return next_reply();
}

std::string wallet_connection::next_reply() {
  std::optional<std::string> reply;
  while (!reply) {
    receive([&](std::string_view given) {
      if (!is_notification(given)) reply = given;
    });
  }
  return std::move(*reply);
}

wallet_crowd::wallet_crowd(std::uint16_t port, protocol spoken)
    : port_{port}, spoken_{spoken}, events_{::epoll_create1(EPOLL_CLOEXEC), "epoll_create1"} {}

void wallet_crowd::grow_to(std::size_t size) {
  // Fewer than a server's queue of new connections is likely to hold.
  constexpr std::size_t joining_at_once = 40;
  for (std::size_t member = members_.size(); member < size; ++member) {
    while (members_.size() < std::min(size, member + joining_at_once))
      members_.emplace_back(port_, spoken_);
    if (spoken_ == protocol::electrum) members_[member].await_agreement();
    epoll_event readable{EPOLLIN, {.u64 = member}};
    if (::epoll_ctl(events_.get(), EPOLL_CTL_ADD, members_[member].socket(), &readable) != 0) {
      throw std::system_error{errno, std::generic_category(), "epoll_ctl"};
    }
  }
}

void wallet_crowd::listen(const line_handler& take_line, const std::function<bool()>& is_done) {
  constexpr int timeout_ms = std::chrono::milliseconds{rig::patience}.count();
  std::array<epoll_event, 256> ready{};
  while (!is_done()) {
    const int count = ::epoll_wait(events_.get(), ready.data(), ready.size(), timeout_ms);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw std::runtime_error{"a reply or a notification never came"};
    for (const epoll_event& event : std::span{ready}.first(count)) {
      const std::size_t member = event.data.u64;
      members_[member].receive([&](std::string_view line) { take_line(member, line); });
    }
  }
}

}  // namespace dovetail::bench::wallets
