//! The tensor cores, against the layouts as the ISA states them for each shape.

use ptxlens_exec::Arch;
use ptxlens_ir::scalar::{Convert, Scalar};
use ptxlens_parser::Type;

use crate::support::{Case, WORDS, case};

/// The row and the place along `k` of a lane's so-manieth element.
type Layout = fn(u32, u32) -> (u32, u32);

fn encode(ty: &str, value: i32) -> u32 {
    let float = |to| {
        Scalar::Convert(Convert::new(to, Type::F32)).evaluate(&[(value as f32).to_bits().into(); 2])
            as u32
    };
    match ty {
        "f16" => float(Type::F16),
        "bf16" => float(Type::Bf16),
        "e4m3" => float(Type::E4m3x2) & 0xff,
        "e5m2" => float(Type::E5m2x2) & 0xff,
        "tf32" | "f32" => (value as f32).to_bits(),
        "s8" => value as u32 & 0xff,
        "s4" => value as u32 & 0xf,
        _ => value as u32,
    }
}

fn a(row: u32, k: u32) -> i32 {
    ((row * 7 + k * k) % 9) as i32 - 4
}

fn b(column: u32, k: u32) -> i32 {
    ((column * column + k * 5) % 7) as i32 - 3
}

/// Each lane has 8 words of `in`: up to four of `a`, then two of `b`. Its four sums go to `out` from word 1,024 on.
fn mma(shape: &str, ty: &str, sums: &str, [a_words, b_words]: [usize; 2], input: Vec<u32>) -> Case {
    let list = |first: usize, count: usize| {
        Vec::from_iter((first..first + count).map(|it| format!("%r{it}"))).join(", ")
    };
    let body = format!("mad.wide.u32 %rd0, %t, 32, %in; ld.global.v4.u32 {{%r0, %r1, %r2, %r3}}, [%rd0]; ld.global.v4.u32 {{%r4, %r5, %r6, %r7}}, [%rd0+16];
        mma.sync.aligned.{shape}.row.col.{sums}.{ty}.{ty}.{sums} {{%r8, %r9, %r10, %r11}}, {{{}}}, {{{}}}, {{%r6, %r6, %r6, %r6}};
        mad.wide.u32 %rd0, %t, 16, %out; st.global.v4.u32 [%rd0+4096], {{%r8, %r9, %r10, %r11}};", list(0, a_words), list(4, b_words));
    Case { input, ..case(1, 32, &body) }
}

#[test]
fn each_type_multiplies_in_its_layout() {
    let halves: [Layout; 2] = [
        |lane, i| (lane / 4 + (i & 2) * 4, lane % 4 * 2 + (i & 1) + (i & 4) * 2),
        |lane, i| (lane / 4, lane % 4 * 2 + (i & 1) + (i & 2) * 4),
    ];
    let words: [Layout; 2] = [
        |lane, i| (lane / 4 + (i & 1) * 8, lane % 4 + (i & 2) * 2),
        |lane, i| (lane / 4, lane % 4 + i * 4),
    ];
    let bytes: [Layout; 2] = [
        |lane, i| (lane / 4 + (i & 4) * 2, lane % 4 * 4 + (i & 3) + (i & 8) * 2),
        |lane, i| (lane / 4, lane % 4 * 4 + (i & 3) + (i & 4) * 4),
    ];
    let nibbles: [Layout; 2] = [
        |lane, i| (lane / 4 + (i & 8), lane % 4 * 8 + (i & 7) + (i & 16) * 2),
        |lane, i| (lane / 4, lane % 4 * 8 + (i & 7) + (i & 8) * 4),
    ];
    let forms = [
        ("f16", 16, halves),
        ("bf16", 16, halves),
        ("tf32", 32, words),
        ("e4m3", 8, bytes),
        ("e5m2", 8, bytes),
        ("s8", 8, bytes),
        ("s4", 4, nibbles),
    ];
    for ((ty, bits, layouts), is_deep) in
        forms.into_iter().flat_map(|form| [(form, true), (form, false)])
    {
        let (depth, counts, sums) = (
            if is_deep { 256 } else { 128 } / bits,
            if is_deep { [4, 2] } else { [2, 1] },
            if ty.starts_with('s') { "s32" } else { "f32" },
        );
        let mut input = vec![0; WORDS];
        for (lane, (side, value)) in
            (0..32).flat_map(|lane| [(lane, (0, a as fn(u32, u32) -> i32)), (lane, (1, b))])
        {
            for element in 0..counts[side] as u32 * 32 / bits {
                let (row, k) = layouts[side](lane, element);
                input[(8 * lane + 4 * side as u32 + element * bits / 32) as usize] |=
                    encode(ty, value(row, k)) << (element * bits % 32);
            }
            input[8 * lane as usize + 6] = encode(sums, 100);
        }
        let ran = mma(&format!("m16n8k{depth}"), ty, sums, counts, input).run();
        let expected = (0..128).map(|index| {
            let (row, column) = (index / 16 + (index & 2) * 4, index / 4 % 4 * 2 + (index & 1));
            encode(sums, 100 + (0..depth).map(|k| a(row, k) * b(column, k)).sum::<i32>())
        });
        assert_eq!(ran.out[1024..1152], Vec::from_iter(expected), "{ty}, k = {depth}");
    }
}

/// The first sum, where `a` and `b` start with these halves and are otherwise zeros.
fn first_sum(arch: u16, [a, b]: [u32; 2], c: f32) -> f32 {
    let mut input = vec![0; WORDS];
    (input[0], input[4], input[6]) = (a, b, c.to_bits());
    f32::from_bits(
        mma("m16n8k16", "f16", "f32", [4, 2], input)
            .try_with(|launch| launch.arch = Some(Arch::sm(arch)))
            .unwrap()
            .out[1024],
    )
}

#[test]
fn terms_are_truncated_to_the_bits_of_the_architecture() {
    // Two products of -2^-25, beside a 1: sm_80 keeps 24 bits of fraction, and sm_90 25.
    let tiny = [0x8c00_8c00, 0x0800_0800];
    assert_eq!(first_sum(80, tiny, 1.0), 1.0);
    assert_eq!(first_sum(90, tiny, 1.0), 1.0 - f32::EPSILON / 2.0);
    // 1.5 units in the last place, which IEEE would round up to 2.
    assert_eq!(first_sum(80, [0x0e00, 0x1000], 1.0), 1.0 + f32::EPSILON);
    assert_eq!(first_sum(80, [0x7c00, 0x3c00], 1.0), f32::INFINITY);
    assert!(first_sum(80, [0x7c00, 0], 1.0).is_nan());
}

const FILL_TILE: &str = "mad.lo.u32 %r0, %t, 0x20002, 0x10000; st.shared.u32 [%s], %r0; bar.warp.sync -1; mov.u32 %r1, tile; mad.lo.u32 %r1, %t, 16, %r1;";

#[test]
fn rows_are_loaded_stored_and_transposed() {
    let (straight, turned) =
        (|t| t * 0x20002 + 0x10000, |t| (t % 4 * 16 + t / 4) * 0x10001 + 0x80000);
    let after = |code: &str| case(1, 32, &format!("{FILL_TILE} {code}"));
    after("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%v}, [%r1];").gives(straight);
    after("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%v}, [%r1];").gives(turned);
    after("movmatrix.sync.aligned.m8n8.trans.b16 %v, %r0;").gives(turned);
    after("stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%r1+512], {%r0}; ld.shared.u32 %v, [%s+512];").gives(turned);
    after("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r2, %v}, [%r1];")
        .finds("uninitialized-read", "`tile`");
    after(
        "setp.lt.u32 %p0, %t, 9; @%p0 movmatrix.sync.aligned.m8n8.trans.b16 %v, %r0; bar.sync 0;",
    )
    .finds("bad-warp-mask", "lane 9");
}

#[test]
fn wmma_takes_either_layout_and_a_stride() {
    let (ab, sums) = ("{%r0, %r1, %r2, %r3}", "{%r8, %r9, %r10, %r11, %r12, %r13, %r14, %r15}");
    let body = format!("wmma.load.a.sync.aligned.col.m16n16k8.tf32 {ab}, [%in], 20; wmma.load.b.sync.aligned.col.m16n16k8.tf32 {{%r4, %r5, %r6, %r7}}, [%in+2048];
        wmma.load.c.sync.aligned.row.m16n16k8.f32 {sums}, [%in+4096];
        wmma.mma.sync.aligned.col.col.m16n16k8.f32.tf32.tf32.f32 {sums}, {ab}, {{%r4, %r5, %r6, %r7}}, {sums};
        wmma.store.d.sync.aligned.col.m16n16k8.f32 [%out+4096], {sums}, 16;");
    let input = (0..WORDS as u32).map(|at| {
        encode(
            "f32",
            if at < 512 {
                a(at % 20, at / 20)
            } else if at < 1024 {
                b((at - 512) / 8, at % 8)
            } else {
                at as i32 % 256
            },
        )
    });
    let expected = (0..256).map(|at| {
        encode(
            "f32",
            (at % 16 * 16 + at / 16) as i32
                + (0..8).map(|k| a(at % 16, k) * b(at / 16, k)).sum::<i32>(),
        )
    });
    assert_eq!(
        Case { input: input.collect(), ..case(1, 32, &body) }.run().out[1024..1280],
        Vec::from_iter(expected)
    );
}

#[test]
fn wgmma_reads_through_its_descriptors_until_its_wait() {
    // Rows of 32 bytes with their swizzle: 64 of `a`, and then 8 of `b`.
    let swizzled = |at: u32| at ^ (at >> 3 & 4);
    let input = (0..WORDS as u32).map(swizzled).map(|at| {
        encode("tf32", if at < 512 { a(at / 8, at % 8) } else { b((at - 512) / 8 % 8, at % 8) })
    });
    let fill: String = (0..5)
        .map(|part| {
            format!("ld.global.u32 %r0, [%i+{0}]; st.shared.u32 [%s+{0}], %r0;", 512 * part)
        })
        .collect();
    let body = |wait| {
        format!("{fill} bar.sync 0; mov.u32 %r0, tile; bfe.u32 %r0, %r0, 4, 14; mov.b64 %rd0, {{%r0, 0xc0000010}}; add.u64 %rd1, %rd0, 128;
        setp.eq.u32 %p0, 0, 1; wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {{%r4, %r5, %r6, %v}}, %rd0, %rd1, %p0, 1, -1;
        wgmma.commit_group.sync.aligned; {wait} bar.sync 0; st.shared.u32 [%s], 12345; wgmma.wait_group.sync.aligned 0;")
    };
    let with = |wait| Case { input: input.clone().collect(), ..case(1, 128, &body(wait)) };
    with("wgmma.wait_group.sync.aligned 0;").gives(|t| {
        encode(
            "f32",
            -(0..8).map(|k| a(t / 32 * 16 + t % 32 / 4 + 8, k) * b(t % 4 * 2 + 1, k)).sum::<i32>(),
        )
    });
    with("").finds("data-race", "before it has waited");
}

#[test]
fn the_vector_and_the_plain_path_give_the_same_bits() {
    let mut state = 1u32;
    let noise = std::iter::repeat_with(|| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state ^ state >> 15
    });
    let input: Vec<_> = noise.take(WORDS).collect();
    let products =
        [("m16n8k16", "f16"), ("m16n8k16", "bf16"), ("m16n8k8", "tf32"), ("m16n8k32", "e4m3")]
            .map(|(shape, ty)| mma(shape, ty, "f32", [4, 2], input.clone()));
    let scalars = [
        "fma.rn.f32 %v, %r0, %r1, %r2",
        "fma.rn.ftz.f32 %v, %r0, %r1, %r2",
        "div.rn.f32 %v, %r0, %r1",
        "sqrt.rn.f32 %v, %r0",
        "max.f32 %v, %r0, %r1",
        "fma.rn.f64 %rd0, %rd0, %rd1, %rd0; mov.b64 {_, %v}, %rd0",
        "cvt.rn.f16x2.f32 %v, %r0, %r1",
        "cvt.rzi.s32.f32 %v, %r0",
        "cvt.rn.f32.u32 %v, %r0",
        "mul.hi.s32 %v, %r0, %r1",
        "shr.s32 %v, %r0, %t",
        "popc.b32 %v, %r0",
        "setp.leu.f32 %p0, %r0, %r1; selp.u32 %v, 1, 2, %p0",
    ];
    let loads = "ld.global.u32 %r0, [%i]; ld.global.u32 %r1, [%i+4]; ld.global.u32 %r2, [%i+8]; mov.b64 %rd0, {%r0, %r1}; mov.b64 %rd1, {%r1, %r2};";
    for case in
        products.into_iter().chain(scalars.map(|code| Case {
            input: input.clone(),
            ..case(30, 128, &format!("{loads} {code};"))
        }))
    {
        let (with, without) =
            (case.run(), case.try_with(|launch| launch.uses_vectors = false).unwrap());
        assert!(with == without && with.out.iter().any(|&word| word != 0), "{}", case.text);
    }
}
