#pragma once

// A trace file: "DVTTRACE", a 4-byte format version, then frames. A frame is a 4-byte length, the
// first 4 bytes of its payload's SHA-256, and the payload. The first frame is JSON with the
// configuration, the names of the message types and the schema; each later one is a record, and an
// empty one marks a recording that reached its size limit. Integers in the framing are
// little-endian.

#include <atomic>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "messages/trace/decoding.hpp"

namespace dovetail::trace {

/// Messages and their fields may change without changing this.
inline constexpr std::uint32_t format_version = 2;

struct recording_options {
  std::filesystem::path file;
  std::int64_t bytes_max = 1'000'000'000;
  bool bodies = false;
};

/// Appends records, from any thread.
class recorder {
public:
  /// Replaces an earlier trace, but throws rather than overwrite any other file.
  recorder(const recording_options& options, const nlohmann::json& configuration);

  /// Returns why recording has stopped, once, when it does.
  std::optional<std::string> add(const trace_record& record);

private:
  void write(const bytes& data);

  recording_options options_;
  std::mutex mutex_;
  std::vector<char> file_buffer_;
  std::ofstream file_;
  std::int64_t written_ = 0;
  instant flushed_{};
  std::atomic<bool> stopped_ = false;
};

/// Reads a trace from start to end, one record in memory at a time.
class reader {
public:
  /// Throws `std::runtime_error` if `source` is not a trace, or is one of a newer format.
  explicit reader(std::istream& source);

  /// Null if the trace is cut or damaged before its first record.
  const nlohmann::json& configuration() const { return configuration_; }
  const std::vector<std::string>& types() const { return layout_.types; }
  /// Nothing at the end, or at the first damage.
  std::optional<stored_record> next();
  /// After the last record: why the trace ends early, or empty if it is whole.
  const std::string& ending() const { return ending_; }

private:
  std::optional<bytes> next_frame();

  std::istream* source_;
  nlohmann::json configuration_;
  record_layout layout_;
  std::string ending_;
};

}  // namespace dovetail::trace
