#include "tools/cli/foreground.hpp"

#include <malloc.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <unistd.h>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <set>
#include <thread>

#include "config/serving.hpp"
#include "tools/cli/terminal/error_stream.hpp"
#include "tools/cli/terminal/live_display.hpp"
#include "tools/cli/terminal/status_view.hpp"

namespace dovetail::cli {
namespace {

/// Tells the signal thread that the run is over.
constexpr int wake_signal = SIGUSR2;

/// SIGHUP tells a program that its terminal has closed. Without a terminal it comes from a habit
/// of reloading daemons, and must not end a service.
bool began_on_terminal() {
  static const bool answer = std::ifstream{"/dev/tty"}.is_open();
  return answer;
}

sigset_t stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, wake_signal}) sigaddset(&signals, number);
  // `nohup` has it ignored, and waiting for it would undo that.
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  return signals;
}

/// Counts the lines that could not be written, and says so before the next one that can.
class counting_sink final : public spdlog::sinks::base_sink<std::mutex> {
public:
  counting_sink(live_display::writer write, const std::string& pattern) : write_{std::move(write)} {
    set_pattern(pattern);
  }

private:
  void sink_it_(const spdlog::details::log_msg& line) override {
    spdlog::memory_buf_t text;
    if (dropped_ > 0) {
      const auto notice =
          fmt::format("{} log lines were dropped: standard error was not being read", dropped_);
      formatter_->format({"", spdlog::level::warn, notice}, text);
    }
    formatter_->format(line, text);
    dropped_ = write_({text.data(), text.size()}) ? 0 : dropped_ + 1;
  }
  void flush_() override {}

  live_display::writer write_;
  std::int64_t dropped_ = 0;
};

void send_log_to(const error_stream& stream, runtime_options& options) {
  auto write = [stream = stream](const std::string& text) mutable { return stream.write(text); };
  auto& sinks = spdlog::default_logger()->sinks();
  if (!live_display::is_terminal(STDERR_FILENO)) {
    sinks = {std::make_shared<counting_sink>(write, "%Y-%m-%d %H:%M:%S %l %v")};
    return;
  }
  const auto display = std::make_shared<live_display>(STDERR_FILENO, write);
  sinks = {std::make_shared<counting_sink>(
      [display](const std::string& text) { return display->print_above(text); }, "%H:%M:%S %l %v")};
  options.plan.log_progress = false;
  options.on_status = [display, also = options.on_status](const sync_status& status) {
    display->show(status_lines(dovetail::to_json(status), display->width()));
    if (also) also(status);
  };
}

// Small things that live long leave holes in the heap that no later block fits. By itself the
// allocator gives back only the heap's end.
void return_free_memory(const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock{unshared};
  for (std::condition_variable_any never; !stop.stop_requested(); ::malloc_trim(0))
    never.wait_for(lock, stop, std::chrono::seconds{2}, [] { return false; });
}

// Blocks are allocated on one thread and freed on another. One arena lets any thread reuse the
// space, and mapping the large ones returns theirs to the system at once. But the threads that
// serve clients allocate all the time, and would spend a third of it waiting for a single arena.
void tune_allocator(const config::settings& settings) {
  ::mallopt(M_ARENA_MAX, config::serves_clients(settings) ? 4 : 1);
  ::mallopt(M_MMAP_THRESHOLD, 4 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 64 << 20);
  ::mallopt(M_TOP_PAD, 4 << 20);
}

void stop_on_signal(runtime& running) {
  const sigset_t signals = stop_signals();
  for (int number = 0; sigwait(&signals, &number) == 0 && number != wake_signal;) {
    if (number == SIGHUP && !began_on_terminal()) {
      spdlog::info("SIGHUP is ignored: restart Dovetail to apply a changed configuration");
      continue;
    }
    spdlog::info("stopping, once what has arrived is committed");
    running.send(to::supervisor, msg::stop{});
  }
}

}  // namespace

void hold_stop_signals() {
  const sigset_t signals = stop_signals();
  // It is asked now, since a terminal that has closed can no longer be opened.
  began_on_terminal();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  // A file-size limit then shows as a failed write, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

int run_in_foreground(runtime_options options, const std::function<void(runtime&)>& on_started) {
  constexpr unsigned decoders_max = 16;
  tune_allocator(options.plan.settings);
  const std::jthread trimmer{return_free_memory};
  if (options.plan.decoders == 0) {
    options.plan.decoders = static_cast<std::int32_t>(
        std::clamp(std::thread::hardware_concurrency(), 1U, decoders_max));
  }
  error_stream errors;
  send_log_to(errors, options);
  const auto flush = [](error_stream* stream) { stream->flush(); };
  const std::unique_ptr<error_stream, decltype(flush)> flush_at_end{&errors, flush};

  runtime running{options};
  if (const auto address = running.http_address()) {
    spdlog::info("serving http://{}/", to_string(*address));
    std::set<std::string> networks;
    for (const auto& node : options.plan.settings.nodes) networks.insert(node.network.name);
    for (const std::string& name : networks)
      spdlog::info("Esplora on http://{}{}/api", to_string(*address),
                   networks.size() > 1 ? "/" + name : "");
  }
  for (const std::string& address : running.electrum_addresses())
    spdlog::info("Electrum on {}", address);
  if (on_started) on_started(running);
  std::thread signals{stop_on_signal, std::ref(running)};
  const msg::stop verdict = running.wait();
  pthread_kill(signals.native_handle(), wake_signal);
  signals.join();
  for (const auto& problem : verdict.problems) errors.write(fmt::format("dovetail: {}\n", problem));
  return verdict.exit_status;
}

}  // namespace dovetail::cli
