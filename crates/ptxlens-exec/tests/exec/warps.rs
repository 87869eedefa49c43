//! Exchanges within a warp, barriers, and threads that wait for each other.

use crate::support::case;

#[test]
fn shuffles_stay_in_their_segments() {
    case(1, 64, "shfl.sync.down.b32 %v, %t, 3, 0x181f, -1;")
        .gives(|t| if t % 8 < 5 { t + 3 } else { t });
    case(1, 64, "shfl.sync.up.b32 %r0|%p0, %t, 1, 0, -1; selp.u32 %v, %r0, 99, %p0;")
        .gives(|t| if t % 32 > 0 { t - 1 } else { 99 });
    case(1, 64, "shfl.sync.bfly.b32 %v, %t, 5, 31, -1;").gives(|t| t ^ 5);
    case(1, 64, "shfl.sync.idx.b32 %v, %t, 2, 0x101f, -1;").gives(|t| t / 16 * 16 + 2);
}

#[test]
fn votes_and_reductions_take_only_their_members() {
    let halves = "setp.lt.u32 %p0, %t, 16; selp.b32 %r0, 0xffff, 0xffff0000, %p0; and.b32 %r1, %t, 3; setp.eq.u32 %p1, %r1, 0;";
    let of = |instruction: &str| case(1, 32, &format!("{halves} {instruction};"));
    of("vote.sync.ballot.b32 %v, %p1, %r0").gives(|t| 0x1111 << (t & 16));
    of("match.any.sync.b32 %v, %r1, %r0").gives(|t| 0x1111 << (t & 19));
    of("redux.sync.add.u32 %v, %t, %r0").gives(|t| if t < 16 { 120 } else { 376 });
    of("elect.sync %v|%p2, %r0").gives(|t| t & 16);
    of("vote.sync.all.pred %p2, %p0, %r0; selp.u32 %v, 1, 0, %p2").gives(|t| (t < 16).into());
}

#[test]
fn lanes_meet_from_two_sides_of_a_branch() {
    let body = "setp.lt.u32 %p0, %t, 16; @%p0 bra A; add.u32 %r0, %t, 100; shfl.sync.bfly.b32 %v, %r0, 16, 31, -1; bra E;
        A: shfl.sync.bfly.b32 %v, %t, 16, 31, -1; E:";
    case(1, 32, body).gives(|t| if t < 16 { t + 116 } else { t - 16 });
}

#[test]
fn a_barrier_reduces_and_does_not_wait_for_threads_that_have_left() {
    let ran = case(
        1,
        100,
        "setp.ge.u32 %p0, %t, 70; @%p0 ret; setp.lt.u32 %p1, %t, 45; bar.red.popc.u32 %v, 0, %p1;",
    )
    .run();
    ran.has(100, |t| if t < 70 { 45 } else { 0 });
}

#[test]
fn a_named_barrier_orders_a_producer_before_its_consumer() {
    let body = |arrive_first: bool| {
        let [first, second] =
            if arrive_first { ["bar.arrive 1, 64;", ""] } else { ["", "bar.arrive 1, 64;"] };
        format!("setp.ge.u32 %p0, %t, 64; @%p0 ret; setp.lt.u32 %p0, %t, 32; @%p0 bra C; {first} st.shared.u32 [%s], %t; {second} ret;
            C: bar.sync 1, 64; ld.shared.u32 %v, [%s+128];")
    };
    case(1, 96, &body(false)).run().has(32, |t| t + 32);
    case(1, 96, &body(true)).finds("data-race", "element 32 of `tile`");
}

const LOCKED: &str = "L: atom.global.cas.b32 %r0, [%in], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra L;
    ld.global.u32 %r1, [%out+4000]; add.u32 %r1, %r1, 1; st.global.u32 [%out+4000], %r1;
    FENCE atom.global.exch.b32 %r0, [%in], 0;";

#[test]
fn a_spin_lock_within_a_warp_ends_and_needs_its_fence() {
    let ran = case(3, 40, &LOCKED.replace("FENCE", "fence.acq_rel.gpu;")).run();
    assert_eq!((ran.out[1000], ran.execution.defects), (120, vec![]));
    case(3, 40, &LOCKED.replace("FENCE", "")).finds("data-race", "element 1,000 of `out`");
    case(3, 1, &LOCKED.replace("FENCE", "fence.acq_rel.cta;")).finds("data-race", "of block 1");
}

#[test]
fn blocks_that_wait_for_later_ones_finish() {
    let body = "st.global.u32 [%o+8192], %g; bar.sync 0; setp.eq.u32 %p0, %t, 0; @%p0 red.release.gpu.global.add.u32 [%in], 1;
        L: ld.acquire.gpu.global.u32 %r0, [%in]; setp.lt.u32 %p0, %r0, 20; @%p0 bra L;
        sub.u32 %r0, 639, %g; mad.wide.u32 %rd0, %r0, 4, %out; ld.global.u32 %v, [%rd0+8192];";
    case(20, 32, body).gives(|g| 639 - g);
}

#[test]
fn a_cluster_shares_its_memory_between_its_barriers() {
    let sync = "barrier.cluster.arrive; barrier.cluster.wait;";
    let body = |before, after| {
        format!(
            "st.shared.u32 [%s], %g; {before} xor.b32 %r0, %cluster_ctarank, 1; mapa.shared::cluster.u32 %r1, %s, %r0; ld.shared::cluster.u32 %v, [%r1]; {after}"
        )
    };
    let run = |body: String| {
        case(4, 32, &body).try_with(|launch| launch.cluster = "2".parse().ok()).unwrap()
    };
    run(body(sync, sync)).has(128, |g| g ^ 32);
    run(body(sync, "")).first_defect("out-of-bounds", "has already ended");
    assert!(run(body("", sync)).execution.defects.iter().any(|it| it.kind.name() == "data-race"));
}
