#pragma once

#include <string>

namespace ltlpc::runtime {

/// Something that the user of design() or run() should know. The comments name the fields it uses.
struct Remark {
  enum class Kind {
    uninformative,     ///< The records cannot be used yet; `detail` says why.
    nothing_known,     ///< There is neither a prior nor a usable record.
    misfit,            ///< A check that the records fail, in `detail`.
    withheld,          ///< Property `subject` has no numbers, for the reason in `detail`.
    slow_now,          ///< Property `subject` takes too long for its chance now,
    slow_after,        ///< or for its chance afterwards.
    noise_unknown,     ///< So there is no chance afterwards.
    too_short,         ///< The input shows in the output only after `number` rows.
    moves_nothing,     ///< The input moves nothing that is unknown.
    vague_prior,       ///< A property is violated only since the prior is wide.
    level_unknown,     ///< No record has shown where a physical model's outputs rest.
    loop_unsettled,    ///< Too few probable loops settle for anything to be foreseen.
    may_be_unstable,   ///< The loop, with the chance `number`; the experiment is made,
    too_unstable,      ///< or it is not.
    all_decided,       ///< No experiment is needed.
    little_use,        ///< The experiment will hardly change a decision.
    fast_harmonics,    ///< Those past `number` are left out.
    breach,            ///< Row `number` of a scored input breaks a limit.
    unbounded,         ///< No property bounds an output.
    starts_small,      ///< Since too little is known.
    grows,             ///< The input stays near the range that was tested.
    rest_excluded,     ///< The test ranges leave rest out, so the input cannot end there.
    may_pass,          ///< A bound of property `subject`, with the chance `number`.
    rest_in_doubt,     ///< The same, even at rest; the experiment is made, and small.
    no_safe_input,     ///< The same, even at or nearest to rest; none is made.
    safe_is_useless,   ///< What keeps the bounds of property `subject` tells nothing.
    prior_alone,       ///< A run made no experiment.
    input_differs,     ///< In record `subject`, input `detail` is up to `number` from the plan.
    plant_still_runs,  ///< At experiment `number`, from a stopped run; `detail` is its process.
    record_rescued,    ///< Experiment `number` was interrupted, but is whole.
    record_lost,       ///< It is not; `detail` says where its output is.
    last_row_cut,      ///< Of experiment `number`, whose whole output is the file `subject`.
    input_set_aside    ///< That of experiment `number`, as the file `subject`.
  };
  Kind kind = Kind::nothing_known;
  std::string subject;
  double number = 0;
  std::string detail;
};

}  // namespace ltlpc::runtime
