//! Each form of each released macro. The generated code calls `invoke_NAME!` with the macro's path.

macro_rules! invoke_build {
    ($($build:ident)::+) => {
        const _: fn(String) -> [report::KernelReport; 3] = |name| {
            [
                $($build)::+!(report::KernelReport {}),
                $($build)::+!(report::KernelReport { instruction_count: Some(1), }),
                $($build)::+!(report::KernelReport { name, instruction_count: None }),
            ]
        };
    };
}

macro_rules! invoke_assert_close {
    ($($assert_close:ident)::+) => {
        const _: fn(Vec<f32>) -> Vec<f32> = |output| {
            let () = $($assert_close)::+!(output, [1.0]);
            $($assert_close)::+!(output, output[..], ulps = 1);
            $($assert_close)::+!(output, [1.0], rtol = 1e-3, atol = 1e-6, max_mismatches = 1,);
            output
        };
    };
}
