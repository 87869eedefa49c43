//! The modifiers that no decoder has accounted for yet.

use ptxlens_parser::{Keyword, Mnemonic, Modifier, Rounding, Type};

use super::Unsupported;

/// A decoder takes those that its form allows, and [`finish`](Self::finish) refuses the rest.
pub struct Modifiers<'a>(Vec<Modifier<'a>>);

impl<'a> Modifiers<'a> {
    /// All those of an instruction.
    pub fn of(mnemonic: &Mnemonic<'a>) -> Self {
        Self(mnemonic.modifiers().to_vec())
    }

    /// Takes the first modifier that `read` has an answer for.
    pub fn take_map<T>(&mut self, read: impl Fn(Modifier) -> Option<T>) -> Option<T> {
        let (index, value) =
            self.0.iter().enumerate().find_map(|(index, &it)| Some((index, read(it)?)))?;
        self.0.remove(index);
        Some(value)
    }

    /// Takes a keyword, if it is there.
    pub fn take(&mut self, keyword: Keyword) -> bool {
        self.choose(&[(keyword, ())]).is_some()
    }

    /// Takes one of several keywords, and gives the value that is paired with it.
    pub fn choose<T: Copy>(&mut self, choices: &[(Keyword, T)]) -> Option<T> {
        self.take_map(|modifier| {
            Some(choices.iter().find(|choice| modifier == Modifier::Keyword(choice.0))?.1)
        })
    }

    /// Takes a rounding modifier that is one of `allowed`. Any other is an error.
    pub fn rounding(&mut self, allowed: &[Rounding]) -> Result<Option<Rounding>, Unsupported> {
        let rounding = self.take_map(|modifier| match modifier {
            Modifier::Rounding(rounding) => Some(rounding),
            _ => None,
        });
        match rounding {
            Some(other) if !allowed.contains(&other) => {
                Err(Unsupported::Modifier(format!(".{other}")))
            }
            _ => Ok(rounding),
        }
    }

    /// Takes the next type, whatever it is.
    pub fn any_type(&mut self) -> Result<Type, Unsupported> {
        let ty = self.take_map(|modifier| match modifier {
            Modifier::Type(ty) => Some(ty),
            _ => None,
        });
        ty.ok_or_else(|| self.missing("a type"))
    }

    /// Takes the next type, which must be one of `allowed`.
    pub fn type_among(&mut self, allowed: &[Type]) -> Result<Type, Unsupported> {
        let ty = self.any_type()?;
        if allowed.contains(&ty) { Ok(ty) } else { Err(Unsupported::Type(ty)) }
    }

    /// The error for a missing modifier. An unknown word may stand in its place, and is named first.
    pub fn missing(&self, description: &'static str) -> Unsupported {
        match self.0.iter().find(|modifier| matches!(modifier, Modifier::Unknown(_))) {
            Some(unknown) => Unsupported::Modifier(unknown.to_string()),
            None => Unsupported::Missing(description),
        }
    }

    /// Fails if any is left.
    pub fn finish(self) -> Result<(), Unsupported> {
        self.0.first().map_or(Ok(()), |left| Err(Unsupported::Modifier(left.to_string())))
    }
}
