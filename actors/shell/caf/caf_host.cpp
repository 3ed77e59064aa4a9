#include "actors/shell/caf/caf_host.hpp"

#include <caf/actor_system_config.hpp>
#include <condition_variable>

#include "actors/shell/caf/typed_shell.hpp"

namespace dovetail::caf_shell {
namespace {

caf::error error_from(caf::scheduled_actor* /*actor*/, std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& problem) {
    return caf::make_error(caf::sec::runtime_error, std::string{problem.what()});
  } catch (...) {
    return caf::make_error(caf::sec::runtime_error, std::string{"an unknown exception"});
  }
}

}  // namespace

void watch(caf::abstract_actor& actor, actor_id who, const shell_context& context) {
  actor.attach_functor([who, &context, &system = actor.home_system()](const caf::error& why) {
    if (why && why != caf::exit_reason::user_shutdown) context.died(who, system.render(why));
  });
}

shell_core::shell_core(actor_id self, const shell_context& context, caf::scheduled_actor& actor)
    : self_{self},
      context_{&context},
      actor_{&actor},
      runner_{self, [this] {
                // Weak, since the actor owns the port that holds this.
                const std::weak_ptr<const mailbox_handle> own = actors_->at(self_);
                return context_->make_logic(self_, [own, self = self_](const message& body) {
                  if (const auto handle = own.lock()) handle->deliver(self, body, {});
                });
              }} {
  // CAF's own handler prints to standard output.
  actor.set_exception_handler(error_from);
}

void shell_core::receive(actor_id from, const message& body) {
  runner_.receive(from, body, *this);
  if (runner_.dead()) actor_->quit();
}

void shell_core::stop() {
  runner_.stop();
  actors_.reset();
}

instant shell_core::now() {
  return std::chrono::duration_cast<instant>(std::chrono::steady_clock::now() - context_->began);
}

std::int64_t shell_core::mailbox_depth() {
  return static_cast<std::int64_t>(actor_->mailbox().size());
}

// Recorded before anything is sent, so that a trace has every cause before its effects.
void shell_core::carry_out(const trace_record& record, const std::vector<log_line>& log) {
  for (const auto& line : log) spdlog::log(line.level, "{}", line.text);
  if (context_->recorder != nullptr) {
    if (const auto stopped = context_->recorder->add(record)) spdlog::warn("{}", *stopped);
  }
  if (self_.kind == actor_kind::supervisor) {
    actors_ = context_->latest_directory();
    if (runner_.dead()) context_->died(self_, record.sent[0].body.as<msg::actor_failed>()->reason);
  }
  for (const auto& sent : record.sent) {
    const auto to = actors_->find(sent.to);
    if (to != actors_->end()) to->second->deliver(self_, sent.body, sent.delay);
  }
}

namespace {

class host final : public caf_host {
public:
  host(std::int32_t threads, factory make, trace::recorder* recorder)
      : context_{std::chrono::steady_clock::now(), recorder,
                 [this, make = std::move(make)](actor_id who, post_function post) {
                   return make(who, *this, std::move(post));
                 },
                 [this] { return latest(); },
                 [this](actor_id who, const std::string& why) { report_death(who, why); }},
        system_{configured(config_, threads)} {
    spawn(to::supervisor);
  }

  ~host() override { end_actors(); }

  void spawn(actor_id who) override {
    const std::scoped_lock lock{mutex_};
    if (verdict_) return;
    auto actors = *actors_;
    actors[who] = boost::mp11::mp_with_index<actor_kinds>(
        static_cast<std::size_t>(who.kind),
        [&](auto kind) -> std::shared_ptr<const mailbox_handle> {
          using handle = handle_for<static_cast<actor_kind>(decltype(kind)::value)>;
          return std::make_shared<handle>(system_, who, context_);
        });
    publish(std::move(actors), who);
  }

  void retire(actor_id who) override {
    const std::scoped_lock lock{mutex_};
    auto actors = *actors_;
    const auto retired = actors.extract(who);
    if (retired.empty()) return;
    retired.mapped()->end();
    publish(std::move(actors), to::supervisor);
  }

  void finish(const msg::stop& verdict) override {
    const std::scoped_lock lock{mutex_};
    if (!verdict_) verdict_ = verdict;
    finished_.notify_all();
  }

  void send(actor_id to, const message& body) override {
    const auto actors = latest();
    if (const auto found = actors->find(to); found != actors->end()) {
      found->second->deliver(to, body, {});
    }
  }

  msg::stop wait() override {
    {
      std::unique_lock lock{mutex_};
      finished_.wait(lock, [&] { return verdict_.has_value(); });
    }
    end_actors();
    return *verdict_;
  }

private:
  // Work stealing polls while idle; work sharing sleeps.
  static caf::actor_system_config& configured(caf::actor_system_config& config,
                                              std::int32_t threads) {
    config.set("scheduler.policy", caf::atom("sharing"));
    config.set("scheduler.max-threads", threads);
    config.set("scheduler.max-throughput", 50);
    return config;
  }

  void report_death(actor_id who, const std::string& why) {
    if (who.kind == actor_kind::supervisor) {
      finish({1, {"supervisor failed: " + why}});
    } else {
      send(to::supervisor, msg::actor_failed{who, why});
    }
  }

  std::shared_ptr<const directory> latest() {
    const std::scoped_lock lock{mutex_};
    return actors_;
  }

  /// `first` is told first, so that a new actor knows the others before any of them writes to it.
  void publish(directory actors, actor_id first) {
    actors_ = std::make_shared<const directory>(std::move(actors));
    actors_->at(first)->introduce({actors_});
    for (const auto& [who, handle] : *actors_) {
      if (who != first) handle->introduce({actors_});
    }
  }

  void end_actors() {
    finish({});
    {
      const std::scoped_lock lock{mutex_};
      for (const auto& [who, handle] : *actors_) handle->end();
      actors_ = std::make_shared<const directory>();
    }
    system_.await_all_actors_done();
    system_.clock().cancel_all();
  }

  shell_context context_;
  caf::actor_system_config config_;
  caf::actor_system system_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::shared_ptr<const directory> actors_ = std::make_shared<const directory>();
  std::optional<msg::stop> verdict_;
};

}  // namespace
}  // namespace dovetail::caf_shell

std::unique_ptr<dovetail::caf_host> dovetail::caf_host::create(std::int32_t threads, factory make,
                                                               trace::recorder* recorder) {
  return std::make_unique<caf_shell::host>(threads, std::move(make), recorder);
}
