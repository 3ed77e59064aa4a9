#pragma once

#include "actors/runtime/runtime.hpp"

namespace dovetail::cli {

/// Call before any thread starts, so that only `run_in_foreground` receives these signals.
void hold_stop_signals();

/// Runs Dovetail until it ends by itself or by Ctrl-C, showing progress on a terminal and plain
/// log lines elsewhere. Returns the exit status, having printed each problem.
int run_in_foreground(runtime_options options,
                      const std::function<void(runtime&)>& on_started = {});

}  // namespace dovetail::cli
