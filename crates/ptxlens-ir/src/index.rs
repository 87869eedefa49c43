//! Typed indices, and tables keyed by them.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// An index that only fits the tables of one kind of thing.
pub trait Id: Copy {
    /// The id of the entry at `index`.
    fn new(index: usize) -> Self;
    /// Its place in a table.
    fn index(self) -> usize;
}

/// Defines types that implement [`Id`].
#[macro_export]
macro_rules! ids {
    ($($(#[$doc:meta])* $visibility:vis $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name($visibility u32);

        impl $crate::index::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

/// The ids from `start` up to `end`.
#[inline]
pub fn range<I: Id>(
    start: I,
    end: I,
) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone {
    (start.index()..end.index()).map(I::new)
}

/// A vector indexed by `I`.
#[derive(Clone, Debug)]
pub struct Table<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> Table<I, T> {
    /// Empty, with room for so many entries.
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity), PhantomData)
    }

    /// The same value for each of the first `len` ids.
    pub fn filled(len: usize, value: T) -> Self
    where
        T: Clone,
    {
        Self(vec![value; len], PhantomData)
    }

    /// Adds an entry, and gives its id.
    #[inline]
    pub fn push(&mut self, value: T) -> I {
        self.0.push(value);
        I::new(self.0.len() - 1)
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The id that the next push gives.
    pub fn end(&self) -> I {
        I::new(self.0.len())
    }

    /// Each id, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + Clone + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    /// Each entry, in order.
    pub fn values(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }

    /// Each entry with its id, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + Clone {
        self.0.iter().enumerate().map(|(index, value)| (I::new(index), value))
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I, T> FromIterator<T> for Table<I, T> {
    fn from_iter<Values: IntoIterator<Item = T>>(values: Values) -> Self {
        Self(values.into_iter().collect(), PhantomData)
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Table<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}

/// A list for each id, all in one allocation.
#[derive(Clone, Debug)]
pub struct Lists<I, T> {
    starts: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<I>,
}

impl<I: Id, T: Copy + Default> Lists<I, T> {
    /// Groups pairs by id, keeping their order.
    pub fn group(ids: usize, pairs: impl DoubleEndedIterator<Item = (I, T)> + Clone) -> Self {
        let mut starts = vec![0u32; ids + 1];
        pairs.clone().for_each(|(id, _)| starts[id.index()] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = vec![T::default(); total as usize];
        pairs.rev().for_each(|(id, item)| {
            starts[id.index()] -= 1;
            items[starts[id.index()] as usize] = item;
        });
        Self { starts, items, key: PhantomData }
    }
}

impl<I: Id, T> Lists<I, T> {
    /// No lists yet, and room for so many.
    pub fn with_capacity(lists: usize, items: usize) -> Self {
        let mut starts = Vec::with_capacity(lists + 1);
        starts.push(0);
        Self { starts, items: Vec::with_capacity(items), key: PhantomData }
    }

    /// Adds to the list that is being written.
    #[inline]
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    /// Ends the list that is being written, which takes the next id.
    #[inline]
    pub fn end_list(&mut self) {
        self.starts.push(self.items.len() as u32);
    }

    /// One list, to change its items.
    pub fn list_mut(&mut self, id: I) -> &mut [T] {
        &mut self.items[self.starts[id.index()] as usize..self.starts[id.index() + 1] as usize]
    }

    /// The items in all the lists.
    pub fn total(&self) -> usize {
        self.items.len()
    }
}

impl<I: Id, T> Index<I> for Lists<I, T> {
    type Output = [T];

    #[inline]
    fn index(&self, id: I) -> &[T] {
        &self.items[self.starts[id.index()] as usize..self.starts[id.index() + 1] as usize]
    }
}
