// Clients that are turned away, and what the operator learns of it.

#include <fstream>

#include "tests/serving/echo_server.hpp"
#include "tests/serving/served_store.hpp"
#include "tests/support/file_contents.hpp"
#include "tools/rig/http_exchange.hpp"
#include "tools/rig/wait.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("shutting out");

std::uint64_t count_of(const echo_server& server, net::shut_out cause) {
  return server.port->load().shut_outs.at(static_cast<std::size_t>(cause));
}

config::address_range only(const std::array<std::uint8_t, 4>& ipv4, int bits = 32) {
  return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, ipv4[0], ipv4[1], ipv4[2], ipv4[3]},
          96 + bits};
}

TEST_CASE_FIXTURE(echo_server,
                  "a client that is set up for another kind of port is told, and counted") {
  const scratch_directory folder;
  const auto reply_to = [&](std::string_view opening) {
    rig::test_client client{listener->port()};
    client.write(opening);
    return client.read_to_end();
  };
  const auto says = [](const std::string& reply, const char* words) {
    return reply.find(words) != std::string::npos;
  };
  const std::string proxy_header = "PROXY TCP4 192.0.2.1 192.0.2.9 7 8\r\n";
  for (const auto framing : {net::framing::lines, net::framing::http}) {
    options.tls.reset();
    listen(framing);
    CHECK_THROWS(rig::test_client{listener->port()}.start_tls());
    CHECK(says(reply_to(proxy_header), "expects no PROXY header"));
    options.tls = make_certificate(folder / "");
    listen(framing);
    CHECK(says(reply_to("GET / HTTP/1.0\r\n\r\n"), "needs TLS"));
    CHECK(says(reply_to(proxy_header), "expects no PROXY header"));
    CHECK(reply_to(std::string(600, '\x16')).find("needs") == std::string::npos);
  }
  CHECK(count_of(*this, net::shut_out::tls_on_plain_port) == 2);
  CHECK(count_of(*this, net::shut_out::plain_on_tls_port) == 2);
  CHECK(count_of(*this, net::shut_out::unwanted_proxy_header) == 4);
  CHECK(count_of(*this, net::shut_out::tls_handshake) == 2);
}

TEST_CASE("each fault of a certificate is named") {
  const scratch_directory folder;
  const auto issuer = echo_server::make_certificate(folder / "issuer", "An issuer");
  const auto own = echo_server::make_certificate(folder / "own");
  CHECK(net::certificate_faults(own).empty());
  CHECK_THROWS_WITH(net::certificate_faults({own.certificate_chain, issuer.key}),
                    doctest::Contains("does not belong to the first certificate"));

  const net::tls_files signed_one{folder / "signed.pem", own.key};
  const auto faults_after = [&](const char* days, bool with_issuer) {
    REQUIRE(rig::run({"openssl", "x509", "-in", own.certificate_chain, "-CA",
                      issuer.certificate_chain, "-CAkey", issuer.key, "-clrext", "-days", days,
                      "-out", signed_one.certificate_chain})
                .status == 0);
    if (with_issuer)
      std::ofstream{signed_one.certificate_chain, std::ios::app}
          << contents_of(issuer.certificate_chain);
    return fmt::format("{}", fmt::join(net::certificate_faults(signed_one), "; "));
  };
  CHECK(faults_after("90", true).empty());
  CHECK(faults_after("90", false).find("not followed by that of its issuer, /CN=An issuer") !=
        std::string::npos);
  CHECK(faults_after("3", true).find("expires in") != std::string::npos);
  CHECK(faults_after("0", true).find("expired") != std::string::npos);
}

TEST_CASE_FIXTURE(echo_server,
                  "only a listed proxy is believed, and an unlimited address has no limits") {
  const auto seen_as = [&](const std::string& fields) {
    auto client = connect("GET / HTTP/1.0\r\n" + fields + "\r\n");
    client.read_to_end();
    const std::scoped_lock lock{mutex};
    return last_client.substr(last_client.find(' ') + 1);
  };
  listen(net::framing::http);
  CHECK(seen_as("X-Forwarded-For: 192.0.2.1\r\n").empty());
  options.clients = {.proxies = {only({127, 0, 0, 1}), only({198, 51, 100, 7})},
                     .unlimited = {only({203, 0, 113, 0}, 25)}};
  listen(net::framing::http);
  CHECK(seen_as("X-Forwarded-For: 192.0.2.1\r\n") == "192.0.2.1");
  CHECK(seen_as("X-Forwarded-For: 203.0.113.1, 192.0.2.1:4711 , 198.51.100.7\r\n") == "192.0.2.1");
  CHECK(seen_as("X-Forwarded-For: 203.0.113.1\r\nx-forwarded-for: [2001:db8::1]:4\r\n") ==
        "2001:db8::/64");
  CHECK(seen_as("X-Forwarded-For: 127.0.0.2\r\n") == "127.0.0.2");
  CHECK(seen_as("X-Forwarded-For: 203.0.113.127\r\n").empty());
  CHECK(seen_as("X-Forwarded-For: 203.0.113.128\r\n") == "203.0.113.128");

  options.proxy_protocol = true;
  options.limits.connections_per_address = 1;
  listen(net::framing::lines);
  std::deque<rig::test_client> clients;
  for (const char* address : {"203.0.113.1", "203.0.113.1", "192.0.2.1", "192.0.2.1"}) {
    auto& client =
        clients.emplace_back(connect(fmt::format("PROXY TCP4 {} 192.0.2.9 7 8\r\na\n", address)));
    CHECK((client.read_until("\n") == "a") == (clients.size() < 4));
  }
  CHECK(count_of(*this, net::shut_out::address_connections) == 1);
}

TEST_CASE("the connections of one address share one budget of bytes") {
  const auto address = std::make_shared<net::budget>(1'000'000);
  net::lease first{std::make_shared<net::budget>(1'000'000, address)};
  net::lease second{std::make_shared<net::budget>(1'000'000, address)};
  CHECK(first.grow(1'000'000));
  CHECK(second.grow(net::budget::assured_bytes));
  CHECK(!second.grow(1));
  CHECK(first.resize(1'000));
  CHECK(second.grow(900'000));
  first = second.split(5);
  second = {};
  CHECK(address->bytes == 5);
}

TEST_CASE(
    "a page is served only from this machine, from the address called, or from a listed origin") {
  config::settings settings;
  settings.http.origins = {"https://app.example"};
  const served_store server{settings};
  const auto reply_to = [&](const std::string& start, const std::string& origin,
                            const std::string& host) {
    rig::test_client client{server.port()};
    client.write(fmt::format("{} HTTP/1.0\r\nHost: {}\r\nOrigin: {}\r\n\r\n", start, host, origin));
    return client.read_to_end();
  };
  const std::string query = "GET /v1/graphql?query=%7Bnode%7Bname%7D%7D";
  for (const auto& [origin, host] :
       std::vector<std::pair<std::string, std::string>>{{"http://localhost:3000", "127.0.0.1"},
                                                        {"http://127.0.0.9", "x"},
                                                        {"https://[::1]:1", "x"},
                                                        {"http://192.0.2.1:8080", "192.0.2.1:8080"},
                                                        {"http://[2001:db8::1]", "[2001:db8::1]"},
                                                        {"https://app.example", "x"}}) {
    const std::string reply = reply_to(query, origin, host);
    CHECK_MESSAGE(
        reply.find("Access-Control-Allow-Origin: " + origin + "\r\n") != std::string::npos, reply);
    CHECK(reply.find("Credentials") == std::string::npos);
    CHECK(reply_to("OPTIONS /v1/payments", origin, host).starts_with("HTTP/1.0 204"));
  }
  for (const auto& [origin, host] : std::vector<std::pair<std::string, std::string>>{
           {"https://site.example", "127.0.0.1"},
           {"http://site.example:8080", "site.example:8080"},
           {"null", "127.0.0.1"},
           {"http://localhost.example", "x"},
           {"http://127.0.0.1.example", "x"},
           {"http://192.0.2.1:81", "192.0.2.1:8080"},
           {"http://app.example", "x"}}) {
    for (const std::string& start :
         {query, std::string{"POST /v1/payments"}, std::string{"OPTIONS /v1/graphql"},
          std::string{"GET /metrics"}, std::string{"GET /page/status"}}) {
      const std::string reply = reply_to(start, origin, host);
      CHECK_MESSAGE(reply.starts_with("HTTP/1.0 403"), origin);
      CHECK(reply.find("http.origins") != std::string::npos);
      CHECK(reply.find("Access-Control") == std::string::npos);
    }
    CHECK(reply_to("GET /page/main.js", origin, host).starts_with("HTTP/1.0 200"));
  }
  CHECK(rig::http_exchange(server.port(), "GET /metrics HTTP/1.0\r\n\r\n")
            .body.find("dovetail_clients_shut_out_total{cause=\"origin\"} 35\n") !=
        std::string::npos);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
