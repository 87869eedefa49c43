//! Follows a kernel whose name changed, by its code.

use crate::{KernelSnapshot, without_signature};

/// Kernels with this much code in common are one, if neither has a closer match.
const SURELY_ALIKE: f64 = 0.75;
/// Less is enough with other evidence: the same parameters, where nothing else came or went.
const PROBABLY_ALIKE: f64 = 0.3;
/// Every pair is tried, so beyond this many none is.
const MOST_PAIRS: usize = 4_000_000;

/// Pairs kernels that no name has paired. Instances of one template need no likeness: its arguments were retuned,
/// or it has just become a template.
pub(crate) fn pair(
    before: &[KernelSnapshot],
    after: &[KernelSnapshot],
    found: &mut [Option<usize>],
) {
    let mut is_taken = vec![false; before.len()];
    found.iter().flatten().for_each(|&old| is_taken[old] = true);
    let gone: Vec<_> = (0..before.len())
        .filter(|&old| !is_taken[old])
        .map(|old| (old, template(&before[old])))
        .collect();
    let came: Vec<_> = (0..after.len())
        .filter(|&new| found[new].is_none())
        .map(|new| (new, template(&after[new])))
        .collect();
    if gone.len().saturating_mul(came.len()) > MOST_PAIRS {
        return;
    }
    let is_alone = gone.len() == 1 && came.len() == 1;
    let mut candidates = Vec::new();
    for ((old, of_old), (new, of_new)) in
        gone.iter().flat_map(|old| came.iter().map(move |new| (old, new)))
    {
        let (a, b) = (&before[*old], &after[*new]);
        let digests = a.digest.as_ref().zip(b.digest.as_ref());
        let resemblance = digests.map_or(0.0, |(a, b)| a.resemblance(b));
        let is_retuned = match (of_old.split_once('<'), of_new.split_once('<')) {
            (Some(_), Some(_)) => of_old == of_new,
            (Some((name, _)), None) => name == of_new,
            (None, Some((name, _))) => name == of_old,
            (None, None) => false,
        };
        let is_renamed = a.name != b.name
            && digests.is_some_and(|(a, b)| a.has_parameters_of(b))
            && resemblance >= if is_alone { PROBABLY_ALIKE } else { SURELY_ALIKE };
        if (is_retuned || is_renamed) && a.launch == b.launch && (a.arch == b.arch || is_alone) {
            let size = a.instructions.unwrap_or(0).abs_diff(b.instructions.unwrap_or(0));
            let closeness = (
                is_retuned,
                same_arguments(a, b),
                (resemblance * 1000.0) as u32,
                std::cmp::Reverse(size),
            );
            candidates.push((closeness, *old, *new));
        }
    }
    candidates.sort_by_key(|&(closeness, ..)| std::cmp::Reverse(closeness));
    for (_, old, new) in candidates {
        if !is_taken[old] && found[new].is_none() {
            (found[new], is_taken[old]) = (Some(old), true);
        }
    }
}

/// A name without the numbers among its template's arguments. Retuning leaves the types alone.
fn template(kernel: &KernelSnapshot) -> String {
    let instance = without_signature(kernel.demangled_name());
    let without_numbers = instance.split_inclusive([',', '<']).map(|part| {
        let is_number =
            part.trim_start().starts_with(|c: char| c.is_ascii_digit() || c == '(' || c == '-');
        if is_number || matches!(part.trim().trim_end_matches([',', '>']), "true" | "false") {
            ""
        } else {
            part
        }
    });
    without_numbers.collect()
}

/// How many of their template arguments two instances agree in.
fn same_arguments(a: &KernelSnapshot, b: &KernelSnapshot) -> usize {
    let [a, b] = [a, b].map(|kernel| without_signature(kernel.demangled_name()));
    let pairs = a.split([',', '<', '>']).zip(b.split([',', '<', '>']));
    pairs.filter(|(a, b)| a == b).count()
}
