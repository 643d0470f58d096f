//! A cursor over big-endian bytes that reports, rather than panics, when they run out.

use crate::PoolIndex;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Truncated;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8], Truncated> {
        self.0.split_off(..length).ok_or(Truncated)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Truncated> {
        let (head, rest) = self.0.split_first_chunk().ok_or(Truncated)?;
        self.0 = rest;
        Ok(*head)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Truncated> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Truncated> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Truncated> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub fn index(&mut self) -> Result<PoolIndex, Truncated> {
        self.u16().map(PoolIndex)
    }

    /// A 32-bit length and that many bytes.
    #[inline]
    pub fn block(&mut self) -> Result<&'a [u8], Truncated> {
        let length = self.u32()?;
        self.bytes(length as usize)
    }

    /// A 16-bit count and that many rows.
    #[inline]
    pub fn table<const N: usize>(&mut self) -> Result<Table<'a, N>, Truncated> {
        let count = self.u16()?;
        self.rows(count.into())
    }

    #[inline]
    pub fn rows<const N: usize>(&mut self, count: usize) -> Result<Table<'a, N>, Truncated> {
        Ok(Table(self.bytes(count * N * 2)?.as_chunks().0.as_chunks().0))
    }
}

/// Rows of `N` 16-bit numbers each.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Table<'a, const N: usize>(&'a [[[u8; 2]; N]]);

impl<'a, const N: usize> Table<'a, N> {
    pub fn iter(self) -> impl ExactSizeIterator<Item = [u16; N]> + Clone + use<'a, N> {
        self.0.iter().map(|row| row.map(u16::from_be_bytes))
    }
}

impl<'a> Table<'a, 1> {
    pub fn indices(self) -> impl ExactSizeIterator<Item = PoolIndex> + use<'a> {
        self.iter().map(|[index]| PoolIndex(index))
    }
}
