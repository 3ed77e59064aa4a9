#include <doctest/doctest.h>

#include "tests/serving/served_store.hpp"
#include "tools/rig/http_exchange.hpp"
#include "tools/rig/test_client.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("HTTP");

constexpr auto tip_fields = "{ block(limit: 1, order_by: {height: desc}) { height } }";

rig::http_reply post_query(std::uint16_t port, const std::string& fields) {
  const std::string body = json{{"query", fields}}.dump();
  return rig::http_exchange(
      port,
      fmt::format("POST /v1/graphql HTTP/1.0\r\nContent-Length: {}\r\n\r\n{}", body.size(), body));
}

int height_in(const json& response) {
  return std::stoi(response.at("data").at("block").at(0).at("height").get<std::string>());
}

struct graphql_client : rig::test_client {
  graphql_client(std::uint16_t port, std::string_view protocol)
      : test_client{port}, start{protocol == "graphql-ws" ? "start" : "subscribe"} {
    REQUIRE(upgrade("/v1/graphql", protocol).find(protocol) != std::string::npos);
    send_text(R"({"type":"connection_init"})");
    REQUIRE(next()["type"] == "connection_ack");
  }

  void subscribe(const std::string& id) {
    send_text(json{{"type", start},
                   {"id", id},
                   {"payload", {{"query", std::string{"subscription "} + tip_fields}}}}
                  .dump());
  }
  json next() {
    json heard;
    while ((heard = json::parse(read_frame().payload))["type"] == "ka") continue;
    return heard;
  }
  int next_height() { return height_in(next()["payload"]); }

  std::string start;
};

TEST_CASE_FIXTURE(served_store,
                  "a repeated id is an error on the legacy protocol, and closes the modern") {
  graphql_client legacy{port(), "graphql-ws"};
  graphql_client modern{port(), "graphql-transport-ws"};
  for (graphql_client* each : {&legacy, &modern}) {
    each->subscribe("1");
    CHECK(each->next_height() == 0);
    each->subscribe("1");
  }
  CHECK(modern.read_frame().close_code() == 4409);
  const json refusal = legacy.next();
  CHECK(refusal["type"] == "error");
  CHECK(refusal["id"] == "1");
  store.mine();
  publish();
  CHECK(legacy.next_height() == 1);
}

TEST_CASE_FIXTURE(served_store,
                  "when the actor is killed its clients are told to try again, and can") {
  graphql_client before{port(), "graphql-transport-ws"};
  before.subscribe("1");
  CHECK(before.next_height() == 0);
  restart_http();
  CHECK(before.read_frame().close_code() == 1013);

  graphql_client after{port(), "graphql-transport-ws"};
  after.subscribe("1");
  CHECK(after.next_height() == 0);
  store.mine();
  publish();
  CHECK(after.next_height() == 1);
}

TEST_CASE_FIXTURE(served_store,
                  "queries, subscriptions, commits and departing clients run at once") {
  constexpr int blocks = 60;
  std::vector<std::jthread> clients;
  for (int i = 0; i < 3; ++i) {
    clients.emplace_back([&] {
      graphql_client listener{port(), "graphql-ws"};
      listener.subscribe("tip");
      for (int last = -1; last < blocks;) {
        const int height = listener.next_height();
        CHECK(height > std::exchange(last, height));
      }
    });
    clients.emplace_back([&] {
      for (int last = 0; last < blocks;) {
        const int height = height_in(json::parse(post_query(port(), tip_fields).body));
        CHECK(height >= std::exchange(last, height));
        graphql_client{port(), "graphql-transport-ws"}.subscribe("abandoned");
        CHECK(rig::http_exchange(port(), "GET /page/search?q=0 HTTP/1.0\r\n\r\n").status == 200);
      }
    });
  }
  for (int i = 0; i < blocks; ++i) {
    store.mine();
    publish();
    std::this_thread::sleep_for(10ms);
  }
  clients.clear();
  CHECK(rig::http_exchange(port(), "GET /metrics HTTP/1.0\r\n\r\n").status == 200);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
