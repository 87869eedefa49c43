//! The printed form of a function, for people and for tests. Nothing reads it back.

use std::fmt::{self, Display, Formatter};

use super::{Base, Function, Grouping, Instruction, Operand, Origin, RegisterId, Symbol};

impl Display for Function<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "function {}", self.header.name)?;
        for (id, register) in self.registers().iter() {
            write!(f, "  {id}: {} = ", register.ty)?;
            match register.origin {
                Origin::Body(symbol) => f.write_str(self.name(symbol))?,
                Origin::Parameter(index) => write!(f, "parameter {index}")?,
                Origin::Result(index) => write!(f, "result {index}")?,
                Origin::Module(item) => write!(f, "item {item}")?,
            }
            register.element.iter().try_for_each(|element| write!(f, "[{element}]"))?;
            writeln!(f)?;
        }
        for (id, inst) in self.instructions.iter() {
            writeln!(f, "  {:>4}  {}", id.0, self.display(inst))?;
        }
        Ok(())
    }
}

impl Display for RegisterId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

impl Function<'_> {
    /// One instruction, as the function prints it.
    pub fn display(&self, inst: &Instruction) -> impl Display {
        fmt::from_fn(|f| {
            if let Some(guard) = inst.guard {
                f.write_str(if guard.is_negated { "@!" } else { "@" })?;
                self.write_base(f, guard.predicate)?;
                f.write_str(" ")?;
            }
            if let Some(destination) = self.destination(inst) {
                self.write_operand(f, destination)?;
                f.write_str(" = ")?;
            }
            write!(f, "{}", self.mnemonic(inst))?;
            match self.sources(inst) {
                [] => Ok(()),
                sources => self.write_list(f, [" ", ", ", ""], sources),
            }
        })
    }

    fn write_operand(&self, f: &mut Formatter<'_>, operand: &Operand) -> fmt::Result {
        match *operand {
            Operand::Register(register) => register.fmt(f),
            Operand::Not(register) => write!(f, "!{register}"),
            Operand::Video { register, subwords, is_negated } => {
                write!(f, "{}{register}", if is_negated { "-" } else { "" })?;
                let Some(subwords) = subwords else { return Ok(()) };
                f.write_str(if subwords.bits == 16 { ".h" } else { ".b" })?;
                subwords.indices().iter().try_for_each(|index| index.fmt(f))
            }
            Operand::Constant(constant) => constant.fmt(f),
            Operand::Special(special) => {
                f.write_str(self.name(special.symbol))?;
                let axis = special.axis.map(ptxlens_parser::Selector::Element);
                axis.iter().try_for_each(|axis| axis.fmt(f))
            }
            Operand::Symbol(id) => self.write_base(f, Base::Symbol(id)),
            Operand::Offset(base, offset) => self.write_sum(f, Some(base), offset),
            Operand::Address { base, offset, is_unified } => {
                f.write_str("[")?;
                self.write_sum(f, base, offset)?;
                f.write_str(if is_unified { "].unified" } else { "]" })
            }
            Operand::Element { array, index, offset } => {
                self.write_base(f, array)?;
                f.write_str("[")?;
                self.write_sum(f, index, offset)?;
                f.write_str("]")
            }
            Operand::Group(grouping, operands) => {
                let punctuation = match grouping {
                    Grouping::Vector => ["{", ", ", "}"],
                    Grouping::Pair => ["", "|", ""],
                    Grouping::List => ["(", ", ", ")"],
                    Grouping::Coordinates => ["[", ", ", "]"],
                };
                self.write_list(f, punctuation, self.operands(operands))
            }
            Operand::Sink => f.write_str("_"),
            Operand::Invalid(id) => write!(f, "<invalid use of {}>", self.name(id)),
        }
    }

    fn write_list(
        &self,
        f: &mut Formatter<'_>,
        [open, separator, close]: [&str; 3],
        operands: &[Operand],
    ) -> fmt::Result {
        f.write_str(open)?;
        for (index, operand) in operands.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { separator })?;
            self.write_operand(f, operand)?;
        }
        f.write_str(close)
    }

    fn write_sum(&self, f: &mut Formatter<'_>, base: Option<Base>, offset: i64) -> fmt::Result {
        let Some(base) = base else { return offset.fmt(f) };
        self.write_base(f, base)?;
        if offset == 0 { Ok(()) } else { write!(f, "{offset:+}") }
    }

    fn write_base(&self, f: &mut Formatter<'_>, base: Base) -> fmt::Result {
        match base {
            Base::Register(register) => register.fmt(f),
            Base::Symbol(id) => match self.symbol(id) {
                Symbol::Label(place) => write!(f, "{}@{}", self.name(id), place.0),
                _ => f.write_str(self.name(id)),
            },
        }
    }
}
