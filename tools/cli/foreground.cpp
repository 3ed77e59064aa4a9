#include "tools/cli/foreground.hpp"

#include <malloc.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <thread>

#include "tools/cli/live_display.hpp"
#include "tools/cli/status_view.hpp"

namespace dovetail::cli {
namespace {

/// Tells the signal thread that the run is over.
constexpr int wake_signal = SIGUSR2;

sigset_t stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, wake_signal}) sigaddset(&signals, number);
  return signals;
}

class display_sink final : public spdlog::sinks::base_sink<std::mutex> {
public:
  explicit display_sink(std::shared_ptr<live_display> display) : display_{std::move(display)} {
    set_pattern("%H:%M:%S %l %v");
  }

private:
  void sink_it_(const spdlog::details::log_msg& line) override {
    spdlog::memory_buf_t text;
    formatter_->format(line, text);
    display_->print_above({text.data(), text.size()});
  }
  void flush_() override {}

  std::shared_ptr<live_display> display_;
};

void show_progress(runtime_options& options) {
  const auto display = std::make_shared<live_display>(stderr);
  spdlog::default_logger()->sinks() = {std::make_shared<display_sink>(display)};
  options.plan.log_progress = false;
  options.on_status = [display, also = options.on_status](const sync_status& status) {
    display->show(status_lines(dovetail::to_json(status), display->width(), true));
    if (also) also(status);
  };
}

// Blocks are allocated on one thread and freed on another. One arena lets any thread reuse the
// space, and mapping the large ones returns theirs to the system at once.
void tune_allocator() {
  ::mallopt(M_ARENA_MAX, 1);
  ::mallopt(M_MMAP_THRESHOLD, 4 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 64 << 20);
  ::mallopt(M_TOP_PAD, 4 << 20);
}

void stop_on_signal(runtime& running) {
  const sigset_t signals = stop_signals();
  for (int number = 0; sigwait(&signals, &number) == 0 && number != wake_signal;) {
    spdlog::info("stopping, once what has arrived is committed");
    running.send(to::supervisor, msg::stop{});
  }
}

}  // namespace

void hold_stop_signals() {
  const sigset_t signals = stop_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  // A file-size limit then shows as a failed write, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

int run_in_foreground(runtime_options options, const std::function<void(runtime&)>& on_started) {
  constexpr unsigned decoders_max = 16;
  tune_allocator();
  if (options.plan.decoders == 0) {
    options.plan.decoders = static_cast<std::int32_t>(
        std::clamp(std::thread::hardware_concurrency(), 1U, decoders_max));
  }
  if (live_display::is_terminal(stderr)) show_progress(options);

  runtime running{options};
  if (const auto address = running.http_address()) {
    spdlog::info("serving http://{}/", to_string(*address));
  }
  if (on_started) on_started(running);
  std::thread signals{stop_on_signal, std::ref(running)};
  const msg::stop verdict = running.wait();
  pthread_kill(signals.native_handle(), wake_signal);
  signals.join();
  for (const auto& problem : verdict.problems) fmt::print(stderr, "dovetail: {}\n", problem);
  return verdict.exit_status;
}

}  // namespace dovetail::cli
