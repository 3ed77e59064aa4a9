#pragma once

// The one CAF actor class. Its typed interface is generated from messages/actors.hpp.

#include <spdlog/spdlog.h>

#include <caf/actor_system.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/send.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <map>

#include "actors/shell/ports.hpp"
#include "actors/shell/runner.hpp"
#include "messages/trace/file.hpp"

namespace dovetail::caf_shell {

/// A message known to be a `Message`, with its sender for the trace.
template <class Message>
struct letter {
  actor_id from;
  std::optional<message> body;
};

/// A running actor, whatever its interface.
class mailbox_handle {
public:
  virtual ~mailbox_handle() = default;
  virtual void deliver(actor_id from, const message& body, duration delay) const = 0;
  virtual void introduce(const struct directory_update& update) const = 0;
  virtual void end() const = 0;
};

/// Who is running. It is never changed: a new one is sent to every actor instead.
using directory = std::map<actor_id, std::shared_ptr<const mailbox_handle>>;

struct directory_update {
  std::shared_ptr<const directory> actors;
};

}  // namespace dovetail::caf_shell

// Messages never leave the process, so CAF need not serialise them.
namespace caf {
template <class Message>
struct allowed_unsafe_message_type<dovetail::caf_shell::letter<Message>> : std::true_type {};
template <>
struct allowed_unsafe_message_type<dovetail::caf_shell::directory_update> : std::true_type {};
}  // namespace caf

namespace dovetail::caf_shell {

/// What all shells of a run have in common.
struct shell_context {
  std::chrono::steady_clock::time_point began;
  trace::recorder* recorder = nullptr;
  std::function<std::unique_ptr<actor_logic>(actor_id, post_function)> make_logic;
  /// For the supervisor, which must reach an actor in the very turn that spawns it.
  std::function<std::shared_ptr<const directory>()> latest_directory;
  /// For an actor that cannot tell the supervisor itself.
  std::function<void(actor_id, const std::string&)> died;
};

/// Has CAF report any end of `actor` that it neither chose nor was told to make.
void watch(caf::abstract_actor& actor, actor_id who, const shell_context& context);

/// The part of a shell that does not depend on its interface.
class shell_core final : public actor_runner::outside {
public:
  shell_core(actor_id self, const shell_context& context, caf::scheduled_actor& actor);

  void introduce(const directory_update& update) { actors_ = update.actors; }
  void receive(actor_id from, const message& body);
  void stop();

  instant now() override;
  std::int64_t mailbox_depth() override;
  void carry_out(const trace_record& record, const std::vector<log_line>& log) override;

private:
  actor_id self_;
  const shell_context* context_;
  caf::scheduled_actor* actor_;
  std::shared_ptr<const directory> actors_;
  actor_runner runner_;
};

template <class... Messages>
using typed_interface =
    caf::typed_actor<caf::reacts_to<directory_update>, caf::reacts_to<letter<Messages>>...>;

template <class... Messages>
class typed_shell : public typed_interface<Messages...>::base {
public:
  using handle_type = typed_interface<Messages...>;

  typed_shell(caf::actor_config& config, actor_id self, const shell_context* context)
      : handle_type::base{config}, core_{self, *context, *this} {}

  typename handle_type::behavior_type make_behavior() override {
    return {[this](const directory_update& update) { core_.introduce(update); },
            receiver<Messages>{&core_}...};
  }

  void on_exit() override { core_.stop(); }

private:
  template <class Message>
  struct receiver {
    shell_core* core;
    void operator()(const letter<Message>& mail) const { core->receive(mail.from, *mail.body); }
  };

  shell_core core_;
};

template <class... Messages>
class typed_handle final : public mailbox_handle {
public:
  typed_handle(caf::actor_system& system, actor_id self, const shell_context& context)
      : actor_{system.spawn<typed_shell<Messages...>>(self, &context)} {
    watch(*caf::actor_cast<caf::abstract_actor*>(actor_), self, context);
  }

  void deliver(actor_id from, const message& body, duration delay) const override {
    const bool accepted = body.visit<msg::list<Messages...>>([&]<class Message>(const Message&) {
      if (delay == duration::zero()) {
        caf::anon_send(actor_, letter<Message>{from, body});
      } else {
        auto& clock = actor_->home_system().clock();
        clock.schedule_message(clock.now() + delay, caf::actor_cast<caf::strong_actor_ptr>(actor_),
                               caf::make_mailbox_element(nullptr, caf::make_message_id(), {},
                                                         letter<Message>{from, body}));
      }
    });
    if (!accepted) throw std::logic_error{"undeliverable " + message_name(body.type())};
  }

  void introduce(const directory_update& update) const override { caf::anon_send(actor_, update); }
  void end() const override { caf::anon_send_exit(actor_, caf::exit_reason::user_shutdown); }

private:
  typed_interface<Messages...> actor_;
};

template <actor_kind Kind>
using handle_for =
    boost::mp11::mp_rename<boost::mp11::mp_append<msg::to_shell, interface_of<Kind>>, typed_handle>;

}  // namespace dovetail::caf_shell
