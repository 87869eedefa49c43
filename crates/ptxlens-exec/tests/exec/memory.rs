//! Values on their way through the state spaces, and what that costs.

use ptxlens_exec::report::{Operation, Space};

use crate::support::{Case, case, module};

#[test]
fn narrow_loads_extend_as_their_types_say() {
    let stored = "st.shared.u32 [%s], 0x80ff017f;";
    for (load, expected) in [
        ("s8 %v, [%s]", 0x7f),
        ("s8 %v, [%s+2]", u32::MAX),
        ("u8 %v, [%s+3]", 0x80),
        ("s16 %v, [%s+2]", 0xffff_80ff),
    ] {
        case(1, 32, &format!("{stored} ld.shared.{load};")).gives(|_| expected);
    }
    case(1, 32, &format!("{stored} ld.shared.s16 %rd0, [%s+2]; mov.b64 {{_, %v}}, %rd0;"))
        .gives(|_| u32::MAX);
}

#[test]
fn one_generic_access_reaches_three_spaces() {
    let body = ".local .b32 own; cvta.local.u64 %rd0, own; cvt.u64.u32 %rd1, %s; cvta.shared.u64 %rd1, %rd1; rem.u32 %r0, %t, 3;
        st.local.u32 [own], 7000; st.shared.u32 [%s], 8000;
        setp.eq.u32 %p0, %r0, 1; @%p0 mov.u64 %rd0, %rd1; setp.eq.u32 %p0, %r0, 2; @%p0 mov.u64 %rd0, %i; ld.u32 %v, [%rd0];";
    case(1, 64, body).gives(|t| [7000, 8000, t][t as usize % 3]);
}

#[test]
fn each_lane_indexes_its_own_private_array() {
    let body = ".local .align 16 .b8 own[16]; st.local.v4.u32 [own], {%t, 1, 2, 3}; and.b32 %r0, %t, 3; mov.u64 %rd0, own;
        mad.wide.u32 %rd0, %r0, 4, %rd0; st.local.u8 [%rd0+1], 1; ld.local.u32 %v, [%rd0];";
    case(1, 32, body).gives(|t| 256 + if t % 4 == 0 { t } else { t % 4 });
}

#[test]
fn variables_start_with_their_initial_values() {
    let items =
        ".global .u32 rows[2][3] = {{1, 2}, {4, 5, 6}}; .global .u64 pointer = generic(rows) + 4;";
    let body = "ld.global.u64 %rd0, [pointer]; mad.wide.u32 %rd0, %t, 4, %rd0; ld.u32 %v, [%rd0];";
    Case { text: module(items, body), ..case(1, 5, "") }.gives(|t| [2, 0, 4, 5, 6][t as usize]);
}

#[test]
fn atomics_take_turns_in_the_order_of_the_threads() {
    let old = |operation: &str| case(2, 40, &format!("add.u32 %r0, %g, 1; {operation};"));
    old("atom.global.add.u32 %v, [%in], 2").gives(|g| 2 * g);
    old("atom.global.inc.u32 %v, [%in], 6").gives(|g| g % 7);
    old("atom.global.dec.u32 %v, [%in], 6").gives(|g| (7 - g % 7) % 7);
    old("atom.global.exch.b32 %v, [%in], %r0").gives(|g| g);
    old("atom.global.cas.b32 %v, [%in], 0, %r0").gives(|g| g.min(1));
    old("atom.global.add.f32 %v, [%in], 0f3F000000").gives(|g| (g as f32 / 2.0).to_bits());
}

#[test]
fn a_carry_goes_from_one_instruction_to_the_next() {
    case(1, 32, "add.cc.u32 %r0, %t, 0xfffffff0; addc.u32 %v, 10, 0;").gives(|t| 10 + t / 16);
}

#[test]
fn video_instructions_select_and_saturate() {
    case(1, 1, "vadd4.u32.u32.u32.sat %v, 0x01ff7f10, 0x01020304, 0;").gives(|_| 0x02ff_8214);
    case(1, 1, "mov.u32 %r0, 0x0900; mov.u32 %r1, 0x020000; vabsdiff.u32.u32.u32.add %v, %r0.b1, %r1.b2, 100;").gives(|_| 107);
}

#[test]
fn costs_are_counted_for_addresses_that_come_from_data() {
    let body = "ld.global.u32 %r0, [%i]; mad.wide.u32 %rd0, %r0, 32, %in; ld.global.u32 %v, [%rd0];
        mov.u32 %r1, tile; mad.lo.u32 %r1, %r0, 16, %r1; st.shared.u32 [%r1], %v;";
    let execution = case(3, 48, body).run().execution;
    let totals: Vec<_> = execution
        .accesses
        .iter()
        .map(|it| (it.space, it.operation, it.requests, it.cost, it.ideal))
        .collect();
    let expected = [
        (Space::Global, Operation::Load, 6, 18, 18),
        (Space::Global, Operation::Load, 6, 144, 18),
        (Space::Shared, Operation::Store, 6, 3 * (4 + 2), 6),
        (Space::Global, Operation::Store, 6, 18, 18),
    ];
    assert_eq!(totals, expected);
    assert_eq!(execution.accesses.iter().map(|it| it.dram_sectors).sum::<u64>(), 144 + 18);
    assert!(execution.instructions.values().all(|runs| (runs.warps, runs.threads) == (6, 144)));
}
