#include "actors/ledger_builder/ledger_builder.hpp"

namespace dovetail {

void ledger_builder::receive(const message& body, turn& current) {
  dispatch(*this, body, current);
  if (is_due_ && !running_ && !awaited_ && pause_.is_over(current.now())) start_step(current);
}

void ledger_builder::handle(const msg::start& started, turn& current) {
  next_request_ = request_id::first(started.incarnation);
  save(nullptr, current);
  current.after(*this, tick_interval, msg::tick{});
}

void ledger_builder::handle(const msg::tick& /*tick*/, turn& current) {
  is_due_ = true;
  current.after(*this, tick_interval, msg::tick{});
}

void ledger_builder::handle(const msg::actor_restarted& restarted, turn& current) {
  if (restarted.who.kind == actor_kind::monitor)
    current.send(to::monitor, msg::ledger_report{status_});
  if (restarted.who.kind != actor_kind::store_writer) return;
  builder_.reset();
  running_is_void_ = running_;
  is_due_ = true;
  save(nullptr, current);
}

void ledger_builder::handle(const msg::committed& /*commit*/, turn& /*current*/) { is_due_ = true; }

void ledger_builder::handle(const msg::ledger_saved& saved, turn& /*current*/) {
  if (saved.request == awaited_) awaited_ = {};
}

void ledger_builder::handle(const msg::settle& request, turn& /*current*/) {
  if (std::exchange(settling_, request.request) != request.request) pause_.reset();
  is_due_ = true;
}

void ledger_builder::save(std::shared_ptr<const ledger::change> change, turn& current) {
  awaited_ = next_request_.take();
  current.send(to::store_writer, msg::save_ledger{awaited_, {std::move(change)}});
}

void ledger_builder::start_step(turn& current) {
  is_due_ = false;
  running_ = true;
  worker_.run([job = step_result{std::move(builder_), settling_}, open = open_,
               now = current.now()]() mutable {
    using enum ledger::builder::pace;
    try {
      if (!job.builder) job.builder = open();
      job.result = job.builder->step(now, job.answers ? hurried : patient);
    } catch (const storage::error& failure) {
      job.problem = fmt::format("{}{}", failure.what(), storage::remedy_for(failure.kind()));
    } catch (const std::exception& failure) {
      job.problem = failure.what();
    }
    if (!job.problem.empty()) job.builder.reset();
    return std::move(job);
  });
}

void ledger_builder::handle(const msg::job_finished& finished, turn& current) {
  step_result job = worker_.take(finished);
  running_ = false;
  if (std::exchange(running_is_void_, false)) return;
  ++steps_;
  builder_ = std::move(job.builder);
  if (job.answers && (job.result.is_settled || !job.problem.empty())) {
    current.send(to::monitor, msg::settled{*job.answers, actor_kind::ledger_builder, job.problem});
    if (settling_ == job.answers) settling_.reset();
  }
  if (!job.problem.empty()) {
    current.warn("the ledger waits {} s, and busy addresses may be slow meanwhile: {}",
                 pause_.begin(current.now()) / 1s, job.problem);
    return report({status_.nodes, {.problem = job.problem}}, current);
  }
  if (job.result.is_settled) pause_.reset();
  is_due_ |= job.result.has_more;
  report(std::move(job.result.status), current);
  if (!job.result.made.empty())
    save(std::make_shared<const ledger::change>(std::move(job.result.made)), current);
}

void ledger_builder::report(ledger_status status, turn& current) {
  if (status == status_) return;
  status_ = std::move(status);
  current.send(to::monitor, msg::ledger_report{status_});
}

nlohmann::json ledger_builder::state() const {
  nlohmann::json shown = to_json(status_.work);
  shown["steps"] = steps_;
  shown["waits_for_writer"] = bool{awaited_};
  return shown;
}

std::unique_ptr<actor_logic> make_ledger_builder(const actor_setting& setting) {
  return std::make_unique<ledger_builder>(setting);
}

}  // namespace dovetail
