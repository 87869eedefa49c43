use ptxlens_ir::Reach;
use ptxlens_ir::layout::{Layout, SharedLayout};
use ptxlens_parser::StateSpace;

use crate::support::with_kernel;

fn places<'k>(layout: &Layout<'k>) -> (Vec<(&'k str, u64)>, Option<u64>) {
    (layout.placements().iter().map(|it| (it.variable.name, it.offset)).collect(), layout.bytes())
}

#[test]
fn variables_follow_one_another_on_their_alignments() {
    let items = ".const .u8 flag; .global .u32 elsewhere; .const .align 16 .b8 table[20]; .const .u16 last;
    .entry k(.param .u32 n, .param .u64 p, .param .align 4 .b8 s[6]) { .local .u8 a; .local .f64 b[2]; }";
    with_kernel(items, |module, kernel| {
        let constants = Layout::of_module(module, StateSpace::Const);
        assert_eq!(places(&constants), (vec![("flag", 0), ("table", 16), ("last", 36)], Some(38)));
        assert_eq!(
            places(&Layout::of_parameters(kernel)),
            (vec![("n", 0), ("p", 8), ("s", 16)], Some(22))
        );
        assert_eq!(
            places(&Layout::of_frame(kernel, StateSpace::Local)),
            (vec![("a", 0), ("b", 8)], Some(24))
        );
    });
}

#[test]
fn a_size_that_overflows_is_unknown() {
    let items = ".global .b8 a[0xffffffffffffffff]; .global .u32 b; .entry k() { ret; }";
    with_kernel(items, |module, _| {
        assert_eq!(Layout::of_module(module, StateSpace::Global).bytes(), None)
    });
}

#[test]
fn shared_memory_holds_what_the_kernel_reaches_and_then_the_dynamic_arrays() {
    let items =
        ".shared .u32 unnamed[100]; .shared .u32 named; .extern .shared .align 4 .b8 dynamic[];
    .entry k() { .reg .b32 %r; .shared .u8 idle; .shared .u64 own;
        mov.u32 %r, dynamic; mov.u32 %r, own; mov.u32 %r, named; }";
    with_kernel(items, |module, kernel| {
        let shared = SharedLayout::of(module, &Reach::of(module, kernel));
        let names = [0, 8, 16, 32].map(|offset| shared.array_at(offset).unwrap().variable.name);
        assert_eq!(names, ["named", "own", "idle", "dynamic"]);
        assert_eq!((shared.static_bytes(), shared.dynamic_arrays().len()), (Some(32), 1));
    });
}
