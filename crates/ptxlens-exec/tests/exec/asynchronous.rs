//! Copies that go on beside the threads, and the waits that they need.

use ptxlens_exec::{Swizzle, TensorElement, TensorMap};

use crate::support::{Ran, case};

#[test]
fn a_copy_is_ready_when_its_own_group_is() {
    let copies = "cp.async.ca.shared.global [%s], [%i], 4; cp.async.commit_group; cp.async.ca.shared.global [%s+128], [%i+128], 4; cp.async.commit_group;";
    let reading = |wait: &str, offset| {
        case(1, 32, &format!("{copies} {wait} ld.shared.u32 %v, [%s+{offset}];"))
    };
    reading("cp.async.wait_group 1;", 0).gives(|t| t);
    reading("cp.async.wait_all;", 128).gives(|t| t + 32);
    reading("cp.async.wait_group 1; bar.sync 0;", 128).finds("data-race", "before it has waited");
    reading("cp.async.wait_group 0;", 4).finds("data-race", "thread 1 of block 0 writes it");
}

#[test]
fn a_short_copy_reads_no_more_than_its_size_and_fills_with_zeros() {
    let body = "st.global.u32 [%i+16352], -1; cp.async.ca.shared.global [%s], [%i+16352], 4, %t; cp.async.wait_all; ld.shared.u32 %v, [%s];";
    case(1, 5, body).gives(|t| !u32::MAX.unbounded_shl(8 * t));
    case(1, 1, "cp.async.cg.shared.global [%s], [%i+16384], 16, 0; cp.async.wait_all; ld.shared.u32 %v, [%s];").gives(|_| 0);
}

const INIT: &str = "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [bar], 1; bar.sync 0;";

fn wait(parity: u32) -> String {
    format!("{{ W: mbarrier.try_wait.parity.shared.b64 %p1, [bar], {parity}; @!%p1 bra W; }}")
}

fn load(expected: u32) -> String {
    format!(
        "@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], {expected}; @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], 256, [bar];"
    )
}

#[test]
fn a_bulk_copy_needs_the_right_count_and_phase() {
    let reading = |expected, parity| {
        case(1, 64, &format!("{INIT} {} {} ld.shared.u32 %v, [%s];", load(expected), wait(parity)))
    };
    reading(256, 0).gives(|t| t);
    reading(272, 0).finds("deadlock", "16 bytes fewer than it expects");
    reading(240, 0).finds("deadlock", "16 bytes more than it expects");
    let skipped = case(
        1,
        64,
        &format!("{INIT} {} bar.sync 0; {} ld.shared.u32 %v, [%s];", wait(1), load(256)),
    );
    skipped.finds("data-race", "before it has waited");
    case(1, 32, "mbarrier.arrive.shared.b64 _, [bar];")
        .finds("uninitialized-read", "no thread has initialised");
}

#[test]
fn a_buffer_is_not_filled_again_while_it_is_read() {
    let twice = |between| {
        case(
            1,
            64,
            &format!(
                "{INIT} {0} {1} ld.shared.u32 %v, [%s]; {between} {0} {2}",
                load(256),
                wait(0),
                wait(1)
            ),
        )
    };
    twice("bar.sync 0;").gives(|t| t);
    assert!(twice("").run().execution.has_defect());
}

#[test]
fn a_bulk_store_holds_its_source_until_the_wait() {
    let body = |wait| {
        format!("st.shared.u32 [%s], %t; bar.sync 0; setp.eq.u32 %p0, %t, 0;
        @%p0 cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%in], [tile], 256; cp.async.bulk.commit_group;
        {wait} bar.sync 0; st.shared.u32 [%s], 99; ld.global.u32 %v, [%i];")
    };
    case(1, 64, &body("cp.async.bulk.wait_group 0;")).gives(|t| 2 * t);
    case(1, 64, &body("")).finds("data-race", "before it has waited");
}

/// `in` is a tensor of 20 rows of 40 words, and `empty` its map, with tiles of 8 rows of 32.
fn with_map(swizzle: Swizzle, body: &str) -> Ran {
    let prepare = |memory: &mut ptxlens_exec::Memory<'_>, [input, _, place]: [u64; 3]| {
        let mut map = TensorMap::packed(input, TensorElement::U32, &[40, 20], &[32, 8]).unwrap();
        map.swizzle = swizzle;
        memory.write(place, 128).unwrap().copy_from_slice(&map.encode());
    };
    case(1, 256, body).try_prepared(prepare, |_| {}).unwrap()
}

#[test]
fn a_tile_is_swizzled_and_zero_outside_its_tensor() {
    let body = format!("{INIT} @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 1024;
        @%p0 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%empty, {{16, 14}}], [bar]; {} ld.shared.u32 %v, [%s];", wait(0));
    let element = |row: u32, column: u32| {
        if row < 6 && column < 24 { (14 + row) * 40 + 16 + column } else { 0 }
    };
    with_map(Swizzle::None, &body).has(256, |t| element(t / 32, t % 32));
    with_map(Swizzle::Bytes128, &body).has(256, |t| element(t / 32, (t % 32) ^ (t / 32 * 4)));
    with_map(Swizzle::Bytes64, &body)
        .first_defect("misaligned-access", "must fit in the swizzle's span");
}

#[test]
fn a_tile_is_stored_only_inside_its_tensor() {
    let body = "st.shared.u32 [%s], -1; bar.sync 0; setp.eq.u32 %p0, %t, 0;
        @%p0 cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%empty, {32, 2}], [tile]; cp.async.bulk.commit_group;
        cp.async.bulk.wait_group 0; bar.sync 0; ld.global.u32 %v, [%i];";
    with_map(Swizzle::None, body).has(256, |t| if t >= 80 && t % 40 >= 32 { u32::MAX } else { t });
}
