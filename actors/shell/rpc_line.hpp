#pragma once

#include <deque>

#include "actors/shell/growing_pause.hpp"
#include "actors/shell/ports.hpp"
#include "config/settings.hpp"

namespace dovetail {

/// The calls to one node's RPC port. They go one at a time, so that a parent precedes its child.
/// When one cannot be made, all that wait do without, and so do new ones for a while.
class rpc_line {
public:
  static constexpr std::size_t calls_max = 2'000;
  static constexpr duration pause_min = 1s;
  static constexpr duration pause_max = 30s;

  struct call {
    std::string request;
    /// Throws `decode_error` if the body is no answer.
    std::function<void(std::string_view body, turn&)> read;
    /// The node has certainly not acted on it. `problem` then says why.
    std::function<void(turn&)> do_without;
    /// The node may have acted on it, but gave no answer. The calls behind it are still made. If
    /// this is unset, the call counts as one that could not be made.
    std::function<void(turn&)> if_lost;
    /// If it has not begun by then, it is dropped.
    instant expires = instant::max();
  };

  /// `instead` is for the log, and says what is done when a call fails.
  rpc_line(rpc_port& port, const node_spec& node, config::rpc_settings settings,
           std::string instead)
      : port_{&port},
        node_{node.id},
        name_{node.name},
        settings_{std::move(settings)},
        instead_{std::move(instead)} {}

  void submit(call next, turn& current);
  void finish(const msg::rpc_finished& finished, turn& current);

  /// Empty unless the last call failed.
  const std::string& problem() const { return problem_; }

private:
  void begin_next(instant now);
  void lose(const std::string& problem, turn& current);
  void fail(const std::string& problem, turn& current);

  rpc_port* port_;
  node_id node_;
  std::string name_;
  config::rpc_settings settings_;
  std::string instead_;
  /// The first is under way.
  std::deque<call> calls_;
  growing_pause pause_{pause_min, pause_max};
  std::string problem_;
};

/// Null unless the settings give this node an RPC port. They are found by its name and address,
/// since a `node_spec` is written to traces and so must hold no login.
const config::rpc_settings* rpc_settings_of(const config::settings& settings,
                                            const node_spec& node);

}  // namespace dovetail
