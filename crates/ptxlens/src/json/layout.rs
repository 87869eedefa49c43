//! The marks and white space between values. serde_json writes the numbers and escapes, but its own serializer scans
//! the name of every field for escapes, which took a tenth of a whole analysis.

use std::io::Write;

use serde::Serialize;
use serde::ser::{self, Serializer};
use serde_json::{Error, Result};

/// The document, its kernels, a kernel and one of its lists.
const INDENTED_LEVELS: usize = 4;
pub(super) const BUFFER_BYTES: usize = 1 << 16;

pub(super) struct Writer<'o> {
    /// Where `text` goes whenever it is long.
    pub(super) out: Option<&'o mut dyn Write>,
    pub(super) text: Vec<u8>,
    pub(super) depth: usize,
}

/// An array or object that is being written.
pub(super) struct Open<'w, 'o> {
    writer: &'w mut Writer<'o>,
    is_empty: bool,
    /// Two marks for a variant with fields, which is inside an object of its own.
    closers: &'static [u8],
}

impl<'o> Writer<'o> {
    #[inline]
    fn open(&mut self, opener: u8, closers: &'static [u8]) -> Result<Open<'_, 'o>> {
        self.text.push(opener);
        self.depth += 1;
        Ok(Open { writer: self, is_empty: true, closers })
    }

    fn open_variant(
        &mut self,
        name: &str,
        opener: u8,
        closers: &'static [u8],
    ) -> Result<Open<'_, 'o>> {
        self.open(b'{', b"")?.field_name(name);
        self.open(opener, closers)
    }

    fn new_line(&mut self) {
        self.text.push(b'\n');
        self.text.resize(self.text.len() + 2 * self.depth, b' ');
    }

    fn scalar(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        serde_json::to_writer(&mut self.text, value)
    }

    #[inline(always)]
    fn quoted(&mut self, plain: &str) {
        self.text.push(b'"');
        self.text.extend_from_slice(plain.as_bytes());
        self.text.push(b'"');
    }
}

impl Open<'_, '_> {
    #[inline(always)]
    fn separate(&mut self) {
        let is_first = std::mem::take(&mut self.is_empty);
        if self.writer.depth <= INDENTED_LEVELS {
            self.writer.text.extend((!is_first).then_some(b','));
            self.writer.new_line();
        } else if !is_first {
            self.writer.text.extend_from_slice(b", ");
        }
    }

    /// The names of fields and variants are ours, and need no escapes.
    #[inline(always)]
    fn field_name(&mut self, name: &str) {
        self.separate();
        self.writer.quoted(name);
        self.writer.text.extend_from_slice(b": ");
    }

    fn element(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        if let Some(out) = &mut self.writer.out
            && self.writer.text.len() >= BUFFER_BYTES
        {
            out.write_all(&self.writer.text).map_err(Error::io)?;
            self.writer.text.clear();
        }
        self.separate();
        value.serialize(&mut *self.writer)
    }

    #[inline]
    fn close(mut self) -> Result<()> {
        for &closer in self.closers {
            self.writer.depth -= 1;
            if !std::mem::take(&mut self.is_empty) && self.writer.depth < INDENTED_LEVELS {
                self.writer.new_line();
            }
            self.writer.text.push(closer);
        }
        Ok(())
    }
}

/// Methods of `Serializer`, each as its name, its parameters, what it gives and how.
macro_rules! methods {
    ($self:ident; $($name:ident $(<$value:ident>)? ($($parameters:tt)*) -> $result:ty = $body:expr;)*) => {$(
        #[inline]
        fn $name $(<$value: Serialize + ?Sized>)? ($self, $($parameters)*) -> Result<$result> {
            $body
        }
    )*};
}

type Name = &'static str;

impl<'w, 'o> Serializer for &'w mut Writer<'o> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Open<'w, 'o>;
    type SerializeTuple = Open<'w, 'o>;
    type SerializeTupleStruct = Open<'w, 'o>;
    type SerializeTupleVariant = Open<'w, 'o>;
    type SerializeMap = Open<'w, 'o>;
    type SerializeStruct = Open<'w, 'o>;
    type SerializeStructVariant = Open<'w, 'o>;

    methods! {
        self;
        serialize_bool(value: bool) -> () = self.scalar(&value);
        serialize_i8(value: i8) -> () = self.scalar(&value);
        serialize_i16(value: i16) -> () = self.scalar(&value);
        serialize_i32(value: i32) -> () = self.scalar(&value);
        serialize_i64(value: i64) -> () = self.scalar(&value);
        serialize_i128(value: i128) -> () = self.scalar(&value);
        serialize_u8(value: u8) -> () = self.scalar(&value);
        serialize_u16(value: u16) -> () = self.scalar(&value);
        serialize_u64(value: u64) -> () = self.scalar(&value);
        serialize_u128(value: u128) -> () = self.scalar(&value);
        serialize_f32(value: f32) -> () = self.scalar(&value);
        serialize_f64(value: f64) -> () = self.scalar(&value);
        serialize_char(value: char) -> () = self.scalar(&value);
        serialize_bytes(value: &[u8]) -> () = self.scalar(value);
        serialize_none() -> () = self.scalar(&());
        serialize_unit() -> () = self.scalar(&());
        serialize_unit_struct(_: Name) -> () = self.scalar(&());
        serialize_some<T>(value: &T) -> () = value.serialize(self);
        serialize_newtype_struct<T>(_: Name, value: &T) -> () = value.serialize(self);
        serialize_newtype_variant<T>(_: Name, _: u32, name: Name, value: &T) -> () =
            self.collect_map([(name, value)]);
        serialize_seq(_: Option<usize>) -> Open<'w, 'o> = self.open(b'[', b"]");
        serialize_tuple(_: usize) -> Open<'w, 'o> = self.open(b'[', b"]");
        serialize_tuple_struct(_: Name, _: usize) -> Open<'w, 'o> = self.open(b'[', b"]");
        serialize_map(_: Option<usize>) -> Open<'w, 'o> = self.open(b'{', b"}");
        serialize_struct(_: Name, _: usize) -> Open<'w, 'o> = self.open(b'{', b"}");
        serialize_tuple_variant(_: Name, _: u32, name: Name, _: usize) -> Open<'w, 'o> =
            self.open_variant(name, b'[', b"]}");
        serialize_struct_variant(_: Name, _: u32, name: Name, _: usize) -> Open<'w, 'o> =
            self.open_variant(name, b'{', b"}}");
    }

    #[inline]
    fn serialize_u32(self, value: u32) -> Result<()> {
        if value > 9 {
            return self.scalar(&value);
        }
        self.text.push(b'0' + value as u8);
        Ok(())
    }

    fn serialize_str(self, text: &str) -> Result<()> {
        let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
        if text.bytes().fold(false, |found, byte| found | is_special(byte)) {
            return self.scalar(text);
        }
        self.quoted(text);
        Ok(())
    }

    #[inline]
    fn serialize_unit_variant(self, _: Name, _: u32, name: Name) -> Result<()> {
        self.quoted(name);
        Ok(())
    }
}

macro_rules! containers {
    ($($kind:ident::$add:ident($($name:ident)?),)*) => {$(
        impl ser::$kind for Open<'_, '_> {
            type Ok = ();
            type Error = Error;

            #[inline(always)]
            fn $add<T: Serialize + ?Sized>(&mut self, $($name: Name,)? value: &T) -> Result<()> {
                containers!(@add self value $($name)?)
            }

            #[inline]
            fn end(self) -> Result<()> {
                self.close()
            }
        }
    )*};
    (@add $self:ident $value:ident) => { $self.element($value) };
    (@add $self:ident $value:ident $name:ident) => {{
        $self.field_name($name);
        $value.serialize(&mut *$self.writer)
    }};
}

containers! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(name),
    SerializeStructVariant::serialize_field(name),
}

impl ser::SerializeMap for Open<'_, '_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        match serde_json::to_value(key)? {
            serde_json::Value::String(text) => self.element(&text),
            number => self.element(&number.to_string()),
        }
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.writer.text.extend_from_slice(b": ");
        value.serialize(&mut *self.writer)
    }

    fn end(self) -> Result<()> {
        self.close()
    }
}
