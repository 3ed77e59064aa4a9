#pragma once

#include <stdexcept>

namespace dovetail::config {

/// A mistake in a file, flag or environment variable. Its text says where and what to change.
class error : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace dovetail::config
