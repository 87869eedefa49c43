//! Name resolution in a body.
//!
//! A register or variable is visible from its declaration on, so it is resolved where it is used. A label is visible
//! in its whole scope, so any other name waits until a scope that defines it closes, and at last meets the module's.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::fault::{Failure, fatal};
use crate::limits::MAX_SCOPE_DEPTH;
use crate::{ErrorKind, SpecialRegister, Symbol, SymbolId, SymbolKind, Variable};

/// How a name is used, which decides what it may be when nothing declares it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Value,
    /// The source of `mov` or `cvt`, the only way to read most special registers.
    MoveSource,
    Label,
    Callee,
}

#[derive(Clone, Copy)]
struct Declaration {
    kind: SymbolKind,
    /// Its index in `Names::declarations`, so larger for later ones.
    serial: u32,
    /// The one of the same name that it hides, and how many are hidden in all.
    hides: Option<u32>,
    hidden: usize,
    /// How many names a range has.
    count: u32,
    /// Where its names start in `Names::slots`. A huge range has none: `x<2000000000>` is valid.
    first_slot: Option<u32>,
}

/// A range under its stem packed into an integer, which spares the common operand any hashing of text.
#[derive(Clone, Copy)]
struct Shortcut {
    packed_stem: u64,
    first_slot: u32,
    count: u32,
    kind: SymbolKind,
}

impl Default for Shortcut {
    /// A range with no names.
    fn default() -> Self {
        Self { packed_stem: 0, first_slot: 0, count: 0, kind: SymbolKind::UnknownSpecial }
    }
}

const SHORTCUT_BITS: u32 = 5;

fn shortcut_index(packed_stem: u64) -> usize {
    (packed_stem.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SHORTCUT_BITS)) as usize
}

/// `%r12` as read in one pass: the bytes and the length of `%r`, and 12.
#[derive(Clone, Copy)]
pub(super) struct Numbered {
    pub(super) packed_stem: u64,
    pub(super) index: u32,
}

struct Waiting {
    symbol: SymbolId,
    role: Role,
    remaining: usize,
}

#[derive(Default)]
struct Scope<'a> {
    /// Each name, and whether it is a range.
    declared: Vec<(&'a str, bool)>,
    labels: FxHashMap<&'a str, u32>,
    waiting: Vec<Waiting>,
    waiting_by_name: FxHashMap<(Cow<'a, str>, Role), SymbolId>,
}

#[derive(Default)]
pub(super) struct Names<'a> {
    symbols: Vec<Symbol<'a>>,
    /// The declaration that each name in scope has.
    singles: FxHashMap<&'a str, Option<u32>>,
    ranges: FxHashMap<&'a str, Option<u32>>,
    /// Whether a single name could hide one of a range. Compilers seldom declare such names.
    has_numbered_singles: bool,
    shortcuts: [Shortcut; 1 << SHORTCUT_BITS],
    slots: Vec<Option<SymbolId>>,
    most_slots: usize,
    /// The names of declarations without slots, by serial and index.
    overflow: FxHashMap<(u32, u32), Option<SymbolId>>,
    declarations: Vec<Declaration>,
    /// A name that was declared more often than scopes can nest, and where.
    pub(super) redeclared: Option<(&'a str, u32)>,
    innermost: Scope<'a>,
    outer: Vec<Scope<'a>>,
}

impl<'a> Names<'a> {
    pub(super) fn with_capacity(symbols: usize) -> Self {
        Self {
            symbols: Vec::with_capacity(symbols),
            declarations: Vec::with_capacity(32),
            singles: FxHashMap::with_capacity_and_hasher(14, Default::default()),
            ranges: FxHashMap::with_capacity_and_hasher(7, Default::default()),
            slots: Vec::with_capacity(2 * symbols),
            most_slots: 64 * symbols + 1024,
            ..Self::default()
        }
    }

    pub(super) fn depth(&self) -> usize {
        self.outer.len()
    }

    pub(super) fn open(&mut self) {
        self.outer.push(std::mem::take(&mut self.innermost));
    }

    pub(super) fn close(&mut self) {
        let closed = std::mem::replace(&mut self.innermost, self.outer.pop().unwrap_or_default());
        for (name, is_range) in closed.declared {
            let table = if is_range { &mut self.ranges } else { &mut self.singles };
            if let Some(current) = table.get_mut(name) {
                *current = current.and_then(|serial| self.declarations[serial as usize].hides);
            }
            if is_range {
                self.shortcuts = Default::default();
            }
        }
        for waiting in closed.waiting {
            let symbol = &mut self.symbols[waiting.symbol.index()];
            match closed.labels.get(&*symbol.name) {
                Some(&statement) => symbol.kind = SymbolKind::Label(statement),
                None => self.innermost.waiting.push(waiting),
            }
        }
    }

    pub(super) fn declare(&mut self, variable: &Variable<'a>, kind: SymbolKind) {
        let is_range = variable.range.is_some();
        if !is_range && let Some((stem, _)) = split_number(variable.name) {
            self.has_numbered_singles |= self.ranges.contains_key(stem);
        }
        if is_range || self.has_numbered_singles {
            self.shortcuts = Default::default();
        }
        let count = variable.range.unwrap_or(1);
        let end = self.slots.len() + count as usize;
        let first_slot = u32::try_from(self.slots.len()).ok().filter(|_| end <= self.most_slots);
        if first_slot.is_some() {
            self.slots.resize(end, None);
        }
        let table = if is_range { &mut self.ranges } else { &mut self.singles };
        let serial = self.declarations.len() as u32;
        let mut hides = table.insert(variable.name, Some(serial)).flatten();
        let hidden = self.declaration(hides).map_or(0, |outer| outer.hidden + 1);
        // Only a name declared twice in a scope gets here, and each use of a range may have to search them all.
        if hidden > MAX_SCOPE_DEPTH + 1 {
            self.redeclared.get_or_insert((variable.name, variable.span.start));
            hides = None;
        }
        self.declarations.push(Declaration { kind, serial, hides, hidden, count, first_slot });
        self.innermost.declared.push((variable.name, is_range));
    }

    fn declaration(&self, serial: Option<u32>) -> Option<Declaration> {
        serial.map(|serial| self.declarations[serial as usize])
    }

    pub(super) fn define_label(
        &mut self,
        name: &'a str,
        statement: u32,
        remaining: usize,
    ) -> Result<(), Failure> {
        match self.innermost.labels.insert(name, statement) {
            None => Ok(()),
            Some(_) => Err(fatal(remaining, ErrorKind::Redefined(name.to_owned()))),
        }
    }

    /// The quick way for a name in the innermost range of its stem. `None` leaves it to [`Self::resolve`].
    #[inline(always)]
    pub(super) fn resolve_numbered(
        &mut self,
        name: impl Fn() -> Option<&'a str>,
        Numbered { packed_stem, index }: Numbered,
    ) -> Option<SymbolId> {
        let shortcut = shortcut_index(packed_stem);
        if self.shortcuts[shortcut].packed_stem != packed_stem {
            self.shortcuts[shortcut] = self.shortcut(name()?, packed_stem)?;
        }
        let Shortcut { first_slot, count, kind, .. } = self.shortcuts[shortcut];
        let slot =
            self.slots.get_mut(first_slot as usize + index as usize).filter(|_| index < count)?;
        if slot.is_none() {
            *slot = Some(SymbolId(self.symbols.len() as u32));
            self.symbols.push(Symbol { name: name()?.into(), kind });
        }
        *slot
    }

    #[cold]
    fn shortcut(&self, name: &str, packed_stem: u64) -> Option<Shortcut> {
        let range = self.declaration(*self.ranges.get(split_number(name)?.0)?)?;
        let first_slot = range.first_slot.filter(|_| !self.has_numbered_singles)?;
        Some(Shortcut { packed_stem, first_slot, count: range.count, kind: range.kind })
    }

    /// `remaining` places the name, should it turn out to be undeclared.
    pub(super) fn resolve(&mut self, name: &'a str, role: Role, remaining: usize) -> SymbolId {
        let in_range = split_number(name).and_then(|(stem, index)| {
            let innermost = self.declaration(*self.ranges.get(stem)?);
            let mut outwards =
                std::iter::successors(innermost, |range| self.declaration(range.hides));
            Some((outwards.find(|range| index < range.count)?, index))
        });
        let single = || Some((self.declaration(*self.singles.get(name)?)?, 0));
        let found = match in_range {
            Some(found) if self.has_numbered_singles => {
                single().filter(|s| s.0.serial > found.0.serial).or(in_range)
            }
            Some(_) => in_range,
            None => single(),
        };
        let Some((declaration, index)) = found else {
            return self.wait_for(name.into(), role, remaining);
        };
        self.symbol(name, declaration, index)
    }

    #[inline(always)]
    fn symbol(&mut self, name: &'a str, declaration: Declaration, index: u32) -> SymbolId {
        let slot = match declaration.first_slot {
            Some(first) => &mut self.slots[first as usize + index as usize],
            None => self.overflow.entry((declaration.serial, index)).or_default(),
        };
        *slot.get_or_insert_with(|| {
            self.symbols.push(Symbol { name: name.into(), kind: declaration.kind });
            SymbolId(self.symbols.len() as u32 - 1)
        })
    }

    pub(super) fn wait_for(
        &mut self,
        name: Cow<'a, str>,
        role: Role,
        remaining: usize,
    ) -> SymbolId {
        *self.innermost.waiting_by_name.entry((name.clone(), role)).or_insert_with(|| {
            let symbol = SymbolId(self.symbols.len() as u32);
            self.symbols.push(Symbol { name, kind: SymbolKind::UndeclaredFunction });
            self.innermost.waiting.push(Waiting { symbol, role, remaining });
            symbol
        })
    }

    /// Closes the body's own scope, and settles the names that are left against the module's.
    pub(super) fn finish(
        mut self,
        globals: &FxHashMap<&str, u32>,
    ) -> Result<Vec<Symbol<'a>>, Failure> {
        self.close();
        self.innermost.waiting.sort_unstable_by_key(|waiting| waiting.symbol);
        for Waiting { symbol, role, remaining } in std::mem::take(&mut self.innermost.waiting) {
            let name = &*self.symbols[symbol.index()].name;
            let declared = (globals.get(name).map(|&item| SymbolKind::Global(item)))
                .or_else(|| SpecialRegister::resolve(name).map(SymbolKind::Special));
            self.symbols[symbol.index()].kind = match (declared, role) {
                (Some(kind), Role::Value | Role::MoveSource | Role::Callee) => kind,
                (None, Role::Callee) if !name.starts_with('%') => SymbolKind::UndeclaredFunction,
                (None, Role::MoveSource) if self.could_be_special(name) => {
                    SymbolKind::UnknownSpecial
                }
                _ => {
                    let expected =
                        if role == Role::Label { "a label" } else { "a register or variable" };
                    return Err(fatal(
                        remaining,
                        ErrorKind::Undeclared { name: name.to_owned(), expected },
                    ));
                }
            };
        }
        Ok(self.symbols)
    }

    /// Special registers are words; compilers' registers are a letter or three and a number.
    fn could_be_special(&self, name: &str) -> bool {
        let stem = split_number(name).map_or(name, |(stem, _)| stem);
        let was_declared = self.ranges.contains_key(stem) || self.singles.contains_key(name);
        stem.starts_with('%') && stem.len() > "%rdx".len() && !was_declared
    }
}

/// `%r12` as `%r` and 12.
#[inline]
fn split_number(name: &str) -> Option<(&str, u32)> {
    let (mut index, mut scale, mut end) = (0u64, 1u64, name.len());
    while let Some(digit @ b'0'..=b'9') = name.as_bytes()[..end].last() {
        index = index.saturating_add(u64::from(digit - b'0').saturating_mul(scale));
        scale = scale.saturating_mul(10);
        end -= 1;
    }
    (end < name.len()).then_some((&name[..end], u32::try_from(index).ok()?))
}
