//! Takes `printf`'s arguments from a thread's memory, as its format says.

use std::fmt;

use fish_printf::{Arg, printf_c_locale};

/// What one conversion may write, whatever its width.
const MOST_BYTES: usize = 1 << 16;

pub(super) trait Arguments {
    /// The next, which is aligned to its size.
    fn next(&mut self, bytes: u32) -> u64;

    fn string(&mut self, address: u64, most: Option<u64>) -> String;
}

/// The text, and the number of arguments, which is what the device's `printf` returns.
pub(super) fn format(format: &str, arguments: &mut impl Arguments) -> (String, u64) {
    let (mut text, mut count, mut rest) = (String::new(), 0, format);
    while let Some(start) = rest.find('%') {
        text.push_str(&rest[..start]);
        let length = rest[start + 1..]
            .find(|it| !"-+ #0123456789.*hlLjzt".contains(it))
            .unwrap_or(rest.len() - start - 1);
        let (options, mut after) =
            (&rest[start + 1..][..length], rest[start + 1 + length..].chars());
        let conversion = after.next().unwrap_or('%');
        match convert(options, conversion, arguments) {
            Some(converted) => {
                text.push_str(&converted);
                count += 1;
            }
            None if conversion == '%' => text.push('%'),
            None => text.extend(["%", options, conversion.encode_utf8(&mut [0; 4])]),
        }
        rest = after.as_str();
    }
    (text + rest, count)
}

fn convert(options: &str, conversion: char, arguments: &mut impl Arguments) -> Option<String> {
    let (layout, size) =
        options.split_at(options.find(char::is_alphabetic).unwrap_or(options.len()));
    let layout: String = layout
        .chars()
        .map(|it| if it == '*' { (arguments.next(4) as i32).to_string() } else { it.to_string() })
        .collect();
    let (bytes, unused) = match size {
        "" => (4, 32),
        "h" => (4, 48),
        "hh" => (4, 56),
        _ => (8, 0),
    };
    let argument = match conversion {
        'd' | 'i' => Arg::SInt((arguments.next(bytes) << unused) as i64 >> unused, 64),
        'u' | 'o' | 'x' | 'X' => Arg::UInt(arguments.next(bytes) << unused >> unused),
        'c' => Arg::UInt(arguments.next(4) & 0xff),
        'p' => Arg::UInt(arguments.next(8)),
        'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => {
            Arg::Float(f64::from_bits(arguments.next(8)))
        }
        's' => {
            let address = arguments.next(8);
            Arg::String(if address == 0 {
                "(null)".to_owned()
            } else {
                arguments.string(address, layout.split_once('.').and_then(|it| it.1.parse().ok()))
            })
        }
        _ => return None,
    };
    let mut text = Bounded(String::new());
    printf_c_locale(&mut text, format!("%{layout}{conversion}").as_str(), &mut [argument]).ok()?;
    Some(text.0)
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        self.0.push_str(more);
        if self.0.len() > MOST_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}
