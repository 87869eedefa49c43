//! JSON that is indented down to the entries of a kernel's lists, each of which takes one line. Accesses are most of
//! a report, so this halves its size, and lets `grep` show a whole access.

mod layout;

use std::io::{self, BufWriter, Write};

use ptxlens_report::Report;
use rayon::prelude::*;
use serde::Serialize;

use self::layout::{BUFFER_BYTES, Writer};

const KERNELS_PER_THREAD: usize = 32;

pub fn write(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    let mut writer =
        Writer { out: Some(out), text: Vec::with_capacity(2 * BUFFER_BYTES), depth: 0 };
    document.serialize(&mut writer)?;
    let mut rest = writer.text;
    rest.push(b'\n');
    out.write_all(&rest)?;
    out.flush()
}

/// The same text as [`write()`] gives, with the kernels laid out on all threads.
pub fn write_report(out: &mut dyn Write, report: &mut Report) -> io::Result<()> {
    let kernels = std::mem::take(&mut report.kernels);
    let frame = text_at(0, report);
    report.kernels = kernels;
    let frame = String::from_utf8(frame?).map_err(io::Error::other)?;
    let Some((head, tail)) = frame.split_once("[]").filter(|_| !report.kernels.is_empty()) else {
        return write(out, report);
    };
    let (mut out, mut separator) = (BufWriter::with_capacity(BUFFER_BYTES, out), '[');
    out.write_all(head.as_bytes())?;
    for batch in report.kernels.chunks(KERNELS_PER_THREAD * rayon::current_num_threads()) {
        for text in batch.par_iter().map(|kernel| text_at(2, kernel)).collect::<Vec<_>>() {
            write!(out, "{}\n    ", std::mem::replace(&mut separator, ','))?;
            out.write_all(&text?)?;
        }
    }
    writeln!(out, "\n  ]{tail}")?;
    out.flush()
}

fn text_at(depth: usize, value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut writer = Writer { out: None, text: Vec::with_capacity(BUFFER_BYTES / 8), depth };
    value.serialize(&mut writer).map(|()| writer.text)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use ptxlens_report::{KernelReport, Report, build};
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

    #[test]
    fn a_report_is_the_same_from_many_threads() {
        for count in [0, 1, 1000] {
            let kernels = (0..count).map(|n| build!(KernelReport { name: format!("k{n}[]") }));
            let mut report = Report::new(kernels.collect());
            report.notes.push("[]".to_owned());
            let (mut plain, mut parallel) = (Vec::new(), Vec::new());
            super::write_report(&mut parallel, &mut report).unwrap();
            super::write(&mut plain, &report).unwrap();
            assert_eq!(String::from_utf8(parallel), String::from_utf8(plain));
        }
    }

    #[test]
    fn every_shape_of_data_means_what_it_does_to_serde_json() {
        #[derive(serde::Serialize)]
        enum Shape {
            Unit,
            Newtype(Option<f32>),
            Tuple(char, i128),
            Struct { map: BTreeMap<u8, ()>, text: String },
        }
        let text = "\"quoted\" \\ \u{1}\t é ".repeat(9000);
        let document = (
            [Shape::Unit, Shape::Newtype(None), Shape::Newtype(Some(0.1)), Shape::Tuple('"', -7)],
            Shape::Struct { map: [(1, ()), (2, ())].into(), text },
            [f64::NAN, 1e300, 2.0],
            [0, 9, 10, u64::MAX],
        );
        let mut written = Vec::new();
        super::write(&mut written, &document).unwrap();
        let read = |text: &[u8]| serde_json::from_slice::<serde_json::Value>(text).unwrap();
        assert_eq!(read(&written), read(&serde_json::to_vec(&document).unwrap()));
    }
}
