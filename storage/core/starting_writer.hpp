#pragma once

// A command that is typed just after `dovetail run &` meets a store that is not ready yet.

#include <filesystem>
#include <functional>

namespace dovetail::storage {

/// Whether a Dovetail holds the writer's lock of `file`, which need not exist yet.
bool is_being_written(const std::filesystem::path& file);

/// Waits until `is_ready`, but only while the file is being written, and for 3 s at most.
void await_writer(const std::filesystem::path& file, const std::function<bool()>& is_ready);

}  // namespace dovetail::storage
