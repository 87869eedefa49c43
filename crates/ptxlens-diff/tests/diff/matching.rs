use ptxlens_diff::{Budget, DiffThresholds, Presence, check_report, compare_variants};
use ptxlens_report::{KernelReport, Report};

use crate::support::*;

/// Each kernel is `file name`. Gives the position in `before` of each current kernel's baseline.
fn matched(before: &[&str], after: &[&str]) -> Vec<Option<usize>> {
    let side = |kernels: &[&str], step: u32| -> Vec<KernelReport> {
        let one = |(text, index): (&&str, u32)| {
            let (file, name) = text.split_once(' ').unwrap();
            let mut kernel = kernel(name);
            (kernel.file, kernel.instruction_count) =
                (file.to_owned(), Some(100 - step * (50 - index)));
            kernel
        };
        kernels.iter().zip(0..).map(one).collect()
    };
    let diff = diff(&side(before, 1), &side(after, 0));
    let position =
        |kernel: &ptxlens_diff::KernelDiff| Some(kernel.changes.first()?.baseline? as usize - 50);
    diff.kernels[..after.len()].iter().map(position).collect()
}

#[test]
fn a_changed_signature_is_followed_when_one_candidate_fits() {
    assert_eq!(matched(&["a k(int)"], &["b k(long, int)"]), [Some(0)]);
    assert_eq!(matched(&["a k(int)", "a k(char)"], &["a k(long)", "a k(int)"]), [Some(1), Some(0)]);
    assert_eq!(matched(&["a k(int)", "a k(char)"], &["a k(long)"]), [None]);
    assert_eq!(matched(&["a k(int)"], &["a k(long)", "a k(char)"]), [None, None]);
    assert_eq!(matched(&["a void k<1>(int)"], &["a void k<2>(int)"]), [Some(0)]);
    assert_eq!(matched(&["a void k<float, 1>(int)"], &["a void k<double, 1>(int)"]), [None]);
    assert_eq!(matched(&["a k(int)"], &["a void k<2>(int)"]), [Some(0)]);
}

#[test]
fn a_changed_hash_is_no_change() {
    let of = |hash: &str| {
        let mut kernel = kernel("(anonymous namespace)::k()");
        kernel.name = format!("_ZN20_GLOBAL__N__{hash}1kEv");
        [kernel]
    };
    let diff = diff(&of("305e9065"), &of("11aa22bb"));
    assert_eq!((diff.kernels[0].presence, &diff.kernels[0].baseline_name), (Presence::Both, &None));
}

#[test]
fn namesakes_in_different_files_stay_apart() {
    assert_eq!(matched(&["old/a k", "old/b k"], &["new/b k", "new/a k"]), [Some(1), Some(0)]);
    assert_eq!(matched(&["old/a k", "old/x/a k"], &["new/x/a k", "new/a k"]), [Some(1), Some(0)]);
    assert_eq!(matched(&["a k", "b k"], &["a k", "c k"]), [Some(0), None]);
    assert_eq!(matched(&["old/a k"], &["new/b k", "new/a k"]), [None, Some(0)]);
    assert_eq!(matched(&["a k", "a k"], &["b k", "b k"]), [Some(0), Some(1)]);
}

#[test]
fn a_kernel_is_followed_to_another_architecture_only_if_its_own_is_gone() {
    let on = |arch: &str| with(|kernel| kernel.arch = arch.to_owned());
    let moved = diff(&[on("sm_80")], &[on("sm_90")]);
    assert_eq!(
        (moved.kernels.len(), moved.kernels[0].baseline_arch.as_deref()),
        (1, Some("sm_80"))
    );
    let added = diff(&[on("sm_80")], &[on("sm_90"), on("sm_80")]);
    let presence: Vec<_> = added.kernels.iter().map(|kernel| kernel.presence).collect();
    assert_eq!(presence, [Presence::Added, Presence::Both]);
}

#[test]
fn a_removed_kernel_fails_a_check_and_not_a_diff() {
    let (before, after) = (vec![kernel("a"), kernel("b")], vec![kernel("a")]);
    assert!(!diff(&before, &after).has_regression);
    let (before, after) = ((&Report::new(before)).into(), Report::new(after));
    let checked = check_report(&before, &after, &DiffThresholds::default(), |_| Budget::default());
    assert!(checked.has_regression && checked.kernels[1].has_regression);
}

#[test]
fn variants_are_compared_whatever_their_names() {
    let [naive, tiled] = [kernel("naive"), with(|kernel| kernel.instruction_count = Some(200))]
        .map(|kernel| (&Report::new(vec![kernel])).into());
    let diff = compare_variants(&naive, &tiled, &DiffThresholds::default());
    assert!(diff.has_regression && diff.kernels[0].baseline_name.as_deref() == Some("naive"));
}

#[test]
fn an_edit_that_renumbers_triton_variants_is_held_against_the_right_one() {
    let variants = |sizes: &[u32]| -> Vec<_> {
        let variant = |(&size, number): (&u32, &str)| {
            with(|kernel| {
                kernel.variant = Some(format!("warps 4{number}"));
                kernel.shared_label = (!number.is_empty()).then(|| "warps 4".to_owned());
                (kernel.file, kernel.instruction_count) =
                    (format!("{size}{}/k.ptx", sizes[0]), Some(size));
            })
        };
        sizes.iter().zip(["", "; #2", "; #3"]).map(variant).collect()
    };
    let changes = |before: &[u32], after: &[u32]| -> Vec<_> {
        let diff = diff(&variants(before), &variants(after));
        assert!(diff.kernels.iter().all(|kernel| kernel.presence == Presence::Both));
        let changes = diff.kernels.iter().flat_map(|kernel| &kernel.changes);
        changes.map(|change| [change.baseline, change.current].map(Option::unwrap)).collect()
    };
    assert_eq!(changes(&[100, 140, 150], &[140, 150, 160]), [[100.0, 160.0]]);
    assert_eq!(changes(&[100, 140], &[110, 150]), [[100.0, 110.0], [140.0, 150.0]]);
}

#[test]
fn a_path_of_any_length_is_matched_by_its_end() {
    let far = "x/".repeat(200_000);
    let [a, b] = ["a", "b"].map(|file| [1, 2, 3].map(|top| format!("{top}{file}/{far}{file} k")));
    assert_eq!(matched(&[&a[0], &b[0]], &[&b[1], &a[2]]), [Some(1), Some(0)]);
}
