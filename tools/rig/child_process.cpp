#include "tools/rig/child_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

namespace dovetail::rig {
namespace {

using simnode::descriptor;

descriptor capture_file() {
  descriptor file{::memfd_create("output", MFD_CLOEXEC), "memfd_create"};
  ::fcntl(file.get(), F_SETFL, O_APPEND);
  return file;
}

std::string contents_of(const descriptor& file) {
  std::string text;
  std::array<char, 65536> piece;
  while (true) {
    const auto size = ::pread(file.get(), piece.data(), piece.size(), std::ssize(text));
    if (size <= 0) return text;
    text.append(piece.data(), size);
  }
}

std::vector<char*> c_strings(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const auto& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// The additions come first, because the first of two equal names counts.
std::vector<std::string> environment_with(std::vector<std::string> additions) {
  for (char** entry = environ; *entry != nullptr; ++entry) additions.emplace_back(*entry);
  return additions;
}

void set_limit(int resource, const std::optional<std::int64_t>& bytes) {
  if (!bytes) return;
  const rlimit limit{static_cast<rlim_t>(*bytes), static_cast<rlim_t>(*bytes)};
  ::setrlimit(resource, &limit);
}

/// Runs between fork and exec, where nothing may allocate.
void prepare_child(const launch_options& options, int out, int err) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(out, STDOUT_FILENO);
  ::dup2(err, STDERR_FILENO);
  // A shell starts background jobs with Ctrl-C ignored, and children would inherit that.
  std::signal(SIGINT, SIG_DFL);
  if (options.file_bytes_max) std::signal(SIGXFSZ, SIG_IGN);
  set_limit(RLIMIT_DATA, options.memory_bytes_max);
  set_limit(RLIMIT_FSIZE, options.file_bytes_max);
}

std::int64_t memory_figure(int pid, std::string_view name) {
  std::ifstream status{fmt::format("/proc/{}/status", pid)};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(name)) return std::stoll(line.substr(name.size())) * 1024;
  }
  return 0;
}

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

child_process::child_process(const arguments& command, const launch_options& options)
    : program_{command.at(0)}, out_{capture_file()}, err_{capture_file()} {
  const auto environment = environment_with(options.environment);
  const auto argv = c_strings(command);
  const auto envp = c_strings(environment);
  // The pipe closes silently on exec, or else carries the cause of the failure.
  std::array<int, 2> ends{-1, -1};
  const int piped = ::pipe2(ends.data(), O_CLOEXEC);
  const descriptor report{piped < 0 ? piped : ends[0], "pipe"};

  pid_ = ::fork();
  if (pid_ == 0) {
    prepare_child(options, out_.get(), err_.get());
    if (options.directory.empty() || ::chdir(options.directory.c_str()) == 0) {
      ::execvpe(argv[0], argv.data(), envp.data());
    }
    const int cause = errno;
    ::_exit(::write(ends[1], &cause, sizeof cause) < 0 ? 126 : 127);
  }
  started_at_ = std::chrono::steady_clock::now();
  int cause = errno;
  ::close(ends[1]);
  if (pid_ < 0 || ::read(report.get(), &cause, sizeof cause) > 0) {
    if (pid_ > 0) ::waitpid(pid_, nullptr, 0);
    throw std::system_error{cause, std::generic_category(), "cannot start " + program_};
  }
  ending_ = {static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)), "pidfd_open"};
}

child_process::~child_process() {
  if (outcome_) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

bool child_process::running() { return !reap_within({}); }

void child_process::signal(int number) {
  if (running()) ::kill(pid_, number);
}

const outcome& child_process::wait(std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!reap_within(std::chrono::milliseconds{20})) {
    if (std::chrono::steady_clock::now() < deadline) continue;
    signal(SIGKILL);
    throw std::runtime_error{fmt::format("{} did not end within {} ms. It printed:\n{}", program_,
                                         timeout.count(), err())};
  }
  return *outcome_;
}

const outcome& child_process::stop(int signal_number) {
  signal(signal_number);
  return wait();
}

bool child_process::reap_within(std::chrono::milliseconds timeout) {
  if (outcome_) return true;
  // The peak that wait4 reports includes the parent's size at the fork, so it is read from /proc.
  peak_seen_ = std::max(peak_seen_, peak_rss_bytes());
  pollfd ended{ending_.get(), POLLIN, 0};
  if (::poll(&ended, 1, static_cast<int>(timeout.count())) <= 0) return false;

  int status = 0;
  rusage usage{};
  ::wait4(pid_, &status, 0, &usage);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - started_at_;
  outcome_ = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
              .out = out(),
              .err = err(),
              .wall_seconds = wall.count(),
              .cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
              .peak_rss_bytes = peak_seen_};
  return true;
}

std::string child_process::out() const { return contents_of(out_); }

std::string child_process::err() const { return contents_of(err_); }

double child_process::cpu_seconds() const {
  clockid_t clock{};
  timespec used{};
  if (::clock_getcpuclockid(pid_, &clock) != 0 || ::clock_gettime(clock, &used) != 0) {
    throw std::runtime_error{program_ + " is not running"};
  }
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

std::int64_t child_process::rss_bytes() const { return memory_figure(pid_, "VmRSS:"); }

std::int64_t child_process::peak_rss_bytes() const { return memory_figure(pid_, "VmHWM:"); }

outcome run(const arguments& command, const launch_options& options,
            std::chrono::milliseconds timeout) {
  return child_process{command, options}.wait(timeout);
}

bool is_installed(std::string_view program) {
  return run({"sh", "-c", R"(command -v "$0")", std::string{program}}).status == 0;
}

arguments joined(arguments first, const arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace dovetail::rig
