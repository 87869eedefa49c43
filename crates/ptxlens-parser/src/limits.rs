//! Caps on the input. Each lies far above what compilers emit.

/// The longest text, in bytes. Spans are 32-bit offsets.
pub(crate) const MAX_TEXT_BYTES: usize = u32::MAX as usize;

/// The deepest nesting of `{ }` scopes in a body, or of braces in an initialiser.
pub(crate) const MAX_SCOPE_DEPTH: usize = 1024;

/// The most entries that ranges such as `L<9>` may add to a body's jump tables, for each byte of the body.
pub(crate) const MAX_TARGETS_PER_BYTE: usize = 1;

/// The deepest nesting in a constant expression.
pub(crate) const MAX_EXPRESSION_DEPTH: usize = 128;
