#pragma once

namespace ltlpc::solver {

/// Execution::stop_if_asked(), for code that is given no Execution: it asks the one whose for_each
/// is running on this thread, if there is one.
void stop_loop_if_asked();

}  // namespace ltlpc::solver
