//! The two engines against each other: what the analysis counts without a run is what a run counts.

#![cfg(test)]

use proptest::prelude::*;
use proptest::sample::select;
use ptxlens_project::{Run, Settings, analyze_paths, run_path};
use ptxlens_report::{Report, WorkSource};

#[derive(Clone, Debug)]
struct Access {
    is_shared: bool,
    is_store: bool,
    words: u32,
    /// In elements: from one thread to the next, from one trip to the next, and at the start.
    strides: [u32; 3],
    /// The threads below this make it.
    threads: u32,
}

fn access() -> impl Strategy<Value = Access> {
    (any::<[bool; 2]>(), select(&[1, 2, 4][..]), [0..9u32, 0..40, 0..9], 1..130u32).prop_map(
        |([is_shared, is_store], words, strides, threads)| Access {
            is_shared,
            is_store,
            words,
            strides,
            threads,
        },
    )
}

impl Access {
    fn ptx(&self) -> String {
        let (bytes, [by_thread, by_trip, start]) = (4 * self.words, self.strides);
        let (vector, value) = match self.words {
            1 => ("", "%x"),
            2 => (".v2", "{%x, %y}"),
            _ => (".v4", "{%x, %y, %z, %w}"),
        };
        let (space, address, sum) = match self.is_shared {
            true => ("shared", "[%a]", format!("mov.u32 %a, tile; mad.lo.u32 %a, %e, {bytes}, %a")),
            false => ("global", "[%d]", format!("mad.wide.u32 %d, %e, {bytes}, %base")),
        };
        let access = if self.is_store {
            format!("st.volatile.{space}{vector}.u32 {address}, {value}")
        } else {
            format!("ld.volatile.{space}{vector}.u32 {value}, {address}")
        };
        format!(
            "mad.lo.u32 %e, %t, {by_thread}, {start}; mad.lo.u32 %e, %k, {by_trip}, %e; {sum}; setp.lt.u32 %p, %t, {}; @%p {access};\n",
            self.threads
        )
    }
}

fn counts(report: &Report, source: WorkSource) -> [f64; 5] {
    let work = report.kernels[0].work.as_ref().filter(|work| work.source == source).unwrap();
    let counts = &work.counts;
    [
        counts.warp_instructions,
        counts.global_load_sectors,
        counts.global_store_sectors,
        counts.shared_load_wavefronts,
        counts.shared_store_wavefronts,
    ]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn the_static_counts_are_the_executed_ones(accesses in prop::collection::vec(access(), 1..4), trips in 1..5u32, threads in 1..129u32, blocks in 1..4u32) {
        let text = format!(
            ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 data) {{
            .reg .pred %p; .reg .b32 %t, %k, %e, %a, %x, %y, %z, %w; .reg .b64 %base, %d; .shared .align 16 .b8 tile[32768];
            ld.param.u64 %base, [data]; mov.u32 %t, %tid.x; mov.u32 %k, 0;
            L: {} add.u32 %k, %k, 1; setp.lt.u32 %p, %k, {trips}; @%p bra L; ret; }}",
            accesses.iter().map(Access::ptx).collect::<String>()
        );
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let (mut settings, mut run) = (Settings::default(), Run::new(blocks.to_string().parse().unwrap()));
        (settings.options.block, settings.options.grid) = (threads.to_string().parse().ok(), Some(run.grid));
        run.arguments.push("0=zeros:u8:32768".parse().unwrap());
        let executed = counts(&run_path(&file, &run, &settings).unwrap(), WorkSource::Executed);
        prop_assert_eq!(counts(&analyze_paths(&[&file], &settings).report, WorkSource::Estimate), executed);
    }
}
