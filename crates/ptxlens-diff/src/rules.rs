//! What a comparison must know about single rules. It has only their names, which never change.

pub(crate) const SPILL: &str = "register-spill";
/// It is unchecked whenever the costs of accesses are cut short.
pub(crate) const UNCOALESCED: &str = "uncoalesced-access";
pub(crate) const LOCAL_MEMORY: &str = "local-memory";
/// Rules that judge the launch, which a kernel without PTX has too.
pub(crate) const OF_OCCUPANCY: [&str; 2] = ["low-occupancy", "launch-limit"];
/// Rules that read the instructions alone. Any other is taken to depend on the launch.
pub(crate) const OF_THE_CODE: [&str; 5] =
    ["call-in-loop", "debug-code", "fp64-promotion", "generic-address", "slow-division"];
/// Rules that stay silent where their verdict would hang on an assumed block.
pub(crate) const OF_A_KNOWN_BLOCK: [&str; 2] = ["missing-barrier", "divergent-barrier"];

/// One name for the rules that unrolling turns into each other: it puts the copies of a strided access side by side.
pub(crate) fn family(rule: &str) -> &str {
    if rule == "narrow-access" { UNCOALESCED } else { rule }
}
