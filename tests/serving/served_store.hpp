#pragma once

#include <condition_variable>

#include "actors/http/http_actor.hpp"
#include "actors/net/listener.hpp"
#include "actors/publisher/publisher.hpp"
#include "actors/serve/read_pool.hpp"
#include "tests/storage/query/fixture.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::test {

/// The real listener, read pool, `http` and `publisher`, on a store that the test writes.
///
/// One plain thread stands in for CAF, whose library ThreadSanitizer cannot see into.
class served_store {
public:
  explicit served_store(config::settings settings = {});
  ~served_store();

  std::uint16_t port() const { return listener_.port(); }
  /// Call after writing to `store`.
  void publish();
  /// Replaces the `http` actor, as the supervisor would.
  void restart_http();

private:
  using clock = std::chrono::steady_clock;

  void at(clock::time_point time, std::function<void()> event);
  /// A message for an earlier life of `http` is lost.
  void deliver(actor_id to, int life, const message& body, duration delay = {});
  void run();

  scratch_directory folder_;
  std::shared_ptr<storage::reader_gate> gate_ = std::make_shared<storage::reader_gate>();

public:
  query_fixture store{
      1, {.detailed_summaries = true, .readers = gate_, .log_bytes = 1'000'000}, folder_ / "s.db"};

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<clock::time_point, std::function<void()>> events_;
  bool stopping_ = false;
  net::network_thread network_{400'000'000};
  run_plan plan_;
  surroundings world_;
  net::listener listener_;
  serve::allowances allowances_;
  serve::read_pool pool_{folder_ / "s.db", gate_, {}};
  publisher publisher_;
  std::optional<http_actor> http_;
  int life_ = 0;
  std::thread thread_{[this] { run(); }};
};

}  // namespace dovetail::test
