#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <fstream>

#include "tests/serving/echo_server.hpp"
#include "tests/support/file_contents.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::test {
namespace {

using namespace std::chrono_literals;

TEST_SUITE_BEGIN("network");

TEST_CASE_FIXTURE(echo_server, "lines, HTTP and WebSocket are served, plain and under TLS") {
  const scratch_directory folder;
  SUBCASE("plain") {}
  SUBCASE("TLS") {
    options.tls = {folder / "cert.pem", folder / "key.pem"};
    CHECK_THROWS_WITH_AS(net::listener(thread, options), doctest::Contains("cert.pem"),
                         net::listen_error);
    make_certificate(folder / "");
  }

  listen(net::framing::lines);
  auto lines = connect();
  lines.write("one\r\ntwo\nthr");
  lines.write("ee\n" + std::string(1'000'001, 'x'));
  CHECK(lines.read_to_end() == "one\ntwo\nthree\na line is longer than 1000000 bytes\n");

  listen(net::framing::http);
  auto request = connect();
  request.write("GET /?a=1&q=%7Bb+c}100%&q=2 HTTP/1.0\r\n\r\n");
  CHECK(request.read_to_end().ends_with("\r\n\r\n{b c}100%"));

  auto socket = connect();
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
  CHECK(most <= budget_bytes + senders * net::budget::assured_bytes);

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

TEST_CASE_FIXTURE(echo_server, "no two listeners use one client id") {
  std::atomic<std::uint64_t> other_id = 0;
  net::listener other{thread, options};
  const auto other_port = other.attach([&](const auto& event) { other_id = event->from.value; });
  listen(net::framing::lines);
  auto first = connect();
  first.write("a\n");
  REQUIRE(first.read_until("\n") == "a");
  const rig::test_client second{other.port()};
  REQUIRE(rig::wait_until([&] { return other_id != 0; }));
  CHECK(other_id != client_id::first().value);
}

TEST_CASE_FIXTURE(echo_server, "a client that ends its side still gets its answers") {
  options.limits.messages_ahead = 10;
  listen(net::framing::lines);
  auto client = connect();
  client.write("wait\n");
  ::shutdown(client.socket(), SHUT_WR);
  // Two round trips on another connection, so that the server has seen the end.
  auto other = connect();
  for (int trip = 0; trip < 2; ++trip) {
    other.write("a\n");
    REQUIRE(other.read_until("\n") == "a");
  }
  REQUIRE(waiting == 1);
  port->send(client_id::first(), "late");
  port->allow_next(client_id::first());
  CHECK(client.read_to_end() == "late\n");
}

TEST_CASE_FIXTURE(echo_server, "many small messages arrive in order, in few packets") {
  constexpr int count = 2'000;
  const scratch_directory folder;
  options.limits.unsent_messages = options.limits.messages_ahead = count + 1;
  auto framing = net::framing::lines;
  SUBCASE("lines") {}
  SUBCASE("WebSocket under TLS") {
    framing = net::framing::http;
    options.tls = make_certificate(folder / "");
  }
  // The sink runs on the network's thread, so all are queued before the second is written.
  options.framing = framing;
  std::atomic<net::server_port*> sender = nullptr;
  port = listener.emplace(thread, options).attach([&](const auto& event) {
    if (std::holds_alternative<net::closed>(event->what)) return;
    sender.load()->accept_websocket(event->from, "");
    for (int i = 0; i < count; ++i) sender.load()->send(event->from, std::to_string(i));
  });
  sender = port.get();

  auto client = connect();
  if (framing == net::framing::http) client.upgrade("/", "none");
  int in_order = 0;
  for (int i = 0; i < count; ++i) {
    const auto next =
        framing == net::framing::http ? client.read_frame().payload : client.read_until("\n");
    in_order += next == std::to_string(i) ? 1 : 0;
  }
  CHECK(in_order == count);
  // The C library's `tcp_info` ends before the kernel's `tcpi_data_segs_in`.
  constexpr std::size_t data_segments_in = 38;
  std::array<std::uint32_t, data_segments_in + 1> traffic{};
  socklen_t size = sizeof traffic;
  REQUIRE(::getsockopt(client.socket(), IPPROTO_TCP, TCP_INFO, &traffic, &size) == 0);
  CHECK(traffic[data_segments_in] > 0);
  CHECK(traffic[data_segments_in] < 20);
  port.reset();
}

TEST_CASE("an answer may take long to read, but not stand still") {
  constexpr std::size_t lines = 100;
  const std::string megabyte = std::string(999'999, 'x') + "|";
  std::string answer;
  for (std::size_t i = 0; i < lines; ++i) answer += megabyte;
  echo_server server{answer.size() + 1};
  server.options.limits.transfer_time = 1500ms;
  server.listen(net::framing::lines);
  auto client = server.connect();
  client.write("a\n");
  REQUIRE(client.read_until("\n") == "a");

  server.port->send(client_id::first(), answer);
  std::size_t whole = 0;
  for (std::size_t i = 0; i < lines; ++i) {
    std::this_thread::sleep_for(20ms);
    whole += client.take(megabyte.size()) == megabyte ? 1 : 0;
  }
  CHECK(whole == lines);
  CHECK(client.take(1) == "\n");
  REQUIRE(rig::wait_until([&] { return server.port->load().buffered_bytes == 0; }));

  server.port->send(client_id::first(), answer);
  CHECK(rig::wait_until([&] { return server.closings == 1; }));
  CHECK(rig::wait_until([&] { return server.port->load().buffered_bytes == 0; }));
}

TEST_CASE("one client cannot take the budget with what it leaves unread") {
  const std::string line(16'000'000, 'x');  // NOLINT(bugprone-string-constructor)
  echo_server server{line.size() * 10};
  server.options.limits.unsent_bytes = line.size() / 2;
  server.listen(net::framing::lines);
  auto deaf = server.connect();
  deaf.write("a\n");
  REQUIRE(deaf.read_until("\n") == "a");
  for (int i = 0; i < 2; ++i) server.port->send(client_id::first(), line);
  REQUIRE(rig::wait_until([&] { return server.closings > 0; }));
  CHECK(deaf.read_to_end().substr(line.size()) == "\ntoo much is waiting to be sent\n");
}

TEST_CASE_FIXTURE(echo_server, "each connection gets the last good certificate") {
  namespace fs = std::filesystem;
  const scratch_directory folder;
  const auto first = make_certificate(folder / "1", "first");
  const auto second = make_certificate(folder / "2", "second");
  const auto third = make_certificate(folder / "3", "third");
  const auto relink = [](const fs::path& link, const fs::path& target) {
    fs::remove(link);
    fs::create_symlink(target, link);
  };
  const net::tls_files live{folder / "cert.pem", folder / "key.pem"};
  relink(live.certificate_chain, first.certificate_chain);
  relink(live.key, first.key);
  options.tls = live;
  listen(net::framing::lines);
  auto old = connect();
  CHECK(old.server_name() == "first");

  fs::remove(live.certificate_chain);
  CHECK(connect().server_name() == "first");
  relink(live.certificate_chain, second.certificate_chain);
  CHECK(connect().server_name() == "first");
  relink(live.key, second.key);
  CHECK(connect().server_name() == "second");

  fs::copy_file(third.key, second.key, fs::copy_options::overwrite_existing);
  const std::string chain = contents_of(third.certificate_chain);
  for (const std::string& part :
       {std::string{}, chain.substr(0, 200), chain + chain.substr(0, 200)}) {
    std::ofstream{second.certificate_chain} << part;
    CHECK(connect().server_name() == "second");
  }
  std::ofstream{second.certificate_chain} << chain;
  CHECK(connect().server_name() == "third");

  old.write("still here\n");
  CHECK(old.read_until("\n") == "still here");
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
