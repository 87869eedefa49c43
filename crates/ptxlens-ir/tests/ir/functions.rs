use expect_test::expect;
use ptxlens_ir::Reach;
use ptxlens_ir::cfg::InstId;

use crate::support::with_kernel;

#[test]
fn nothing_that_an_interpreter_needs_is_lost() {
    let items = ".global .u32 table[4];
    .func helper() { ret; }
    .entry k(.param .u64 p) {
        .reg .b32 %r<2>; .reg .b64 %d; .reg .f64 %g; .reg .pred %p<2>; .reg .v2 .b32 %v;
        mov.f64 %g, 0f3F800000;
        mov.f64 %g, 1.0;
        mov.u32 %r0, %envreg3;
        mov.u32 %v.y, %ctaid.z;
        mov.u64 %d, helper;
        mov.u64 %d, table+4;
        ld.global.u32 %r1, table[%r0+1];
        ld.global.v2.u32 %v, [%d+-8];
        vmad.s32.s32.s32 %r1, -%r0.h1, %r1.b0, %r0;
        setp.lt.and.s32 %p0|%p1, %r0, 3, !%p1;
        @!%p0 bra END;
        { .reg .b16 %r0; mov.b32 {%r0, _}, %r1; }
    END:
        call helper;
    }";
    with_kernel(items, |_, kernel| {
        expect![[r#"
        function k
          r0: f64 = %g
          r1: b32 = %r0
          r2: b32 = %v[0]
          r3: b32 = %v[1]
          r4: b64 = %d
          r5: b32 = %r1
          r6: pred = %p0
          r7: pred = %p1
          r8: b16 = %r0
             0  r0 = mov.f64 0f3F800000
             1  r0 = mov.f64 0d3FF0000000000000
             2  r1 = mov.u32 %envreg3
             3  r3 = mov.u32 %ctaid.z
             4  r4 = mov.u64 helper
             5  r4 = mov.u64 table+4
             6  r5 = ld.global.u32 table[r1+1]
             7  {r2, r3} = ld.global.v2.u32 [r4-8]
             8  r5 = vmad.s32.s32.s32 -r1.h1, r5.b0, r1
             9  r6|r7 = setp.lt.and.s32 r1, 3, !r7
            10  @!r6 bra END@12
            11  {r8, _} = mov.b32 r5
            12  call helper
    "#]]
        .assert_eq(&kernel.to_string())
    });
}

#[test]
fn jump_tables_loops_and_exits_make_the_graph() {
    let items = ".entry k() { .reg .b32 %r; .reg .pred %p;
        targets: .branchtargets A, B;
        brx.idx %r, targets;
        A: add.u32 %r, %r, 1; @%p bra A; ret;
        B: @%p trap;
    }";
    with_kernel(items, |_, kernel| {
        let cfg = kernel.control_flow().unwrap();
        let block = |inst| cfg.block_of[InstId(inst)].unwrap();
        let mut targets = cfg.successors[block(0)].to_vec();
        targets.sort_by_key(|&target| cfg.insts(target).next());
        assert_eq!(targets, [block(1), block(4)]);
        assert_eq!([0, 1, 2, 3].map(|inst| cfg.loop_depth(InstId(inst))), [0, 1, 1, 0]);
        assert_eq!(cfg.post_dominators.parent(block(0)), cfg.exit);
    });
}

#[test]
fn a_kernel_reaches_callees_through_aliases_and_tables() {
    let items = ".func leaf() { ret; }
    .func other_name();
    .alias other_name, leaf;
    .func tabled() { ret; }
    .func unused() { ret; }
    .global .u64 vtable[1] = {tabled};
    .entry k() { .reg .b64 %d; call other_name; proto: .callprototype _ (); call %d, proto; }";
    with_kernel(items, |module, kernel| {
        let reach = Reach::of(module, kernel);
        let names: Vec<_> = reach.callees().iter().map(|callee| callee.header().name).collect();
        assert_eq!(names, ["leaf", "tabled"]);
    });
}
