//! No kernel can make the executor panic.

use proptest::prelude::*;
use proptest::sample::select;

use crate::support::case;

/// `A` is an address, `R` a 32-bit value, `D` one of 64 bits, and `W` and `X` registers that are written.
const FORMS: [&str; 36] = [
    "ld.u32 W, A",
    "ld.shared.v4.u32 {W, W, W, W}, A",
    "ld.local.s8 X, A",
    "ld.const.u64 X, A",
    "ld.param.u16 W, A",
    "st.v2.u64 A, {D, D}",
    "st.shared.u8 A, R",
    "st.local.u16 A, R",
    "atom.cas.b64 X, A, D, D",
    "atom.add.noftz.f16x2 W, A, R",
    "mad.wide.s32 X, R, R, D",
    "div.s32 W, R, R",
    "cvta.shared.u64 X, D",
    "cvta.local.u64 X, D",
    "mapa.shared::cluster.u32 W, R, R",
    "setp.lt.u32 %p0, R, R",
    "@%p0 bra E",
    "@%p0 bra S",
    "@%p0 ret",
    "@%p0 bar.sync R, R",
    "bar.arrive R, R",
    "@%p0 barrier.cluster.arrive",
    "barrier.cluster.wait",
    "@%p0 shfl.sync.idx.b32 W, R, R, R, R",
    "redux.sync.min.s32 W, R, R",
    "mbarrier.init.b64 A, R",
    "mbarrier.arrive_drop.b64 X, A, R",
    "mbarrier.try_wait.parity.b64 %p0, A, R",
    "cp.async.cg.shared.global A, A, 16, R",
    "cp.async.wait_all",
    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster A, A, R, A, %h0",
    "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%in, {R, R}], A",
    "ldmatrix.sync.aligned.m8n8.x2.b16 {W, W}, A",
    "wmma.load.a.sync.aligned.col.m8n8k4.f64 {X}, A, R",
    "mma.sync.aligned.m8n8k4.col.row.f16.f16.f16.f16 {W, W, W, W}, {R, R}, {R, R}, {R, R, R, R}",
    "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {W, W}, D, D, %p0, 1, 1, 1, 0",
];

fn operands(letter: char) -> &'static [&'static str] {
    match letter {
        'A' => &[
            "[%i]",
            "[%in]",
            "[%s]",
            "[tile]",
            "[bar]",
            "[own]",
            "[out]",
            "[%rd0]",
            "[%rd1+-16]",
            "[%r0]",
            "[tile+8176]",
            "[%empty+2147483647]",
            "[0]",
        ],
        'R' => &["%t", "%s", "%r0", "%r1", "0", "1", "16", "32", "-1", "0x80000000", "0x7fffffff"],
        'D' => &[
            "%i",
            "%rd0",
            "%rd1",
            "0",
            "-1",
            "0x8000000000000000",
            "0x7f00000100000400",
            "0x7f00000200140000",
            "0x4000004000010040",
        ],
        'W' => &["%r0", "%r1", "%v", "%s"],
        'X' => &["%rd0", "%rd1", "%i"],
        _ => &[],
    }
}

fn instruction() -> impl Strategy<Value = String> {
    (select(&FORMS[..]), any::<[u8; 16]>()).prop_map(|(form, choices)| {
        let mut choices = choices.into_iter().cycle();
        let fill = |letter: char| match operands(letter) {
            [] => letter.to_string(),
            all => all[usize::from(choices.next().unwrap()) % all.len()].to_owned(),
        };
        form.chars().map(fill).collect::<String>() + ";\n"
    })
}

proptest! {
    #[test]
    fn any_kernel_gives_an_outcome_or_a_reason(body in prop::collection::vec(instruction(), 1..8), threads in select(&[1, 32, 33, 128][..]), is_cluster: bool, jobs in 1..3usize) {
        let ran = case(2, threads, &format!(".local .align 16 .b8 own[32]; S: {} E:", body.concat()))
            .try_with(|launch| (launch.budget, launch.jobs, launch.cluster) = (2000, jobs, "2".parse().ok().filter(|_| is_cluster)));
        prop_assert!(!matches!(ran, Err(ptxlens_exec::Error::Parse(_))), "{ran:?}");
    }
}
