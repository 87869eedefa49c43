//! Prints the functions of PTX files as they are decoded, and their type errors on standard error.

use std::error::Error;
use std::io::Write;

use ptxlens_ir::Module;
use ptxlens_parser::LineIndex;

#[expect(clippy::print_stderr, reason = "this is a program")]
fn main() -> Result<(), Box<dyn Error>> {
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    for path in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&path)?;
        let lines = LineIndex::new(&text);
        for module in Module::parse_all(&text)? {
            for definition in module.definitions() {
                let function = module.decode(definition)?;
                writeln!(out, "{function}")?;
                for error in function.type_errors() {
                    let inst = function.display(&function.instructions()[error.at]);
                    eprintln!("{path}:{}: {error}: {inst}", lines.line(error.span.start));
                }
            }
        }
    }
    Ok(())
}
