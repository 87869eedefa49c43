//! Tree to text. Parsing the result gives the same tree, spans aside.

use std::fmt::{self, Display, Formatter};

use crate::{
    Address, Attribute, Body, Constant, Function, FunctionDirective, FunctionKind, Instruction,
    Item, Location, Mnemonic, Module, Operand, Position, Selector, SourceFile, Statement, SymbolId,
    TargetList, Tuning, Variable, Version,
};

fn joined<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        let mut items = items.clone().into_iter().enumerate();
        items
            .try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { ", " }))
    })
}

/// The value between two texts, or nothing.
fn optional(
    before: &'static str,
    value: Option<impl Display>,
    after: &'static str,
) -> impl Display {
    fmt::from_fn(move |f| {
        value.as_ref().map_or(Ok(()), |value| write!(f, "{before}{value}{after}"))
    })
}

fn quoted(strings: &[&str]) -> impl Display {
    joined(strings.iter().map(|string| format!("\"{string}\"")))
}

fn attribute_list(attributes: &[Attribute<'_>]) -> impl Display {
    optional(".attribute(", (!attributes.is_empty()).then(|| joined(attributes)), ") ")
}

fn result_list(results: &[Variable<'_>]) -> impl Display {
    optional("(", (!results.is_empty()).then(|| joined(results)), ") ")
}

impl Display for Version {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl Display for Module<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n.version {}", self.banner, self.version)?;
        writeln!(
            f,
            ".target {}",
            joined(std::iter::once(&self.target).chain(&self.target_options))
        )?;
        write!(f, "{}", optional(".address_size ", self.address_size, "\n"))?;
        self.items.iter().try_for_each(|item| writeln!(f, "\n{item}"))
    }
}

impl Display for Item<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(variable) => write!(f, "{variable};"),
            Self::Function(function) => function.fmt(f),
            Self::Alias { name, target } => write!(f, ".alias {name}, {target};"),
            Self::File(file) => file.fmt(f),
            Self::Section(section) => write!(f, ".section {} {}", section.name, section.text),
            Self::Pragma(strings) => write!(f, ".pragma {};", quoted(strings)),
            Self::Target(words) => write!(f, ".target {}", joined(words)),
            Self::Unknown(directive) => f.write_str(directive.text),
        }
    }
}

impl Display for SourceFile<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, ".file {} {}\"{}\"", self.index, optional("\"", self.folder, "\" "), self.path)?;
        write!(f, "{}{}", optional(", ", self.timestamp, ""), optional(", ", self.size, ""))
    }
}

impl Display for Attribute<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            ".{}{}",
            self.name,
            optional("(", (!self.arguments.is_empty()).then(|| joined(&self.arguments)), ")")
        )
    }
}

impl Display for Variable<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}.{}{} ",
            optional(".", self.linkage, " "),
            self.space,
            optional("[", self.bank, "]")
        )?;
        write!(f, "{}{}", attribute_list(&self.attributes), optional(".align ", self.align, " "))?;
        write!(f, "{}{}", optional(".v", self.vector, " "), optional(".", self.ty, " "))?;
        self.unknown_qualifiers.iter().try_for_each(|qualifier| write!(f, ".{qualifier} "))?;
        if let Some(pointee) = self.pointee {
            write!(
                f,
                ".ptr {}{}",
                optional(".", pointee.space, " "),
                optional(".align ", pointee.align, " ")
            )?;
        }
        write!(f, "{}{}", self.name, optional("<", self.range, ">"))?;
        self.dimensions
            .iter()
            .try_for_each(|&length| write!(f, "[{}]", optional("", length, "")))?;
        optional(" = ", self.initializer.map(|initializer| initializer.text), "").fmt(f)
    }
}

impl Display for Function<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kind = if self.kind == FunctionKind::Kernel { "entry" } else { "func" };
        write!(
            f,
            "{}.{kind} {}",
            optional(".", self.linkage, " "),
            attribute_list(&self.attributes)
        )?;
        write!(f, "{}{}({})", result_list(&self.results), self.name, joined(&self.parameters))?;
        self.directives.iter().try_for_each(|directive| write!(f, "\n{directive}"))?;
        let Some(body) = &self.body else { return f.write_str(";") };
        f.write_str("\n{\n")?;
        for statement in body.statements() {
            let indent = if matches!(statement, Statement::Label(_)) { "" } else { "\t" };
            writeln!(f, "{indent}{}", body.display_statement(statement))?;
        }
        f.write_str("}")
    }
}

impl Display for FunctionDirective<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numbers(tuning, numbers) => write!(f, ".{tuning} {}", joined(numbers)),
            Self::Strings(Tuning::Pragma, strings) => write!(f, ".pragma {};", quoted(strings)),
            Self::Strings(tuning, strings) => write!(f, ".{tuning} {}", quoted(strings)),
            Self::Unknown(name, arguments) => write!(f, ".{name} {arguments}"),
        }
    }
}

impl Display for Position {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.file, self.line, self.column)
    }
}

impl Display for Location<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, ".loc {}", self.position)?;
        if let Some((label, offset)) = self.function_name {
            write!(f, ", function_name {label}{}", plus(offset))?;
        }
        optional(", inlined_at ", self.inlined_at, "").fmt(f)
    }
}

impl Display for Mnemonic<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        self.modifiers().iter().try_for_each(|modifier| modifier.fmt(f))
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::F32(bits) => write!(f, "0f{bits:08X}"),
            Self::F64(bits) => write!(f, "0d{bits:016X}"),
        }
    }
}

impl Display for Selector<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Element(index) => write!(f, ".{}", ["x", "y", "z", "w"][usize::from(index) % 4]),
            Self::Video(text) => write!(f, ".{text}"),
        }
    }
}

fn plus(offset: i64) -> impl Display {
    optional("+", (offset != 0).then_some(offset), "")
}

impl Display for Instruction<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(guard) = self.guard {
            let negation = if guard.negated { "!" } else { "" };
            write!(f, "@{negation}{} ", self.body.name(guard.predicate))?;
        }
        let space = if self.operands.is_empty() { "" } else { " " };
        write!(f, "{}{space}{};", self.mnemonic, self.body.operands(self.operands))
    }
}

impl Body<'_> {
    fn display_statement(&self, statement: Statement<'_>) -> impl Display {
        let targets = |f: &mut Formatter<'_>, directive: &str, list: &TargetList<'_>| {
            write!(
                f,
                "{}: .{directive} {};",
                list.name,
                joined(list.targets.iter().map(|&id| self.name(id)))
            )
        };
        fmt::from_fn(move |f| match statement {
            Statement::Instruction(instruction) => instruction.fmt(f),
            Statement::Label(label) => write!(f, "{}:", label.name),
            Statement::Variable(variable) => write!(f, "{variable};"),
            Statement::Open => f.write_str("{"),
            Statement::Close => f.write_str("}"),
            Statement::Location(location) => location.fmt(f),
            Statement::File(file) => file.fmt(f),
            Statement::Pragma(strings) => write!(f, ".pragma {};", quoted(strings)),
            Statement::Prototype(p) => {
                write!(
                    f,
                    "{}: .callprototype {}_ ({})",
                    p.name,
                    result_list(&p.results),
                    joined(&p.parameters)
                )?;
                p.directives.iter().try_for_each(|directive| write!(f, " {directive}"))?;
                f.write_str(";")
            }
            Statement::CallTargets(list) => targets(f, "calltargets", list),
            Statement::BranchTargets(list) => targets(f, "branchtargets", list),
            Statement::Unknown(directive) => f.write_str(directive.text),
        })
    }

    fn name(&self, id: SymbolId) -> &str {
        self.symbol(id).map_or("?", |symbol| &symbol.name)
    }

    fn operands(&self, operands: &[Operand<'_>]) -> impl Display {
        joined(
            operands
                .iter()
                .map(move |operand| fmt::from_fn(move |f| self.write_operand(f, operand))),
        )
    }

    fn write_operand(&self, f: &mut Formatter<'_>, operand: &Operand<'_>) -> fmt::Result {
        let sum = |f: &mut Formatter<'_>, base: Option<SymbolId>, offset: i64| match base {
            Some(base) => write!(f, "[{}{}]", self.name(base), plus(offset)),
            None => write!(f, "[{offset}]"),
        };
        match operand {
            Operand::Symbol(id) => f.write_str(self.name(*id)),
            Operand::Constant(constant) => constant.fmt(f),
            Operand::Sink => f.write_str("_"),
            Operand::Not(id) => write!(f, "!{}", self.name(*id)),
            Operand::Negated(id, selector) => {
                write!(f, "-{}{}", self.name(*id), optional("", *selector, ""))
            }
            Operand::Part(id, selector) => write!(f, "{}{selector}", self.name(*id)),
            Operand::Offset(id, offset) => write!(f, "{}+{offset}", self.name(*id)),
            Operand::Element { array, index, offset } => {
                f.write_str(self.name(*array))?;
                sum(f, *index, *offset)
            }
            Operand::Address(Address { base, offset, unified }) => {
                sum(f, *base, *offset)?;
                f.write_str(if *unified { ".unified" } else { "" })
            }
            Operand::Coordinates(parts) => write!(f, "[{}]", self.operands(self.parts(*parts))),
            Operand::Vector(parts) => write!(f, "{{{}}}", self.operands(self.parts(*parts))),
            Operand::List(parts) => write!(f, "({})", self.operands(self.parts(*parts))),
            Operand::Pair(parts) => {
                let parts = self.parts(*parts);
                self.write_operand(f, &parts[0])?;
                f.write_str("|")?;
                self.write_operand(f, &parts[1])
            }
        }
    }
}
