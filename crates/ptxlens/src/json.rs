//! JSON that is indented down to the entries of a kernel's lists, each of which takes one line. Accesses are most of
//! a report, so this halves its size, and lets `grep` show a whole access.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::{Formatter, PrettyFormatter};

/// The document, its kernels, a kernel and one of its lists.
const INDENTED_LEVELS: usize = 4;

pub fn write(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    document.serialize(&mut Serializer::with_formatter(&mut out, Shallow::default()))?;
    out.write_all(b"\n")?;
    out.flush()
}

#[derive(Default)]
struct Shallow {
    depth: usize,
    indented: PrettyFormatter<'static>,
}

/// Defines methods that change the depth by `$before` and `$after`, and write `$inline` below the indented levels.
macro_rules! layout {
    ($($method:ident($($first:ident)?) $before:literal, $after:literal => $inline:expr;)*) => {$(
        #[inline(always)]
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            let level = self.depth + $before;
            self.depth = level - $after;
            if level <= INDENTED_LEVELS {
                return self.indented.$method(out $(, $first)?);
            }
            $(if $first {
                return Ok(());
            })?
            out.write_all($inline)
        }
    )*};
}

impl Formatter for Shallow {
    layout! {
        begin_array() 1, 0 => b"[";
        end_array() 0, 1 => b"]";
        begin_array_value(first) 0, 0 => b", ";
        end_array_value() 0, 0 => b"";
        begin_object() 1, 0 => b"{";
        end_object() 0, 1 => b"}";
        begin_object_key(first) 0, 0 => b", ";
        begin_object_value() 0, 0 => b": ";
        end_object_value() 0, 0 => b"";
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn the_entries_of_a_kernels_lists_take_one_line_each() {
        let document = json!({"kernels": [{"a": [{"b": [1, 2], "c": {}}, {"b": "x\n"}], "d": []}]});
        let mut text = Vec::new();
        super::write(&mut text, &document).unwrap();
        let expected = r#"{
  "kernels": [
    {
      "a": [
        {"b": [1, 2], "c": {}},
        {"b": "x\n"}
      ],
      "d": []
    }
  ]
}
"#;
        assert_eq!(String::from_utf8(text).unwrap(), expected);
    }
}
