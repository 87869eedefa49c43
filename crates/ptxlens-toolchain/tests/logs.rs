//! Reading recorded output.

use ptxlens_report::Measured;
use ptxlens_toolchain::{Error, Log};

const TWO_ARCHS: &str = include_str!("data/two-archs.txt");
const CUDA_11: &str = include_str!("data/cuda-11.txt");
const RELOCATABLE: &str = include_str!("data/relocatable.txt");
const CUDA_11_RELOCATABLE: &str = include_str!("data/cuda-11-relocatable.txt");
const LINKED: &str = include_str!("data/linked.txt");

fn measured(log: &str, kernel: &str, arch: &str) -> Measured {
    Log::parse(log).measured(kernel, arch).unwrap_or_else(|error| panic!("{error}"))
}

fn called_spills(kernel: &Measured) -> Vec<(&str, u64)> {
    kernel.functions.iter().map(|frame| (&frame.name[..], frame.spill_store_bytes)).collect()
}

fn each_line(log: &str, change: impl Fn(&str) -> String) -> String {
    log.lines().map(|line| change(line) + "\r\n").collect()
}

#[test]
fn a_kernel_has_every_figure() {
    let tight = measured(TWO_ARCHS, "tight", "sm_80");
    assert_eq!((tight.registers, tight.shared_bytes, tight.barriers), (32, Some(0), Some(0)));
    assert_eq!(
        (tight.stack_bytes, tight.spill_store_bytes, tight.spill_load_bytes),
        (Some(216), Some(8), Some(0))
    );
    assert_eq!((tight.is_lower_bound, tight.ptxas_version), (false, None));
    let roomy = measured(TWO_ARCHS, "roomy", "sm_80");
    assert_eq!((roomy.registers, roomy.shared_bytes, roomy.barriers), (64, Some(256), Some(1)));
}

#[test]
fn each_kernel_has_its_own_copy_of_a_function() {
    for (log, spilled) in [(TWO_ARCHS, 420), (CUDA_11, 428)] {
        assert_eq!(called_spills(&measured(log, "tight", "sm_80")), [("_Z6helperPKfi", spilled)]);
        assert_eq!(called_spills(&measured(log, "roomy", "sm_80")), [("_Z6helperPKfi", 0)]);
    }
}

#[test]
fn a_relocatable_function_belongs_to_every_kernel() {
    for log in [RELOCATABLE, CUDA_11_RELOCATABLE] {
        assert_eq!(called_spills(&measured(log, "viashared", "sm_80")), [("_Z5locali", 0)]);
    }
    assert!(measured(RELOCATABLE, "viashared", "sm_80").is_lower_bound);
}

#[test]
fn architectures_are_kept_apart() {
    assert_ne!(measured(TWO_ARCHS, "tight", "sm_80"), measured(TWO_ARCHS, "tight", "sm_90a"));
    let error = Log::parse(TWO_ARCHS).measured("tight", "sm_90").unwrap_err();
    assert!(error.to_string().ends_with("for sm_90, only for sm_80, sm_90a; pass an architecture"));
    assert!(matches!(
        Log::parse(TWO_ARCHS).measured("tigh", "sm_80"),
        Err(Error::NotCovered { .. })
    ));
}

#[test]
fn what_an_old_version_does_not_print_is_unknown() {
    assert_eq!(measured(CUDA_11, "roomy", "sm_80").barriers, None);
    let log = "ptxas : info : Compiling entry function 'k' for 'sm_20'\n\
               ptxas : info : Used 17 registers, 60+0 bytes lmem, 1024+16 bytes smem, 104 bytes cmem[0]";
    let old = measured(log, "k", "sm_20");
    assert_eq!((old.registers, old.shared_bytes, old.spill_store_bytes), (17, Some(1040), None));
}

#[test]
fn the_linker_has_the_last_word() {
    for arch in ["sm_90", "sm_100"] {
        let caller = measured(LINKED, "caller", arch);
        assert_eq!((caller.registers, caller.is_lower_bound), (147, false));
        assert_eq!((caller.shared_bytes, caller.spill_store_bytes), (Some(256), Some(0)));
        assert_eq!(measured(LINKED, "viashared", arch).shared_bytes, Some(128));
        assert_eq!(measured(LINKED, "leaf", arch).shared_bytes, Some(0));
    }
    let alone = &LINKED[LINKED.find("nvlink").unwrap()..];
    let caller = measured(alone, "caller", "sm_90");
    assert_eq!((caller.registers, caller.spill_store_bytes), (147, None));
}

#[test]
fn what_build_tools_add_changes_nothing() {
    let wrappers = [
        ("1>  ", ""),
        ("12>CUDACOMPILE : ", r" [C:\src\kernels.vcxproj]"),
        ("2026-01-05T10:00:00.1234567Z ", ""),
        ("[3/9] Building CUDA object a.cu.o\n[build] \x1b[0m", "\x1b[0m"),
    ];
    for (before, after) in wrappers {
        for (log, kernel, arch) in [(TWO_ARCHS, "tight", "sm_80"), (LINKED, "caller", "sm_90")] {
            let wrapped = each_line(log, |line| format!("{before}{line}{after}"));
            assert_eq!(measured(&wrapped, kernel, arch), measured(log, kernel, arch), "{before}");
        }
    }
}

#[test]
fn interleaved_output_is_read_only_where_its_lines_are_numbered() {
    let mix = |first: &str, second: &str| -> String {
        let pairs = TWO_ARCHS.lines().zip(RELOCATABLE.lines());
        pairs.map(|(a, b)| format!("{first}{a}\n{second}{b}\n")).collect()
    };
    assert_eq!(measured(&mix("1>", "2>"), "roomy", "sm_80"), measured(TWO_ARCHS, "roomy", "sm_80"));
    let mixed = Log::parse(&mix("", ""));
    assert!(matches!(mixed.measured("roomy", "sm_80"), Err(Error::Interleaved { .. })));
}

#[test]
fn a_kernel_may_repeat_only_with_the_same_figures() {
    assert_eq!(measured(&TWO_ARCHS.repeat(2), "tight", "sm_80").registers, 32);
    let other = TWO_ARCHS.replace("Used 32", "Used 31");
    let log = Log::parse(&format!("{TWO_ARCHS}{other}"));
    assert!(matches!(log.measured("tight", "sm_80"), Err(Error::Ambiguous { .. })));
}

#[test]
fn a_log_that_is_cut_short_gives_no_figures() {
    let cut = Log::parse(&TWO_ARCHS[..TWO_ARCHS.find("Used 64").unwrap()]);
    assert!(matches!(cut.measured("roomy", "sm_80"), Err(Error::NotCovered { .. })));
}

#[test]
fn the_version_is_taken_where_the_log_has_it() {
    let log = format!("Cuda compilation tools, release 11.8, V11.8.89\r\n{CUDA_11}");
    assert_eq!(measured(&log, "tight", "sm_80").ptxas_version.as_deref(), Some("11.8.89"));
}

#[test]
fn a_log_that_stops_inside_a_kernels_resources_gives_none_for_it() {
    let end = TWO_ARCHS.find("256 bytes smem").unwrap() + "256 bytes smem".len();
    let arch = TWO_ARCHS[..end].rsplit_once("' for '").unwrap().1.split('\'').next().unwrap();
    assert_eq!(measured(&TWO_ARCHS[..end], "roomy", arch).shared_bytes, Some(256));
    for lost in 1..="256 bytes smem".len() {
        assert!(Log::parse(&TWO_ARCHS[..end - lost]).measured("roomy", arch).is_err());
    }
}

#[test]
fn a_log_that_has_lost_its_spills_is_refused() {
    let kept = TWO_ARCHS.lines().filter(|line| line.starts_with("ptxas"));
    let log = Log::parse(&kept.map(|line| format!("{line}\n")).collect::<String>());
    assert!(matches!(log.measured("tight", "sm_80"), Err(Error::Filtered { .. })));
}
