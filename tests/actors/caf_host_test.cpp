#include "actors/shell/caf/caf_host.hpp"

#include <doctest/doctest.h>

namespace dovetail::test {
namespace {

/// Starts a monitor, and ends the run with the first failure that it hears of.
class lone_supervisor final : public actor_logic {
public:
  explicit lone_supervisor(actor_host& host) : host_{&host} {}

  void receive(const message& body, turn& current) override {
    if (const auto* failed = body.as<msg::actor_failed>()) {
      host_->finish({failed->who == to::monitor ? 7 : 8, {failed->reason}});
      return;
    }
    host_->spawn(to::monitor);
    current.offer(to::monitor, body);
  }
  nlohmann::json state() const override { return {}; }

private:
  actor_host* host_;
};

/// The runner catches only standard exceptions, so this one reaches CAF.
class strange_thrower final : public actor_logic {
public:
  struct strange_fault {};

  void receive(const message& /*body*/, turn& /*current*/) override { throw strange_fault{}; }
  nlohmann::json state() const override { return {}; }
};

msg::stop run_with_thrower(actor_kind thrower) {
  const auto host = caf_host::create(
      1,
      [thrower](actor_id who, actor_host& own,
                const post_function& /*post*/) -> std::unique_ptr<actor_logic> {
        if (who.kind == thrower) return std::make_unique<strange_thrower>();
        return std::make_unique<lone_supervisor>(own);
      },
      nullptr);
  host->send(to::supervisor, msg::start{});
  return host->wait();
}

TEST_CASE("the supervisor hears of an actor that dies without a word") {
  const msg::stop verdict = run_with_thrower(actor_kind::monitor);
  CHECK(verdict.exit_status == 7);
  CHECK(verdict.problems.at(0).find("an unknown exception") != std::string::npos);
}

TEST_CASE("a supervisor that dies without a word ends the run") {
  const msg::stop verdict = run_with_thrower(actor_kind::supervisor);
  CHECK(verdict.exit_status == 1);
  CHECK(verdict.problems.at(0).starts_with("supervisor failed"));
}

}  // namespace
}  // namespace dovetail::test
