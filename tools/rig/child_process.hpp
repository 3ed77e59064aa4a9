#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/rig/wait.hpp"
#include "tools/simnode/socket.hpp"

namespace dovetail::rig {

using arguments = std::vector<std::string>;

struct launch_options {
  /// "NAME=value", on top of this process's environment.
  std::vector<std::string> environment;
  /// The working directory, if not this process's.
  std::filesystem::path directory;
  /// Allocations fail past this much writable private memory, thread stacks included.
  std::optional<std::int64_t> memory_bytes_max;
  /// Writes fail past this size of file, as on a full disk.
  std::optional<std::int64_t> file_bytes_max;
};

struct outcome {
  /// The exit status, or 128 plus the signal that ended the process.
  int status = 0;
  std::string out;
  std::string err;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  std::int64_t peak_rss_bytes = 0;
};

/// A running program whose output is kept. It is killed when this object or its thread ends.
class child_process {
public:
  /// The first word of `command` is looked up in PATH. Throws if it cannot be started.
  explicit child_process(const arguments& command, const launch_options& options = {});
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;
  ~child_process();

  int pid() const { return pid_; }
  bool running();
  void signal(int number);
  /// Waits for the end. Past `timeout`, kills the process and throws with what it printed.
  const outcome& wait(std::chrono::milliseconds timeout = patience);
  /// Signals, then waits.
  const outcome& stop(int signal_number);

  /// Everything printed so far.
  std::string out() const;
  std::string err() const;

  /// These three are for a process that is still running.
  double cpu_seconds() const;
  std::int64_t rss_bytes() const;
  std::int64_t peak_rss_bytes() const;

private:
  bool reap_within(std::chrono::milliseconds timeout);

  std::string program_;
  simnode::descriptor out_;
  simnode::descriptor err_;
  simnode::descriptor ending_;
  int pid_ = 0;
  std::chrono::steady_clock::time_point started_at_;
  std::int64_t peak_seen_ = 0;
  std::optional<outcome> outcome_;
};

/// Runs a program to its end.
outcome run(const arguments& command, const launch_options& options = {},
            std::chrono::milliseconds timeout = patience);

bool is_installed(std::string_view program);

/// `first`, then `second`.
arguments joined(arguments first, const arguments& second);

}  // namespace dovetail::rig
