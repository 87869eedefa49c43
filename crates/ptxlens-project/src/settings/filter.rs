//! Choosing kernels by name.

use globset::{GlobBuilder, GlobSet};

/// Keeps kernels whose mangled or demangled name contains a pattern, or matches it as a glob if it has `*` or `?`.
/// Where a kernel has exactly that name, only it is kept.
#[derive(Clone, Debug)]
pub struct KernelFilter {
    pattern: String,
    glob: Option<GlobSet>,
}

impl KernelFilter {
    /// Only `*` and `?` are special: brackets and braces are common in C++ names.
    pub fn new(pattern: &str) -> Self {
        let literal = |c: char| {
            if matches!(c, '*' | '?') { c.to_string() } else { globset::escape(&c.to_string()) }
        };
        let mut glob: String = pattern.chars().map(literal).collect();
        while glob.contains("**") {
            glob = glob.replace("**", "*");
        }
        // A set fails on a pattern that is too large, where a single glob's matcher would panic.
        let compile = || GlobSet::new([GlobBuilder::new(&glob).backslash_escape(false).build()?]);
        let glob = pattern.contains(['*', '?']).then(compile).and_then(Result::ok);
        Self { pattern: pattern.to_owned(), glob }
    }

    /// The pattern as given.
    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// Keeps the chosen ones of `kernels`, given each one's two names.
    pub(crate) fn retain<T>(&self, kernels: &mut Vec<T>, names: impl Fn(&T) -> [String; 2]) {
        let has_exact = kernels.iter().any(|kernel| names(kernel).contains(&self.pattern));
        kernels.retain(|kernel| {
            names(kernel)
                .iter()
                .any(|name| if has_exact { *name == self.pattern } else { self.matches(name) })
        });
    }

    /// Whether [`retain`](Self::retain) keeps a kernel of these names, unless another has the exact one.
    pub(crate) fn could_keep(&self, names: [&str; 2]) -> bool {
        names.iter().any(|name| self.matches(name))
    }

    fn matches(&self, name: &str) -> bool {
        name.contains(&self.pattern) || self.matches_whole(name)
    }

    pub(crate) fn matches_whole(&self, name: &str) -> bool {
        name == self.pattern || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
    }
}

#[cfg(test)]
mod tests {
    use super::KernelFilter;

    fn kept(pattern: &str) -> Vec<&'static str> {
        let mut kernels = vec!["add", "add_bias", "fill<int[4]>(float*)"];
        KernelFilter::new(pattern).retain(&mut kernels, |name| [String::new(), (*name).to_owned()]);
        kernels
    }

    #[test]
    fn an_exact_name_wins_over_parts_and_globs() {
        assert_eq!(kept("add"), ["add"]);
        assert_eq!(kept("ad"), ["add", "add_bias"]);
        assert_eq!(kept("a?d*"), ["add", "add_bias"]);
        assert_eq!(kept("*int[4]>*"), ["fill<int[4]>(float*)"]);
        assert_eq!(kept("float*"), ["fill<int[4]>(float*)"]);
        assert!(kept("b*").is_empty());
    }
}
