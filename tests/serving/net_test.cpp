#include <doctest/doctest.h>

#include <csignal>

#include "actors/net/listener.hpp"
#include "tests/support/scratch_directory.hpp"
#include "tools/rig/child_process.hpp"
#include "tools/rig/test_client.hpp"

namespace dovetail::test {
namespace {

using namespace std::chrono_literals;

TEST_SUITE_BEGIN("network");

/// Sends back every text, and answers a request with its parameter `q`.
struct echo_server {
  explicit echo_server(std::size_t budget = 2'000'000) : budget_bytes{budget} {}

  std::uint16_t listen(net::framing framing) {
    std::signal(SIGPIPE, SIG_IGN);
    options.framing = framing;
    // Ending a port waits for a running `echo`, so the last one must outlive the lock.
    std::unique_ptr<net::server_port> last;
    const std::scoped_lock lock{mutex};
    last = std::move(port);
    port = listener.emplace(thread, options).attach([this](const auto& event) { echo(*event); });
    return listener->port();
  }

  void echo(const net::event& event) {
    const std::scoped_lock lock{mutex};
    if (const auto* text = std::get_if<net::text>(&event.what)) {
      port->send(event.from, text->content);
      port->allow_next(event.from);
    } else if (const auto* asked = std::get_if<net::request>(&event.what)) {
      if (asked->wants_websocket) return port->accept_websocket(event.from, "");
      port->respond(event.from, {200, asked->parameter("q").value_or("none")});
    } else if (std::holds_alternative<net::closed>(event.what)) {
      ++closings;
    }
  }

  ~echo_server() { listener.reset(); }

  const std::size_t budget_bytes;
  net::listener_options options{
      .address = net::tcp_address{"127.0.0.1"},
      .limits = {.connections = 40,
                 .message_bytes = 1'000'000,
                 .header_bytes = 8'000,
                 .unsent_messages = 100,
                 .idle_time = 60s,
                 .transfer_time = 60s},
      .word_refusal = [](net::refusal /*kind*/, const std::string& why) { return why; }};
  net::network_thread thread{budget_bytes};
  std::atomic<int> closings = 0;
  std::mutex mutex;
  std::unique_ptr<net::server_port> port;
  std::optional<net::listener> listener;
};

TEST_CASE_FIXTURE(echo_server, "lines, HTTP and WebSocket are served, plain and under TLS") {
  const scratch_directory folder;
  SUBCASE("plain") {}
  SUBCASE("TLS") {
    options.tls = {folder / "cert.pem", folder / "key.pem"};
    CHECK_THROWS_WITH_AS(net::listener(thread, options), doctest::Contains("cert.pem"),
                         net::listen_error);
    REQUIRE(rig::run({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
                      "/CN=localhost", "-keyout", options.tls->key, "-out",
                      options.tls->certificate_chain})
                .status == 0);
  }
  const auto connect = [&](std::uint16_t number) {
    rig::test_client client{number};
    if (options.tls) client.start_tls();
    return client;
  };

  auto lines = connect(listen(net::framing::lines));
  lines.write("one\r\ntwo\nthr");
  lines.write("ee\n" + std::string(1'000'001, 'x'));
  CHECK(lines.read_to_end() == "one\ntwo\nthree\na line is longer than 1000000 bytes\n");

  listener.reset();
  const auto web = listen(net::framing::http);
  auto request = connect(web);
  request.write("GET /?a=1&q=%7Bb+c}100%&q=2 HTTP/1.0\r\n\r\n");
  CHECK(request.read_to_end().ends_with("\r\n\r\n{b c}100%"));

  auto socket = connect(web);
  REQUIRE(socket.upgrade("/", "none").starts_with("HTTP/1.1 101"));
  for (const std::size_t size : {0, 125, 126, 300'000}) {
    socket.send_text(std::string(size, 'y'));
    CHECK(socket.read_frame().payload.size() == size);
  }
}

TEST_CASE_FIXTURE(echo_server, "one budget covers unfinished messages, and small ones still pass") {
  constexpr std::size_t senders = 30;
  const auto number = listen(net::framing::http);
  std::deque<rig::test_client> clients;
  std::size_t most = 0;
  for (std::size_t i = 0; i < senders; ++i) {
    clients.emplace_back(number).upgrade("/", "none");
    clients.back().write(rig::test_client::frame_head(990'000) + std::string(900'000, 'z'));
    most = std::max(most, port->load().buffered_bytes);
  }
  CHECK(most > 0);
  CHECK(most <= budget_bytes + senders * net::budget::allowance_bytes);

  rig::test_client small{number};
  small.upgrade("/", "none");
  small.send_text("hello");
  CHECK(small.read_frame().payload == "hello");

  std::size_t turned_away = 0;
  for (auto& each : clients) {
    each.write(std::string(90'000, 'z'));
    const auto answer = each.read_frame();
    turned_away += answer.is_close && answer.close_code() == 1013 ? 1 : 0;
  }
  CHECK(turned_away >= senders / 2);
  clients.clear();
  CHECK(rig::wait_until([&] { return port->load().buffered_bytes == 0; }));
}

TEST_CASE("what a client leaves unread counts too, and past the budget it is told so") {
  // More than the kernel's buffers take, so that the first line stays half written.
  const std::string line(16'000'000, 'x');  // NOLINT(bugprone-string-constructor)
  echo_server server{line.size() * 3 / 2};
  rig::test_client deaf{server.listen(net::framing::lines)};
  deaf.write("hello\n");
  REQUIRE(deaf.read_until("\n") == "hello");
  const auto buffered = [&] { return server.port->load().buffered_bytes; };

  server.port->send(client_id::first(), line);
  REQUIRE(rig::wait_until([&] { return buffered() >= line.size(); }));
  server.port->send(client_id::first(), line);
  REQUIRE(rig::wait_until([&] { return server.closings > 0; }));
  CHECK(buffered() <= server.budget_bytes);

  const std::string heard = deaf.read_to_end();
  CHECK(heard.find('\n') == line.size());
  CHECK(heard.substr(line.size()) == "\ntoo much is waiting to be sent\n");
  CHECK(rig::wait_until([&] { return buffered() == 0; }));
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
