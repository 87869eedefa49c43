//! The parts of a kernel's name that last from one build to the next.

/// A demangled name without what compilers make up afresh for each build: the hashes of nvcc's internal namespaces
/// and of Warp's kernels, and numba's tags. Use it as a key that outlasts a rebuild.
///
/// ```
/// use ptxlens_diff::stable_name;
///
/// assert_eq!(stable_name("step_9335152c_cuda_kernel_forward"), "step_cuda_kernel_forward");
/// assert_eq!(stable_name("scale[abi:v2](double)"), "scale(double)");
/// ```
pub fn stable_name(demangled: &str) -> String {
    let mut untagged = String::new();
    let mut rest = demangled;
    while let Some((before, tag)) = rest.split_once("[abi:") {
        untagged += before;
        rest = tag.split_once(']').map_or("", |(_, after)| after);
    }
    untagged += rest;

    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let pieces = untagged.split_inclusive(|c| !is_word(c)).map(|piece| {
        let word = piece.trim_end_matches(|c| !is_word(c));
        let kept = without_hash(word).unwrap_or_else(|| word.to_owned());
        kept + &piece[word.len()..]
    });
    pieces.collect()
}

fn without_hash(word: &str) -> Option<String> {
    if word.starts_with("_GLOBAL__N_") || word.starts_with("_INTERNAL_") {
        return Some("(anonymous namespace)".to_owned());
    }
    if let Some(rest) = word.strip_prefix("__nv_static_") {
        // With separate compilation: the length of a module's id, the id, then the kernel's own name.
        let (length, rest) = rest.split_once('_')?;
        let (id, own) = rest.split_at_checked(length.parse().ok()?)?;
        let namespace = format!("_GLOBAL__N_{id}");
        let mangled = format!("{}{namespace}", namespace.len());
        return Some(own.strip_prefix('_')?.replace(&mangled, "12_GLOBAL__N_1"));
    }
    let (start, direction) = word.rsplit_once("_cuda_kernel_")?;
    let (name, hash) = start.rsplit_once('_')?;
    let is_hash = hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then(|| format!("{name}_cuda_kernel_{direction}"))
}

/// A [`stable_name`] without its return type and parameters. Template arguments stay: they tell kernels apart.
///
/// ```
/// assert_eq!(ptxlens_diff::without_signature("void gemm<16>(float*, int)"), "gemm<16>");
/// ```
pub fn without_signature(demangled: &str) -> String {
    let name = stable_name(demangled.strip_prefix("void ").unwrap_or(demangled));
    let mut depth = 0;
    let opening = name.char_indices().rev().find(|&(_, c)| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    });
    match opening {
        Some((at, '(')) => name[..at].to_owned(),
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_and_tags_go() {
        for (name, stable) in [
            ("_INTERNAL_5e6b2c1a_4_a_cu_1f2e3d4c::k(int)", "(anonymous namespace)::k(int)"),
            ("step_9335152c_cuda_kernel_forward", "step_cuda_kernel_forward"),
            ("step_two_cuda_kernel_forward", "step_two_cuda_kernel_forward"),
            ("__main__::scale[abi:v2][abi:cw51](double)", "__main__::scale(double)"),
            ("__nv_static_22__305e9065_4_a_cu__Z1fv__Z4statPf", "_Z4statPf"),
            (
                "__nv_static_22__305e9065_4_a_cu__Z1fv__ZN33_GLOBAL__N__305e9065_4_a_cu__Z1fv4anonEPf",
                "_ZN12_GLOBAL__N_14anonEPf",
            ),
        ] {
            assert_eq!(stable_name(name), stable);
        }
    }

    #[test]
    fn a_signature_goes_and_template_arguments_stay() {
        assert_eq!(without_signature("void k<(E)1>(void (*)(int), int)"), "k<(E)1>");
        assert_eq!(without_signature("(anonymous namespace)::k()"), "(anonymous namespace)::k");
        assert_eq!(without_signature("k"), "k");
    }
}
