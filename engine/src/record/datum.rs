//! Rust values as keys and values.

use std::borrow::Cow;

use crate::error::Result;
use crate::record::parse;

/// Something to emit: bytes and strings as they are, numbers as decimal text, `()` for no value.
pub trait Datum {
    /// Lends the bytes, if there are any.
    fn with_bytes<R>(&self, then: impl FnOnce(Option<&[u8]>) -> R) -> R;

    /// The value as an integer. It then reaches a [`Fold`](crate::Fold) without becoming text.
    #[inline]
    fn as_int(&self) -> Option<i64> {
        None
    }

    /// Whether the bytes are fields with tabs between them, whatever `key.separator` says.
    #[doc(hidden)]
    #[inline(always)]
    fn is_tab_separated(&self) -> bool {
        false
    }
}

/// A [`Datum`] that can be read back, for [`Functions::fold`](crate::Functions::fold).
pub trait Value: Datum + Sized + 'static {
    /// Whether arithmetic on it never rounds.
    const IS_EXACT: bool = false;

    /// Reads what [`Datum::with_bytes`] gave.
    fn from_bytes(bytes: &[u8]) -> Result<Self>;

    /// Reads what [`Datum::as_int`] gave.
    fn from_int(number: i64) -> Result<Self> {
        Self::from_bytes(itoa::Buffer::new().format(number).as_bytes())
    }

    /// The bytes that the value holds on the heap.
    fn heap_bytes(&self) -> usize {
        0
    }
}

impl<T: Datum + ?Sized> Datum for &T {
    #[inline(always)]
    fn with_bytes<R>(&self, then: impl FnOnce(Option<&[u8]>) -> R) -> R {
        T::with_bytes(self, then)
    }

    #[inline(always)]
    fn as_int(&self) -> Option<i64> {
        T::as_int(self)
    }

    #[inline(always)]
    fn is_tab_separated(&self) -> bool {
        T::is_tab_separated(self)
    }
}

impl Datum for () {
    #[inline]
    fn with_bytes<R>(&self, then: impl FnOnce(Option<&[u8]>) -> R) -> R {
        then(None)
    }
}

macro_rules! impl_for_bytes {
    ($($type:ty),*) => {$(
        impl Datum for $type {
            #[inline(always)]
            fn with_bytes<R>(&self, then: impl FnOnce(Option<&[u8]>) -> R) -> R {
                then(Some(self[..].as_ref()))
            }
        }
    )*};
}
impl_for_bytes!([u8], str, Vec<u8>, String, Cow<'_, [u8]>, Cow<'_, str>);

impl<const N: usize> Datum for [u8; N] {
    #[inline]
    fn with_bytes<R>(&self, then: impl FnOnce(Option<&[u8]>) -> R) -> R {
        then(Some(self))
    }
}

macro_rules! impl_for_integers {
    ($($type:ty),*) => {$(
        impl Datum for $type {
            #[inline]
            fn with_bytes<R>(&self, then: impl FnOnce(Option<&[u8]>) -> R) -> R {
                then(Some(itoa::Buffer::new().format(*self).as_bytes()))
            }

            #[inline(always)]
            fn as_int(&self) -> Option<i64> {
                i64::try_from(*self).ok()
            }
        }

        impl Value for $type {
            const IS_EXACT: bool = true;

            fn from_bytes(bytes: &[u8]) -> Result<Self> {
                parse(bytes)
            }

            #[inline]
            fn from_int(number: i64) -> Result<Self> {
                Ok(number.try_into()?)
            }
        }
    )*};
}
impl_for_integers!(i32, i64, i128, u32, u64, u128, usize);

impl Datum for f64 {
    fn with_bytes<R>(&self, then: impl FnOnce(Option<&[u8]>) -> R) -> R {
        then(Some(self.to_string().as_bytes()))
    }
}

impl Value for f64 {
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        parse(bytes)
    }
}

impl Value for Vec<u8> {
    const IS_EXACT: bool = true;

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(bytes.into())
    }

    fn heap_bytes(&self) -> usize {
        self.capacity()
    }
}

impl Value for String {
    const IS_EXACT: bool = true;

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(str::from_utf8(bytes)?.into())
    }

    fn heap_bytes(&self) -> usize {
        self.capacity()
    }
}
