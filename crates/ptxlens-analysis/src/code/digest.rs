//! The sketch by which a kernel is recognised under another name.

use ptxlens_ir::Reach;
use ptxlens_parser::{Mnemonic, Opcode};
use ptxlens_report::CodeDigest;
use rustc_hash::FxHashSet;

/// Moves and integer types are left out, because compilers differ in them.
pub(crate) fn digest(reach: &Reach<'_>) -> CodeDigest {
    let word = |mnemonic: &Mnemonic<'_>| {
        let space = mnemonic.spaces().next().map_or("", |space| space.name());
        let float = mnemonic.types().find(|ty| ty.is_float()).filter(|_| space.is_empty());
        let parts = [mnemonic.name(), space, float.map_or("", |ty| ty.name())];
        (mnemonic.opcode() != Some(Opcode::Mov))
            .then(|| CodeDigest::hash(parts.into_iter().flat_map(str::bytes)))
    };
    let mut pairs = FxHashSet::default();
    for function in reach.functions() {
        let words: Vec<_> = function.mnemonics().map(|(mnemonic, _)| word(mnemonic)).collect();
        let mut previous = 0;
        for word in function.instructions().values().filter_map(|inst| words[inst.mnemonic_index()])
        {
            pairs.insert((std::mem::replace(&mut previous, word), word));
        }
    }
    let sizes = reach.kernel().header().parameters.iter().map(|it| it.bytes().unwrap_or(0) as u8);
    CodeDigest::new(CodeDigest::hash(sizes), pairs)
}
